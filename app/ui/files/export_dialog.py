"""Asks what to export, and where."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QPushButton, QWidget

from floatscope.gl import Extent, Region, UsageError

from ... import formats
from ...exports.files import ExportOptions
from ...exports.targets import STEM, named_after, numbered
from ..controls import plain
from ..controls.basic import Choice, switch
from ..controls.layout import row
from . import dialogs


@dataclass(frozen=True)
class OnScreen:
    """What is on screen."""

    extent: Extent
    layer: int
    visible: Region
    region: Region | None = None  # the one that is marked
    regrouped: bool = False  # a composite has taken an axis, so the values have other layers than the picture
    note: str = ""
    tiles: tuple[Path, ...] = ()  # of a mosaic


@dataclass(frozen=True)
class Target:
    path: Path
    options: ExportOptions


class ExportDialog(dialogs.FormDialog):
    def __init__(
        self, parent: QWidget, scene: OnScreen, last: Target, chosen: Callable[[Target], None]
    ) -> None:
        """The form starts from `last`."""
        super().__init__(parent, "Export", "Export", scene.note)
        self.setMinimumWidth(540)
        self._scene, self._chosen = scene, chosen
        extent, visible, options = scene.extent, scene.visible, last.options
        self.content = Choice("content", (("The picture, as seen", True), ("The values, as floats", False)))
        self.format = Choice("format")
        self.path = QLineEdit(str(last.path))
        self.browse_button = QPushButton("Browse…", autoDefault=False)
        areas: list[tuple[str, Region | None]] = [(f"Whole image, {extent.width} × {extent.height}", None)]
        if 0 < visible.area < extent.region().area:
            areas.append((f"Visible part, {visible.width} × {visible.height}", visible))
        if scene.region:
            areas.append((f"Region, {scene.region.width} × {scene.region.height}", scene.region))
        self.area = Choice("area", areas)
        if scene.region and options.region == scene.region:
            self.area.show_value(scene.region)
        self.layers = Choice(
            "layers", ((f"Layer {scene.layer}", scene.layer), (f"All {extent.layers}", None))
        )
        self.deep, self.colour_bar, self.scale_bar = (
            switch("16-bit"),
            switch("Colour bar"),
            switch("Scale bar"),
        )
        self.deep.setChecked(options.bits == 16)
        self.colour_bar.setChecked(options.colour_bar)
        self.scale_bar.setChecked(options.scale_bar)
        self.content.show_value(options.picture)

        self.form.add("Content", self.content)
        self.form.add("Format", self.format)
        self.form.add("Area", self.area)
        self.form.add("Layers", self.layers)
        self.form.add("Picture", row(self.deep, self.colour_bar, self.scale_bar, None, spacing=16))
        self.form.add("File", row(self.path, self.browse_button))
        self.content.edited.connect(self._change_content)
        self.format.edited.connect(self._change_suffix)
        self.layers.edited.connect(self._refresh)
        self.path.textEdited.connect(self._follow_name)
        self.browse_button.clicked.connect(self._browse)
        self._change_content()
        self.path.setFocus()

    def submit(self) -> bool:
        if not self.path.text().strip():
            raise UsageError("Give the file a name.")
        path = self._path if self._path.suffix else Path(f"{self._path}{self.format.value[0]}")
        picture = formats.output_kind(path, self.content.value) == "picture"
        if not path.parent.is_dir():
            raise UsageError(f"There is no folder {path.parent}.")
        layers = self._scene.extent.layers
        paths = [named_after(tile, str(path)) for tile in self._scene.tiles if STEM in path.name] or [path]
        if self._is_sequence():
            paths = [numbered(one, layer, layers) for one in paths for layer in range(layers)]
        if taken := [one.name for one in paths if one.exists()]:
            more = f" and {len(taken) - 1} more" if len(taken) > 1 else ""
            if not plain.confirm(self, f"Replace {taken[0]}{more}?", "Replace"):
                return False
        options = ExportOptions(
            layer=self.layers.value if layers > 1 and (picture or not self._scene.regrouped) else None,
            region=self.area.value,
            picture=picture,
            bits=16 if self.deep.isEnabled() and self.deep.isChecked() else 8,
            colour_bar=picture and self.colour_bar.isChecked(),
            scale_bar=picture and self.scale_bar.isChecked(),
        )
        self._chosen(Target(path, options))
        return True

    @property
    def _path(self) -> Path:
        return Path(os.path.expanduser(self.path.text().strip())).absolute()  # noqa: PTH111 (it never raises)

    def _is_sequence(self) -> bool:
        return self.content.value and self._scene.extent.layers > 1 and self.layers.value is None

    def _change_content(self) -> None:
        self.format.offer(_formats(self.content.value))
        self._match_format(self.content.value)
        self._change_suffix()

    def _change_suffix(self) -> None:
        if self._path.suffix.lower() not in self.format.value and self._path.name:
            self.path.setText(str(self._path.with_suffix(self.format.value[0])))
        self._refresh()

    def _follow_name(self) -> None:
        """A typed extension picks the format, as on the command line."""
        if not self._match_format(self.content.value):
            self._match_format(not self.content.value)
        self._refresh()

    def _match_format(self, picture: bool) -> bool:
        for _, suffixes in _formats(picture):
            if self._path.suffix.lower() in suffixes:
                self.content.show_value(picture)
                self.format.offer(_formats(picture))
                self.format.show_value(suffixes)
                return True
        return False

    def _browse(self) -> None:
        dialogs.choose_new_file(self, "Export", self._path, self._take_path, confirm=False)

    def _take_path(self, path: Path) -> None:
        self.path.setText(str(path))
        self._follow_name()

    def _refresh(self) -> None:
        picture = self.content.value
        self.deep.setEnabled(picture and ".jpg" not in self.format.value)
        self.colour_bar.setEnabled(picture)
        self.scale_bar.setEnabled(picture)
        self.form.setRowVisible(
            self.layers, self._scene.extent.layers > 1 and (picture or not self._scene.regrouped)
        )
        self.error.say("")
        if self._is_sequence():
            hint = "Each layer becomes a numbered picture, at full resolution."
        elif picture:
            hint = "At full resolution, with the colormap, range and stretch on screen."
        else:
            hint = "The exact result of the stages, with the calibration that the format can hold."
        self.hint.say(hint + f" With {STEM} in the name, each tile gets a file." * bool(self._scene.tiles))


def _formats(picture: bool) -> list[tuple[str, tuple[str, ...]]]:
    """Each format's name and suffixes. PNG leads the pictures."""
    found = [
        (f"{entry.name} ({suffixes[0]})", suffixes)
        for entry in formats.FORMATS
        if (suffixes := entry.pictures if picture else entry.writes)
    ]
    return sorted(found, key=lambda option: ".png" not in option[1])
