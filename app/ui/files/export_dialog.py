"""Asks what to export, and where, and shows how it will look."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QPushButton, QWidget

from floatscope.gl import Descriptor, FloatscopeError, Progress, Region, UsageError, axis_names

from ... import formats
from ...exports.movies import playable
from ...exports.options import ALL_LAYERS, ExportOptions, Kind, settled
from ...exports.previews import Preview
from ...exports.targets import STEM, named_after, numbered
from ...recipe import Recipe, animation
from ..animation.bar import rate_box
from ..bridge.inquiry import Inquiry
from ..controls import plain
from ..controls.basic import Choice
from ..controls.layout import column, row
from ..controls.picture_view import PictureView
from . import dialogs
from .export_choices import ExportChoices

_ANIMATION = "#animation"  # among the axes that can be played
_CONTENTS: dict[Kind, tuple[str, str]] = {
    "picture": ("The picture, as seen", "With the colormap, range and stretch on screen."),
    "data": ("The values", "The exact result of the stages, with the calibration that the format can hold."),
    "figure": ("A figure, with axes and bars", "In a PDF or an SVG its text stays text."),
    "movie": ("A movie", "One range serves all its frames."),
    "frames": ("The animation, as numbered pictures", "One range serves them all."),
    "sheet": ("The contact sheet", ""),
}


@dataclass(frozen=True)
class OnScreen:
    """What is on screen."""

    descriptor: Descriptor
    recipe: Recipe
    layer: int
    visible: Region
    region: Region | None = None  # the one that is marked
    regrouped: bool = False  # a composite has taken an axis, so the values have other layers than the picture
    note: str = ""
    tiles: tuple[Path, ...] = ()  # of a mosaic
    layer_rate: float = animation.LAYERS_A_SECOND


@dataclass(frozen=True)
class Target:
    path: Path
    options: ExportOptions
    fps: float | None = None  # of a movie

    def applied(self, recipe: Recipe) -> Recipe:
        return recipe.with_playback(fps=self.fps) if self.fps else recipe


class ExportDialog(dialogs.FormDialog):
    def __init__(
        self,
        parent: QWidget,
        scene: OnScreen,
        last: Target,
        chosen: Callable[[Target], None],
        preview: Callable[[Target, Progress], Preview],
    ) -> None:
        """The form starts from `last`. `preview` is called on another thread."""
        self.preview, self.facts = PictureView("preview"), plain.Paragraph("small")
        self.preview.setMinimumSize(340, 300)
        beside = column(self.preview, self.facts, grow=self.preview)
        super().__init__(parent, "Export", "Export", scene.note, beside)
        self.setMinimumWidth(900)
        self._scene, self._chosen, self._preview, self._sweep = (
            scene,
            chosen,
            preview,
            last.options.sweep or (),
        )
        self.previewing: Inquiry[Preview] = Inquiry(self)
        self.previewing.changed.connect(self._show_preview)
        self.finished.connect(lambda: self.previewing.ask(None, None))
        layers, options = scene.descriptor.layers, last.options
        self.content = Choice("content", ((_CONTENTS[kind][0], kind) for kind in self._kinds()))
        self.format, self.area = Choice("format"), Choice("area", _areas(scene))
        self.path = QLineEdit(str(last.path))
        self.browse_button = QPushButton("Browse…", autoDefault=False)
        if (
            options.region in (scene.region, scene.visible)
            and options.region != scene.descriptor.extent.region()
        ):
            self.area.show_value(options.region)
        self.layers = Choice("layers", ((f"Layer {scene.layer}", scene.layer), (f"All {layers}", None)))
        self.plays = Choice("plays", _playable(scene))
        self.rate = rate_box()
        self._suggest_rate()
        for caption in ("Content", "Format", "Area", "Layers", "Plays", "Rate"):
            self.form.add(caption, getattr(self, caption.lower()))
        self.choices = ExportChoices(self.form, options, self)
        self.deep, self.colour_bar, self.scale_bar = (
            self.choices.deep,
            self.choices.colour_bar,
            self.choices.scale_bar,
        )
        self.form.add("File", row(self.path, self.browse_button))
        self.content.show_value(self._kind_of(last))
        self.content.edited.connect(self._change_content)
        self.plays.edited.connect(self._suggest_rate)
        self.rate.valueChanged.connect(self._refresh)
        self.format.edited.connect(self._change_suffix)
        for signal in (self.area.edited, self.layers.edited, self.plays.edited, self.choices.changed):
            signal.connect(self._refresh)
        self.path.textEdited.connect(self._follow_name)
        self.browse_button.clicked.connect(self._browse)
        self._change_content()
        self.path.setFocus()

    def submit(self) -> bool:
        if not self.path.text().strip():
            raise UsageError("Give the file a name.")
        path = self._path if self._path.suffix else Path(f"{self._path}{self.format.value[0]}")
        target = self._target(path)
        settled(path, target.applied(self._scene.recipe), target.options)
        if not path.parent.is_dir():
            raise UsageError(f"There is no folder {path.parent}.")
        paths = [named_after(tile, str(path)) for tile in self._scene.tiles if STEM in path.name] or [path]
        if (count := self._sequence()) > 1:
            paths = [numbered(one, index, count) for one in paths for index in range(count)]
        if taken := [one.name for one in paths if one.exists()]:
            more = f" and {len(taken) - 1} more" if len(taken) > 1 else ""
            if not plain.confirm(self, f"Replace {taken[0]}{more}?", "Replace"):
                return False
        self._chosen(target)
        return True

    @property
    def _path(self) -> Path:
        return Path(os.path.expanduser(self.path.text().strip())).absolute()  # noqa: PTH111 (it never raises)

    def _kinds(self) -> list[Kind]:
        played, layers = animation.plays(self._scene.recipe), self._scene.descriptor.layers
        absent = {"movie": not played and layers == 1, "frames": not played, "sheet": not self._sweep}
        return [kind for kind in _CONTENTS if not absent.get(kind)]

    def _kind_of(self, target: Target) -> Kind:
        with suppress(FloatscopeError):
            if (kind := settled(target.path, self._scene.recipe, target.options)[0]) in self._kinds():
                return kind
        return "sheet" if self._sweep else "picture"

    def _suggest_rate(self) -> None:
        """That at which the window plays it."""
        animated = self.plays.count() and self.plays.value == _ANIMATION
        self.rate.setValue(animation.frame_rate(self._scene.recipe) if animated else self._scene.layer_rate)

    def _target(self, path: Path) -> Target:
        """Raises UsageError."""
        kind, scene = self.content.value, self._scene
        plays = self.plays.value if kind == "movie" else _ANIMATION
        layer = self.layers.value if self._offers_layers() else None if kind == "data" else scene.layer
        options = ExportOptions.of(
            layer=layer,
            region=self.area.value,
            picture=kind != "data",
            animated=kind == "frames",
            along="" if plays == _ANIMATION else plays,
            sweep=self._sweep if kind == "sheet" else (),
            **self.choices.keywords(),
        )
        return Target(path, options, self.rate.value() if kind == "movie" else None)

    def _offers_layers(self) -> bool:
        kinds = ("picture",) if self._scene.regrouped else ("picture", "data")
        return self._scene.descriptor.layers > 1 and self.content.value in kinds

    def _sequence(self) -> int:
        """How many numbered files each name stands for."""
        if self.content.value == "frames":
            return animation.frame_count(self._scene.recipe)
        every = self.content.value == "picture" and self.layers.value is None
        return self._scene.descriptor.layers if every else 1

    def _change_content(self) -> None:
        self.format.offer(_formats(self.content.value))
        self._match_format(self.content.value)
        self._change_suffix()

    def _change_suffix(self) -> None:
        suffix = formats.output_suffix(self._path)
        if suffix.lower() not in self.format.value and self._path.name:
            self.path.setText(str(self._path).removesuffix(suffix) + self.format.value[0])
        self._refresh()

    def _follow_name(self) -> None:
        """A typed extension picks the format, as on the command line."""
        any(map(self._match_format, (self.content.value, *self._kinds())))
        self._refresh()

    def _match_format(self, kind: Kind) -> bool:
        for _, suffixes in _formats(kind):
            if formats.output_suffix(self._path).lower() in suffixes:
                self.content.show_value(kind)
                self.format.offer(_formats(kind))
                self.format.show_value(suffixes)
                return True
        return False

    def _browse(self) -> None:
        dialogs.choose_new_file(self, "Export", self._path, self._take_path, confirm=False)

    def _take_path(self, path: Path) -> None:
        self.path.setText(str(path))
        self._follow_name()

    def _refresh(self) -> None:
        kind, scene = self.content.value, self._scene
        changes = scene.descriptor.layers > 1 or kind in ("movie", "frames")
        self.choices.show_for(kind, deep=".jpg" not in self.format.value, changes=changes)
        self.form.setRowVisible(self.layers, self._offers_layers())
        self.form.setRowVisible(self.plays, kind == "movie" and self.plays.count() > 1)
        self.form.setRowVisible(self.rate, kind == "movie")
        self.error.say("")
        each_layer = kind == "picture" and self._sequence() > 1
        hint = "Each layer becomes a numbered picture." if each_layer else _CONTENTS[kind][1]
        self.hint.say(hint + f" With {STEM} in the name, each tile gets a file." * bool(scene.tiles))
        try:
            target, preview = self._target(Path("preview" + self.format.value[0])), self._preview
        except UsageError as error:
            self.previewing.ask(None, None)
            self.error.say(str(error))
        else:
            self.previewing.ask(target, lambda check: preview(target, lambda _: check()))

    def _show_preview(self) -> None:
        answer, current = self.previewing.answer, self.previewing.current
        self.preview.show_picture(answer.rgba if answer else None, current=current)
        self.facts.say(answer.facts if answer and current else " " if current else "Drawing…")
        if self.previewing.failure:
            self.error.say(self.previewing.failure)


def _areas(scene: OnScreen) -> list[tuple[str, Region | None]]:
    if scene.recipe.surface:
        return [("The 3-D view; as values, the whole image", None)]
    extent, visible = scene.descriptor.extent, scene.visible
    areas: list[tuple[str, Region | None]] = [(f"Whole image, {extent.width} × {extent.height}", None)]
    if 0 < visible.area < extent.region().area:
        areas.append((f"Visible part, {visible.width} × {visible.height}", visible))
    if scene.region:
        areas.append((f"Region, {scene.region.width} × {scene.region.height}", scene.region))
    return areas


def _playable(scene: OnScreen) -> list[tuple[str, str]]:
    axes, descriptor = scene.descriptor.stack, playable(scene.descriptor)
    found = [(f"The animation, {animation.frame_count(scene.recipe)} frames", _ANIMATION)]
    found *= animation.plays(scene.recipe)
    found += [
        (f"Along {axis.name}, {axis.size} layers", name)
        for axis, name in zip(axes, axis_names(descriptor), strict=True)
        if axis.size > 1
    ]
    return found + [(f"All {descriptor.layers} layers", ALL_LAYERS)] * (len(axes) > 1)


def _formats(kind: Kind) -> list[tuple[str, tuple[str, ...]]]:
    """Each format's name and suffixes. PNG leads the pictures."""
    field = {"data": "writes", "movie": "movies", "figure": "figures"}.get(kind, "pictures")
    found = [
        (f"{entry.name} ({suffixes[0]})", suffixes)
        for entry in formats.WRITTEN
        if (suffixes := entry.pictures if (kind, entry.key) == ("figure", "png") else getattr(entry, field))
    ]
    return sorted(found, key=lambda option: (".png" in option[1]) == (kind == "figure"))
