"""The files that were opened last. The list is a convenience: trouble with it is never an error."""

import json
from contextlib import suppress
from pathlib import Path

import platformdirs

from floatscope.formats.atomic import replacing
from floatscope.gl.errors import FloatscopeError

_KEPT = 10


def recent_files() -> list[Path]:
    try:
        return [Path(name) for name in json.loads(_store().read_bytes())]
    except (OSError, ValueError, TypeError):
        return []


def remember(path: Path) -> None:
    _write(list(dict.fromkeys([path.absolute(), *recent_files()]))[:_KEPT])


def forget_all() -> None:
    _write([])


def _store() -> Path:
    return platformdirs.user_state_path("floatscope", appauthor=False) / "recent.json"


def _write(paths: list[Path]) -> None:
    with suppress(OSError, FloatscopeError):
        _store().parent.mkdir(parents=True, exist_ok=True)
        with replacing(_store()) as temporary:
            temporary.write_text(json.dumps([str(path) for path in paths]), encoding="ascii")
