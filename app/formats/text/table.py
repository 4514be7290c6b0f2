"""The rows of a text matrix, whose first row and first column may turn out to be labels."""

from collections import Counter
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import FloatscopeError

from ..options import TextOptions
from .cells import decimal_sign, is_number, number, split

Values = NDArray[np.float64]

_INDEX_NAMES = {"", "index", "id", "row", "no", "no.", "nr", "unnamed: 0"}


class TextRow(NamedTuple):
    number: int
    text: str


class TextTable:
    """`header` and `index` say whether the first row and column are labels. `names` is a text header."""

    def __init__(
        self, lines: list[TextRow], delimiter: str, options: TextOptions, names: list[str] | None
    ) -> None:
        self._lines, self._delimiter, self._names = lines, delimiter, names
        texts = [line.text for line in lines]
        self._decimal = options.decimal or decimal_sign(texts, delimiter)
        self._top = split(texts[0], delimiter)
        widths = Counter(len(split(text, delimiter)) for text in texts[:7])
        self._width = max(widths, key=lambda width: (widths[width], width))
        header = options.header if names is None else False
        if len(self._top) == self._width - 1 and (header or (header is None and texts[0].startswith('"'))):
            self._top.insert(0, "")  # R leaves out the corner
            header = True
        self._left = [self._top[0], *map(self._first_cell, texts[1:])]
        self._rest = self._numbers(lines[1:])
        self.header, self.index = self._labels(header, options.index)

    def values(self) -> Values:
        values = self._rest
        if not self.header:
            values = np.vstack([[0.0, *self._row(self._lines[0], self._top)], values])
        if self.index:
            return values[:, 1:]
        rows = zip(self._left[self.header :], self._lines[self.header :], strict=True)
        known = {cell: number(cell, self._decimal) for cell in set(self._left)}  # coordinates repeat
        values[:, 0] = [
            self._cell(cell, line, 1) if known[cell] is None else known[cell] for cell, line in rows
        ]
        return values

    def _first_cell(self, text: str) -> str:
        start = text.lstrip().partition("\t")[0] if self._delimiter == " " else text
        cell = start.partition(self._delimiter)[0]
        return split(text, self._delimiter)[0] if '"' in cell else cell.strip()

    def _numbers(self, lines: list[TextRow]) -> Values:
        """The rows' values, with the first column left for later."""
        if lines and self._width > 1 and self._decimal != self._delimiter:
            texts = [line.text for line in lines]
            if self._decimal == ",":  # a point then groups thousands, which only the slow way can check
                texts = [text.replace(".", "?").replace(",", ".") for text in texts]
            delimiter = None if self._delimiter == " " else self._delimiter
            with suppress(ValueError):
                values: Values = np.loadtxt(
                    texts, delimiter=delimiter, comments=None, converters={0: len}, ndmin=2
                )
                if values.shape == (len(lines), self._width):
                    return values
        values = np.empty((len(lines), self._width))
        for row, line in zip(values, lines, strict=True):
            row[1:] = self._row(line, split(line.text, self._delimiter))
        return values

    def _row(self, line: TextRow, cells: list[str]) -> list[float]:
        """The values after the first."""
        if len(cells) != self._width and any(cells[self._width :] if len(cells) > self._width else cells):
            hint = f". If it is a title, give --text skip={line.number}" if line is self._lines[0] else ""
            raise FloatscopeError(
                f"line {line.number} has {len(cells)} cells, and others have {self._width}{hint}"
            )
        cells = (cells + [""] * self._width)[1 : self._width]
        return [self._cell(cell, line, column) for column, cell in enumerate(cells, 2)]

    def _cell(self, cell: str, line: TextRow, column: int) -> float:
        if (value := number(cell, self._decimal)) is not None:
            return value
        message = f"line {line.number}, column {column} has '{cell[:40]}', which is not a number"
        if is_number(cell):
            message += f" with '{self._decimal}' as the decimal sign"
        elif line is self._lines[0] and self._names is None:
            message += ". If that row is a header, give --text header=yes"
        elif column == 1:
            message += ". If that column holds labels, give --text index=yes"
        raise FloatscopeError(message)

    def _labels(self, header: bool | None, index: bool | None) -> tuple[bool, bool]:
        """Settles what is not yet known, from the surest signs to the weakest."""
        names, corner = self._names, self._top[0]
        blank_corner = not corner or not is_number(corner)
        if index is None and self._width > 1:
            unnamed = names is not None and names[0].lower() in _INDEX_NAMES
            if names is not None and len(names) < self._width:  # R's header, or a title of that many words
                counted = self._left == [str(n + 1) for n in range(len(self._left))] and len(self._left) > 1
                unnamed = counted or self._lines[0].text.startswith('"')
            numbers = sum(count for cell, count in Counter(self._left).items() if is_number(cell))
            words = numbers < len(self._left) / 2
            index = True if words or unnamed or (header and blank_corner) else None
        if header is None and index and not corner:
            header = True
        if header is None and index is None and blank_corner and self._has_axes():
            return True, True
        if header is None:
            header = _counts(self._top[bool(index) :], self._rest[:1, 1:].ravel(), "row", "header")
        if index is None:
            index = _counts(self._left[header:], self._rest[:, 1:2].ravel(), "column", "index")
        return header, index

    def _has_axes(self) -> bool:
        """Whether, beside a corner with no number, the first row and column are labels."""
        if self._width < 2 or len(self._lines) < 2 or len(self._top) != self._width:
            return False
        top, left = (
            np.array([number(cell, self._decimal) for cell in cells[1:]], float)
            for cells in (self._top, self._left)
        )
        ordered = _monotonic(top) and _monotonic(left)
        if self._top[0]:
            return ordered
        from_zero = [len(side) > 1 and side[0] == 0 and _counting(side) for side in (top, left)]
        if any(from_zero) or (_counting(top) and _counting(left)):  # as pandas and R number them
            return True
        large = min(len(top), len(left)) > 3
        if ordered and large and not _monotonic(self._rest[0, 1:]):
            return True
        if ordered or (large and (_monotonic(top) or _monotonic(left))):
            raise FloatscopeError(
                "its first cell is empty, so its first row and column could be labels or values. "
                "Give --text header=yes,index=yes or --text header=no,index=no"
            )
        return False


def _counts(cells: list[str], beside: Values, what: str, option: str) -> bool:
    """Whether the cells are labels that count from 0 or 1, or years. `beside` is the next row or column."""
    if len(cells) < 2 or not beside.size or not all(cell.isascii() and cell.isdigit() for cell in cells):
        return False
    values = np.array(cells, float)
    if not (_counting(values) or _years(values)):
        return False
    finite = beside[np.isfinite(beside)]
    ramp = len(finite) == len(beside) > 2 and np.allclose(np.diff(finite, 2), 0)
    if ramp or len(cells) < (3 if cells[0] == "0" else 5):
        return False
    if (finite % 1).any():
        return True
    if len(cells) < 5:
        return False
    raise FloatscopeError(
        f"its first {what} counts {', '.join(cells[:3])}…, so it could be labels or values. "
        f"Give --text {option}=yes or --text {option}=no"
    )


def _monotonic(values: Values) -> bool:
    return bool(np.isfinite(values).all() and ((np.diff(values) > 0).all() or (np.diff(values) < 0).all()))


def _years(values: Values) -> bool:
    steps = set(np.diff(values).tolist())
    return bool(1800 <= values.min() <= values.max() <= 2200) and steps in ({1}, {5}, {10})


def _counting(values: Values) -> bool:
    return values[0] in (0, 1) and np.array_equal(values, values[0] + np.arange(len(values)))
