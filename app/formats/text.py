"""Text matrices, as people and their spreadsheets save them.

Whatever is left out is noted. Where two readings are both plausible, it stops and names the option to give.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from floatscope.dataset import Header
from floatscope.formats.arrays import array_source
from floatscope.formats.bands import Bands
from floatscope.formats.cells import decimal_sign, is_number, number, read_lines, split
from floatscope.formats.options import DELIMITERS, TextOptions
from floatscope.formats.source import Request, Source
from floatscope.gl.errors import FloatscopeError

_Values = NDArray[np.float64]

_COMMENT = re.compile(r"\s*(#(?!N/?A|NV|[A-Z/0]+!)|%|//)")
_SHAPE = re.compile(r"# shape: (\d+(?: \d+)+)")  # what an export of more than one plane starts with
_INDEX_NAMES = {"", "index", "id", "row", "#", "no", "no.", "nr", "unnamed: 0"}
_SAMPLE_CHARACTERS = 400


class _Line(NamedTuple):
    number: int
    text: str


def read(request: Request) -> Source:
    lines = read_lines(request)
    values = parse(lines, request.text, request.notes)
    if said := _SHAPE.fullmatch(lines[0]):
        values = values.reshape(tuple(map(int, said[1].split())))
    return replace(array_source(values), dtype_name="text")


def parse(texts: Sequence[str], options: TextOptions, notes: list[str]) -> _Values:
    lines = [
        _Line(n, text) for n, text in enumerate(texts, 1) if n > options.skip and text and not text.isspace()
    ]
    comments = [line for line in lines if _COMMENT.match(line.text)]
    if comments:
        notes.append(f"Skipped {_lines(comments)}: comments.")
        lines = [line for line in lines if not _COMMENT.match(line.text)]
    declared = re.fullmatch(r'"?sep=(.)"?\s*', lines[0].text) if lines else None  # Excel's hint
    lines = lines[1:] if declared else lines
    delimiter = options.delimiter or (declared[1] if declared else _delimiter(lines, options))
    above, body = _body(lines, delimiter, options, notes)

    table = _Table(body, delimiter, options)
    names = split(above[-1].text, delimiter) if above else []
    named = len(names) >= table.width - 1 and sum(map(bool, names)) > table.width / 2
    if above[: -1 if named else None]:
        notes.append(f"Skipped {_lines(above[: -1 if named else None])}: text above the numbers.")
    header, index = table.labels(names if named else None)
    if named or header:
        notes.append(f"Skipped line {(body[0] if header else above[-1]).number}: the header row.")
    if index:
        notes.append("Skipped the first column: row labels.")
    return table.values(header, index, notes)


def _delimiter(lines: Sequence[_Line], options: TextOptions) -> str:
    """The one that makes numbers of most of a sample; among equals, the least likely there by chance."""
    texts = [line.text for line in lines[len(lines) // 4 :]]
    sample = texts[:: max(1, len(texts) // 12)]

    def score(delimiter: str) -> float:
        rows = [split(text[:_SAMPLE_CHARACTERS], delimiter) for text in sample]
        # A row's first cell may be a label, and its last may have been cut short here.
        rows = [
            row[:-1] if len(text) > _SAMPLE_CHARACTERS else row
            for row, text in zip(rows, sample, strict=True)
        ]
        return sum(sum(map(is_number, row[1:])) / (len(row) - 1) for row in rows if len(row) > 1)

    scores = {each: score(each) for each in DELIMITERS.values() if each != options.decimal}
    # An aligned table pads with tabs, which are then not the bounds of empty cells.
    if len({text.count("\t") for text in sample}) > 1 and len({len(text.split()) for text in sample}) == 1:
        del scores["\t"]
    best = max(scores.values())
    return next(each for each, found in scores.items() if found >= 0.75 * best) if best else "\t"


def _body(
    lines: list[_Line], delimiter: str, options: TextOptions, notes: list[str]
) -> tuple[list[_Line], list[_Line]]:
    """The lines above the numbers, and those of the numbers."""
    blank = [line for line in lines if not line.text.strip(delimiter + ' "')]
    sample = [split(line.text, delimiter) for line in lines[len(lines) // 2 :][:3] + lines[-3:]]
    width = max(Counter(map(len, sample)).most_common(1), default=(0, 0))[0]
    labelled = options.index or sum(not is_number(row[0]) for row in sample if row) > len(sample) / 2

    def numeric(line: _Line) -> bool:
        """True also of a row with a mistake in it, which must be reported and not passed over."""
        cells = split(line.text, delimiter)
        if len(cells) != width or not (labelled or is_number(cells[0]) or any(cells[2:]) or width < 3):
            return any(cells) and all(map(is_number, cells))
        filled = [cell for cell in cells[bool(labelled) :] if cell]
        numbers = sum(map(is_number, filled))
        return numbers > len(filled) / 2 or (numbers > 0 and bool(cells[0]) and is_number(cells[0]))

    start = next((i for i, line in enumerate(lines) if numeric(line)), None)
    if start is None:
        raise FloatscopeError("it holds no rows of numbers")
    stop = next(i for i in range(len(lines), 0, -1) if numeric(lines[i - 1]))
    if options.empty == "keep":
        while start and lines[start - 1] in blank:
            start -= 1
        while stop < len(lines) and lines[stop] in blank:
            stop += 1
    above, body, below = lines[:start], lines[start:stop], lines[stop:]
    if below:
        notes.append(f"Skipped {_lines(below)}: no numbers, below the matrix.")
    empty = {line.number for line in blank}
    if outer := [line for line in above if line.number in empty]:
        notes.append(f"Skipped {_lines(outer)}: empty cells only. --text empty=keep makes them no data.")
    if inner := [line for line in body if line.number in empty]:
        if options.empty == "skip" or labelled:
            notes.append(f"Skipped {_lines(inner)}: empty cells only.")
            body = [line for line in body if line.number not in empty]
        elif not options.empty:
            notes.append(
                f"Read {_lines(inner)} as no data: empty cells only. --text empty=skip leaves them out."
            )
    return [line for line in above if line.number not in empty], body


class _Table:
    """Rows of cells, of which the first row and the first column may turn out to be labels."""

    def __init__(self, lines: list[_Line], delimiter: str, options: TextOptions) -> None:
        self._lines, self._delimiter, self._options = lines, delimiter, options
        texts = [line.text for line in lines]
        self._decimal = options.decimal or decimal_sign(texts, delimiter)
        self._top = split(texts[0], delimiter)
        widths = Counter(len(split(text, delimiter)) for text in texts[1:6] or texts)
        self.width = widths.most_common(1)[0][0]
        self._short_header = len(self._top) == self.width - 1 and (
            options.header or texts[0].lstrip()[0] == '"'
        )
        if self._short_header:  # R leaves out the corner
            self._top.insert(0, "")
        self._left = [self._top[0], *(self._first_cell(text) for text in texts[1:])]
        self._rest = self._numbers(lines[1:])

    def _first_cell(self, text: str) -> str:
        start = text.split(None, 1)[0] if self._delimiter == " " else text.partition(self._delimiter)[0]
        return split(text, self._delimiter)[0] if '"' in start else start.strip()

    def _numbers(self, lines: list[_Line]) -> _Values:
        """The rows' values, with the first column left for later."""
        texts = [line.text for line in lines]
        if self._decimal == ",":  # a point then groups thousands, which only the slow way can check
            texts = (
                [text.replace(".", "?").replace(",", ".") for text in texts] if self._delimiter != "," else []
            )
        try:
            delimiter = None if self._delimiter == " " else self._delimiter
            values = (
                np.loadtxt(texts, delimiter=delimiter, comments=None, converters={0: len}, ndmin=2)
                if texts
                else None
            )
        except ValueError:
            values = None
        if values is None or values.shape != (len(lines), self.width):
            values = np.empty((len(lines), self.width))
            for row, line in zip(values, lines, strict=True):
                row[1:] = self._row(line, split(line.text, self._delimiter))
        return values

    def _row(self, line: _Line, cells: list[str]) -> list[float]:
        if len(cells) != self.width and any(cells[self.width :] if len(cells) > self.width else cells):
            hint = f". If it is a title, give --text skip={line.number}" if line is self._lines[0] else ""
            raise FloatscopeError(
                f"line {line.number} has {len(cells)} cells where others have {self.width}{hint}"
            )
        cells = (cells + [""] * self.width)[1 : self.width]
        return [self._cell(cell, line, column) for column, cell in enumerate(cells, 2)]

    def _cell(self, cell: str, line: _Line, column: int) -> float:
        value = number(cell, self._decimal)
        if value is None:
            hint = ". If that column holds labels, give --text index=yes" if column == 1 else ""
            hint = ". If that row is a header, give --text header=yes" if line is self._lines[0] else hint
            hint = ". The file mixes decimal signs" if is_number(cell) else hint
            raise FloatscopeError(
                f"line {line.number}, column {column} has '{cell[:40]}', which is not a number{hint}"
            )
        return value

    def labels(self, names: list[str] | None) -> tuple[bool, bool]:
        """Whether the first row is a header and the first column an index. `names` is a text header."""
        header, index = self._options.header, self._options.index
        corner, left = self._top[0], self._left[1:]
        if names is not None:
            header = False  # it is not among these rows
            unnamed = len(names) == self.width - 1 or names[0].lower() in _INDEX_NAMES
            if index is None and unnamed and any(self._left) and self.width > 1:
                index = True
        if (
            index is None
            and self.width > 1
            and sum(not is_number(cell) for cell in self._left) > len(self._left) / 2
        ):
            index = True
        if header is None and (self._short_header or (index and not corner)):
            header = True
        if index is None and header and (not corner or not is_number(corner)) and any(left):
            index = True
        if header is None and index is None and (not corner or not is_number(corner)) and self._has_axes():
            return True, True
        if header is None:
            header = self._counts(self._top[bool(index) :], self._rest[:1, 1:].ravel(), "row", "header")
        if index is None:
            beside = self._rest[:, 1:2].ravel()
            index = self._counts(self._left[header:], beside, "column", "index")
        return header, index

    def _has_axes(self) -> bool:
        """Whether, beside a corner with no number, the first row and column are coordinates."""
        top, left = (
            np.array([number(cell, self._decimal) for cell in cells[1:]], float)
            for cells in (self._top, self._left)
        )
        if not (top.size and left.size and _monotonic(top)):
            return False
        if self._top[0] or (_counting(top) and (_counting(left) or top[0] == 0)):
            return _monotonic(left) or not self._top[0]
        if _monotonic(left) and not _monotonic(self._rest[0, 1:]):
            return True
        if _monotonic(left) or (len(top) > 4 and not _monotonic(self._rest[0, 1:])):
            raise FloatscopeError(
                "its first cell is empty, so its first row and column could be labels or values. "
                "Give --text header=yes,index=yes or --text header=no,index=no"
            )
        return False

    def _counts(self, cells: list[str], beside: _Values, what: str, option: str) -> bool:
        """Whether cells that count 0, 1, 2 or 1, 2, 3 are labels. `beside` is the next row or column."""
        if len(cells) < 2 or not beside.size or not all(cell.isascii() and cell.isdigit() for cell in cells):
            return False
        if not _counting(np.array(cells, float)):
            return False
        ramp = (
            len(beside) > 1
            and np.isfinite(beside).all()
            and np.allclose(np.diff(beside), beside[1] - beside[0])
        )
        fractions = bool((np.nan_to_num(beside, posinf=0, neginf=0) % 1).any())
        if ramp or (len(cells) < 5 and not (fractions and cells[0] == "0")):
            return False
        if fractions:
            return True
        raise FloatscopeError(
            f"its first {what} counts {', '.join(cells[:3])}…, so it could be labels or values. "
            f"Give --text {option}=yes or --text {option}=no"
        )

    def values(self, header: bool, index: bool, notes: list[str]) -> _Values:
        values = self._rest
        if not header:
            values = np.vstack([[0.0, *self._row(self._lines[0], self._top)], values])
        if not index:
            rows = zip(self._left[header:], self._lines[header:], strict=True)
            values[:, 0] = [self._cell(cell, line, 1) for cell, line in rows]
        first, last = int(index), self.width
        if self._options.empty != "keep" and np.isnan(values[:, [0, -1]]).all(axis=0).any():
            table = [split(line.text, self._delimiter) for line in self._lines[header:]]
            while last > first and not any(
                row[last - 1 : last] != [""] and row[last - 1 : last] for row in table
            ):
                last -= 1
            while last > first and not index and not any(row[first] for row in table if len(row) > first):
                first += 1
            if dropped := self.width - index - (last - first):
                notes.append(
                    f"Skipped {dropped} empty outer column(s). --text empty=keep makes them no data."
                )
        return values[:, first:last]


def _monotonic(values: _Values) -> bool:
    return bool(np.isfinite(values).all() and ((np.diff(values) > 0).all() or (np.diff(values) < 0).all()))


def _counting(values: _Values) -> bool:
    return values[0] in (0, 1) and np.array_equal(values, values[0] + np.arange(len(values)))


def _lines(lines: Sequence[_Line]) -> str:
    numbers = ", ".join(str(line.number) for line in lines[:5])
    return (
        f"line {numbers}"
        if len(lines) == 1
        else f"lines {numbers}" + f" and {len(lines) - 5} more" * (len(lines) > 5)
    )


def write(path: Path, header: Header, bands: Bands, recipe: str) -> None:
    """Numbers only, with the digits that give each value back. Layers follow one another."""
    delimiter = header.native.get("delimiter", ",")
    with path.open("w", encoding="ascii", newline="") as file:
        if len(header.shape) > 2:
            file.write(f"# shape: {' '.join(map(str, header.shape))}\n")
        for band in bands:
            for row in band.reshape(len(band), -1):
                file.write(delimiter.join(map(str, row)) + "\n")
