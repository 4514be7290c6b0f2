"""One searchable list of every command, stage and preset. Its commands come from the menus."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence

from floatscope.gl import Stage

from ...recipe import user_stages
from ...recipe.search import guesses, named, search
from ..commands import bare, leaves
from .picker import Entry, Picker

if TYPE_CHECKING:
    from ..window import MainWindow


class Palette(Picker):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window, "Search for a command, a stage or a preset", (250, 130))
        self._window = window

    def open(self) -> None:
        window, listed = self._window, user_stages.listed()
        self.pop_up(
            window.menuBar(), partial(self._entries, [*self._commands()], listed.stages), listed.failures
        )
        self.move(window.geometry().center().x() - self.width() // 2, self.y())

    def _commands(self) -> Iterator[Entry]:
        for titles, action in leaves(self._window.menuBar(), filled=True):
            keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            state = " · ".join(filter(None, (keys, "on" * action.isChecked())))
            yield Entry(
                bare(action.text()),
                titles[-1],
                state,
                action.trigger if action.isEnabled() else None,
                " > ".join(titles),
            )

    def _entries(self, commands: Sequence[Entry], stages: Sequence[Stage], text: str) -> list[Entry]:
        """That very name comes first, and otherwise what cannot be done now last."""
        found = [one for one in commands if named(text, f"{one.name} {one.tooltip}")]
        hits = search(text, stages) or ([] if found else guesses(text, stages))
        typed = text.strip().casefold()
        entries = [*(Entry.of_stage(hit, self._window.chain.add_step) for hit in hits), *found]

        def rank(entry: Entry) -> tuple[bool, ...]:
            name = entry.name.casefold()
            return name != typed, not entry.run, not name.startswith(typed), not named(text, name)

        return sorted(entries, key=rank)
