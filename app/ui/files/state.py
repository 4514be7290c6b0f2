"""What is kept from one run to the next. It is a convenience: trouble with it is never an error."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs

from floatscope.gl import FloatscopeError

from ...formats.access.atomic import replacing


def folder() -> Path:
    return platformdirs.user_state_path("floatscope", appauthor=False)


def location(name: str) -> Path:
    return folder() / f"{name}.json"


def read(path: Path) -> Any:
    """None where it is missing or damaged."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None


def write(path: Path, value: Any) -> None:
    with suppress(OSError, FloatscopeError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as temporary:
            temporary.write_text(json.dumps(value), encoding="ascii")
