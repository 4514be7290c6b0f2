"""The ways to an animation or a sweep: a slider's context menu, and the menu bar."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtWidgets import QMenu

from floatscope.gl import Range

from ...recipe import tracks
from ...recipe.tracks import Owner, Track
from ..commands import Commands
from ..controls import digits, plain
from ..controls.parameter import Control, NumberControl
from ..controls.scale import scale_for
from ..panels.card import Card
from .sweep import SweepDialog

if TYPE_CHECKING:
    from ..window import MainWindow


class AnimationMenus(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window, self._document, self._bar = window, window.document, window.animation
        self._sweep: SweepDialog | None = None
        self.context = QMenu(window)
        window.chain.card_made.connect(self._serve_card)
        for name, controls in self._views().items():
            self._serve(controls, partial(str, name))
        window.canvas.presented.connect(self._bar.note_shown, Qt.ConnectionType.QueuedConnection)
        window.renderer.failed.connect(lambda: self._bar.play(False))
        window.exports.asked.connect(lambda: self._bar.play(False))  # or it would preview another frame
        self._bar.refused.connect(window.banner.tell)

    def fill(self, menu: QMenu, commands: Commands) -> None:
        def choose() -> None:
            self.context.clear()
            recipe = self._document.recipe
            for owner in tracks.owners(recipe):
                for name in tracks.parameters(recipe, owner):
                    self._add_animate(tracks.address(recipe, owner, name), owner, name)
            self.context.popup(self._window.canvas.mapToGlobal(QPoint(12, 12)))

        def has_numbers() -> bool:
            recipe = self._document.recipe
            return any(tracks.parameters(recipe, owner) for owner in tracks.owners(recipe))

        bar = self._bar
        menu.addSeparator()
        commands.add(menu, "Ani&mate…", "Shift+M", choose, enabled=has_numbers)
        commands.toggle(
            menu,
            "Pla&y Animation",
            "Shift+Space",
            lambda: bar.playing,
            bar.play,
            enabled=lambda: bool(bar.rows),
        )
        commands.add(menu, "S&weep…", "Shift+W", self.sweep, enabled=has_numbers)

    def sweep(self, key: tuple[Owner, str] | None = None) -> None:
        self._sweep = self._sweep or SweepDialog(self._window, self._span)
        self._sweep.sweep(key)

    def _views(self) -> dict[str, Mapping[str, Control]]:
        return {"surface": self._window.surface_card.controls, "mesh": self._window.chain.mesh.controls}

    def _serve_card(self, card: Card) -> None:
        self._serve(card.controls, lambda: card.index)

    def _serve(self, controls: Mapping[str, Control], owner: Callable[[], Owner]) -> None:
        for control in controls.values():
            if tracks.is_numeric(control.parameter):
                control.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
                control.customContextMenuRequested.connect(partial(self._offer, control, owner))

    def _offer(self, control: Control, owner: Callable[[], Owner], point: QPoint) -> None:
        name = control.parameter.name
        self.context.clear()
        self._add_animate(f"Animate {name}", owner(), name)
        self.context.addAction(plain.menu_text(f"Sweep {name}…"), partial(self.sweep, (owner(), name)))
        self.context.popup(control.mapToGlobal(point))

    def _add_animate(self, text: str, owner: Owner, name: str) -> None:
        bar, played = self._bar, (owner, name) in self._bar.rows
        toggle = partial(bar.remove, owner, name) if played else lambda: bar.animate(self._span(owner, name))
        action = self.context.addAction(plain.menu_text(text), toggle)
        action.setCheckable(True)
        action.setChecked(played)

    def _span(self, owner: Owner, name: str) -> Track:
        """That of its slider. A range narrows to its middle half; a pair or a colour stays as it is."""
        recipe = self._document.recipe
        parameter, now = tracks.parameters(recipe, owner)[name], tracks.value_of(recipe, owner, name)
        if parameter.kind == "range":
            wide = Range.parse(str(now) if "," in str(now) else "0%,100%")  # a rule has no numbers
            quarter = (wide.high - wide.low) / 4
            low, high = (
                digits.snapped(end, quarter / 100) for end in (wide.low + quarter, wide.high - quarter)
            )
            return Track.of(owner, parameter, map(str, (wide, replace(wide, low=low, high=high))))
        if parameter.kind not in ("float", "int"):
            return Track(owner, parameter, now, now)
        cards = self._window.chain.cards
        control = (self._views()[owner] if isinstance(owner, str) else cards[owner].controls).get(name)
        span = scale_for(parameter)
        if isinstance(control, NumberControl):  # it knows what comes from the data
            span, now = control.span, control.span.value(control.slider.value())
        ends = [0, span.last]
        if span.log:  # even steps across several decades would leave out all that is near the present value
            ends = [span.position(float(str(now)) * factor) for factor in (0.5, 3)]
        return Track.of(owner, parameter, map(span.value, ends))
