"""GLSL text with its includes flattened, and where each line came from."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from floatscope import shaders

from ..decoding import decode_text
from ..errors import FloatscopeError
from . import reserved

LIBRARY = shaders.ROOT / "lib"

_INCLUDE = re.compile(r"""\s*#\s*include\s*(?:"([^"]+)"|<([^>]+)>)\s*$""")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)


@dataclass(frozen=True)
class Line:
    text: str
    file: str
    number: int

    def error(self, message: object) -> FloatscopeError:
        return FloatscopeError(f"{self.file}:{self.number}: {message}")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Puts this line's place before the message of an error."""
        try:
            yield
        except FloatscopeError as error:
            raise self.error(error) from None


def read(path: Path) -> str:
    """The file's text, whichever editor saved it."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise FloatscopeError(f"{path}: {error.strerror}.") from None
    return data.decode() if path.is_relative_to(shaders.ROOT) else decode_text(data)  # ours are UTF-8


def blank_comments(text: str) -> str:
    """The text with spaces in place of its comments, so that every offset and line number holds."""
    return _COMMENT.sub(lambda comment: re.sub(r"[^\n]", " ", comment[0]), text)


def flatten(
    text: str, name: str, path: Path | None = None, sought: set[Path] | None = None
) -> tuple[Line, ...]:
    """Replaces each #include by its file, once a file.

    "name" is sought beside the including file and then in the library, <name> the other way round if it
    is reserved. Text
    with no `path` came from elsewhere, such as a recipe, and can include the library alone. `sought` collects
    the places beside the user's files where an include was looked for, also if that fails.
    """
    seen: set[Path] = set()

    def expand(text: str, name: str, path: Path | None, parents: tuple[Path, ...]) -> list[Line]:
        text = re.sub(r"\r\n?", "\n", text).removesuffix("\n")
        lines: list[Line] = []
        for number, (raw, code) in enumerate(
            zip(text.split("\n"), blank_comments(text).split("\n"), strict=True)
        ):
            line = Line(raw, name, number + 1)
            if not re.match(r"\s*#\s*include\b", code):
                lines.append(line)
                continue
            found = _find(line, code, path, set() if sought is None else sought)
            if found in parents:
                cycle = " -> ".join(file.name for file in (*parents[parents.index(found) :], found))
                raise line.error(f"The includes form a cycle: {cycle}.")
            if found not in seen:
                seen.add(found)
                shown = found.name if found.is_relative_to(shaders.ROOT.resolve()) else str(found)
                lines += expand(read(found), shown, found, (*parents, found))
        return lines

    return tuple(expand(text, name, path, (path.resolve(),) if path else ()))


def _find(line: Line, code: str, path: Path | None, sought: set[Path]) -> Path:
    match = _INCLUDE.match(code)
    if not match:
        raise line.error('Write an include as #include "file.glsl" or #include <file.glsl>.')
    wanted = match[1] or match[2]
    beside = [path.parent / wanted] if path and "\0" not in wanted else []
    sought.update(beside)
    beside = list(filter(os.path.isfile, beside))
    library = [file for file in LIBRARY.glob("*.glsl") if file.name == wanted]
    if found := library + beside if match[2] in reserved.INCLUDES else beside + library:
        return found[0].resolve()
    places = "beside this file or in the library" if path else "in the library"
    raise line.error(f"The include '{wanted}' is not {places}.")
