"""The files that were opened last."""

from pathlib import Path

from . import state

_KEPT = 10


def recent_files() -> list[Path]:
    names = state.read(state.location("recent"))
    listed = names if isinstance(names, list) else []
    return [Path(name) for name in listed if isinstance(name, str) and "\0" not in name]


def remember(path: Path) -> None:
    _write(list(dict.fromkeys([path.absolute(), *recent_files()]))[:_KEPT])


def forget_all() -> None:
    _write([])


def _write(paths: list[Path]) -> None:
    state.write(state.location("recent"), [str(path) for path in paths])
