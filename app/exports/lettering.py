"""Lines of plain text on a picture."""

import functools
from collections.abc import Callable, Sequence

from PIL import Image, ImageDraw

from ..formats.captions import printable
from . import legend

_font = functools.lru_cache(maxsize=8)(legend.font_of)


class Lettering:
    def __init__(self, size: int) -> None:
        self._font, self._ascii_only = _font(size)
        self.leading = round(1.3 * size)

    def width(self, text: str) -> float:
        return self._font.getlength(self._spelled(text))

    def wrapped(self, text: str, room: float, gap: str = " ") -> list[str]:
        return wrapped(text, lambda line: self.width(line) <= room, gap)

    def write(
        self,
        image: Image.Image,
        x: float,
        top: float,
        lines: Sequence[str],
        ink: tuple[int, ...],
        *,
        centred: bool = False,
    ) -> None:
        for row, line in enumerate(lines):
            place = round(x), round(top + (row + 0.5) * self.leading)
            ImageDraw.Draw(image).text(place, self._spelled(line), ink, self._font, "mm" if centred else "lm")

    def _spelled(self, text: str) -> str:
        return legend.spelled(printable(text), self._ascii_only)


def wrapped(text: str, fits: Callable[[str], bool], gap: str = " ") -> list[str]:
    """Broken at its own line ends, and at a `gap` where it is too long. A word is never broken."""
    lines: list[str] = []
    for paragraph in text.splitlines():
        first, *rest = paragraph.replace("\t", " ").split(gap)
        lines.append(first)
        for word in rest:
            if fits(longer := lines[-1] + gap + word):
                lines[-1] = longer
            else:
                lines.append(word)
    return list(map(printable, lines))
