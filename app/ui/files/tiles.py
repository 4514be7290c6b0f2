"""Asks whether files that lie side by side should open as one mosaic."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QDialogButtonBox, QWidget

from ... import formats
from ...formats.mosaic.reading import count_tiles
from .dialogs import FormDialog
from .shelf import Opener, path_of


def may_be_tiles(openers: Sequence[Opener]) -> bool:
    """By their names alone."""
    paths = _paths(openers)
    return len(paths) > 1 or any(map(Path.is_dir, paths))


def tiles_among(openers: Sequence[Opener]) -> int:
    """0 unless they seem to be tiles. It reads files."""
    options = _options(openers)
    return count_tiles(_paths(openers), options.get("select"), options.get("text"))


def as_mosaic(openers: Sequence[Opener]) -> Opener:
    tiles = tuple(path.absolute() for path in _paths(openers))
    options: dict[str, Any] = {**_options(openers), "mosaic": tiles}
    return partial(formats.load, formats.common_folder(tiles), **options)


class TilesDialog(FormDialog):
    def __init__(
        self,
        parent: QWidget,
        count: int,
        *,
        folder: bool,
        joined: Callable[[], None],
        apart: Callable[[], None],
    ) -> None:
        super().__init__(parent, "Open Tiles", "As One Mosaic", f"These {count:,} files lie side by side.")
        self._joined = joined
        self.hint.say("A mosaic is one raster, so stages leave no seams between its tiles.")
        self.apart_button = self.buttons.addButton(
            "As a Stack" if folder else "Each in a Tab", QDialogButtonBox.ButtonRole.ActionRole
        )
        self.apart_button.clicked.connect(lambda: apart())
        self.apart_button.clicked.connect(self.accept)
        self.submit_button.setFocus()

    def submit(self) -> bool:
        self._joined()
        return True


def _paths(openers: Sequence[Opener]) -> list[Path]:
    return [] if _options(openers).get("mosaic") else list(filter(None, map(path_of, openers)))


def _options(openers: Sequence[Opener]) -> dict[str, Any]:
    return openers[0].keywords if isinstance(openers[0], partial) else {}
