"""Text matrices, as people and their spreadsheets save them. This finds the rows; `table` reads them.

Whatever is left out is noted. Where two readings are both plausible, it stops and names the option to give.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from floatscope.gl import Descriptor, FloatscopeError

from ..access.arrays import array_source
from ..access.bands import Bands
from ..contract import ReadRequest, StoredRaster
from ..options import DELIMITERS, TextOptions
from . import gwyddion
from .cells import is_number, read_text, split
from .points import grid_source
from .table import TextRow, TextTable, Values

_COMMENT = re.compile(r"\s*(#(?!N/?A\b|NV\b|[A-Z/0]+!)|%|//)")  # but not a spreadsheet's #N/A
_SHAPE = re.compile(r"# shape: (\d+(?: \d+)+)")  # what an export of more than one plane starts with
# A number that was cut short, or numbers that ran together, but not a date.
_GARBLED = re.compile(r"(?!\d+([-.])\d+\1\d+$)[-+]?[.,]?\d[-+.,\dEeDd]*")
_SAMPLE_CHARACTERS = 400
_KEEP_HINT = "--text empty=keep makes them no data"


def read(request: ReadRequest) -> StoredRaster:
    lines = read_text(request).split("\n")
    said = _SHAPE.fullmatch(lines[0])
    values, names = _parse(["", *lines[1:]] if said else lines, request.text, request.notes)
    if said:
        values = values.reshape(tuple(map(int, said[1].split())))
    source = gwyddion.calibrated(array_source(values), lines, request.notes)
    if values.shape[1:] == (3,) and (grid := grid_source(values, names, request)):
        choice = request.choose({"grid": (), "table": ()})
        source = replace(grid if choice.name == "grid" else source, choice=choice)
    return replace(source, dtype_name="text")


def _parse(texts: Sequence[str], options: TextOptions, notes: list[str]) -> tuple[Values, list[str]]:
    """The numbers, and their columns' names if a header gives them."""
    lines = [TextRow(n, text) for n, text in enumerate(texts, 1) if n > options.skip and text.strip(" ")]
    if comments := [line for line in lines if _COMMENT.match(line.text)]:
        notes.append(f"Skipped {_listed(comments)}: comments.")
        lines = [line for line in lines if not _COMMENT.match(line.text)]
    declared = re.fullmatch(r'"?sep=(.)"?\s*', lines[0].text) if lines else None  # Excel's hint
    lines = lines[bool(declared) :]
    delimiter = options.delimiter or (declared[1] if declared else _delimiter(lines, options))
    if delimiter != "\t":
        lines = [line for line in lines if not line.text.isspace()]
    above, rows = _rows(lines, delimiter, options, notes)
    if gaps := sum(not text.strip(" ") for text in texts[rows[0].number : rows[-1].number]):
        notes.append(f"Skipped {gaps} blank line(s) between rows.")

    names = split(above[-1].text, delimiter) if above else []
    width = len(split(rows[-1].text, delimiter))
    named = (
        len(names) >= width - 1
        and sum(map(bool, names)) > sum(map(bool, split(rows[-1].text, delimiter))) / 2
    )
    if titles := above[: len(above) - named]:
        notes.append(f"Skipped {_listed(titles)}: text above the numbers.")
    if options.empty != "keep":
        rows = _without_empty_columns(rows, names if named else [], delimiter, notes)
    table = TextTable(rows, delimiter, options, names if named else None)
    if named or table.header:
        notes.append(f"Skipped line {(rows[0] if table.header else above[-1]).number}: the header row.")
    if table.index:
        notes.append("Skipped the first column: row labels.")
    values = table.values()
    return values, names[-values.shape[1] :] if named else []


def _delimiter(lines: Sequence[TextRow], options: TextOptions) -> str:
    """The one that makes numbers of most of a sample; among equals, the least likely there by chance."""
    texts = [line.text for line in lines[len(lines) // 4 :] if not line.text.isspace()]
    sample = texts[:: max(1, len(texts) // 12)]

    def score(delimiter: str) -> float:
        # A row's first cell may be a label, and its last may have been cut short here.
        rows = [
            split(text[:_SAMPLE_CHARACTERS], delimiter)[1 : -1 if len(text) > _SAMPLE_CHARACTERS else None]
            for text in sample
        ]
        return sum(sum(map(is_number, row)) / len(row) for row in rows if row)

    scores = {each: score(each) for each in DELIMITERS.values()}
    if options.decimal == "," and not any('"' in text for text in sample):
        del scores[","]
    # Tabs that align a table, or stand beside other delimiters, are not the bounds of cells.
    aligned = (
        len({text.count("\t") for text in sample}) > 1 and len({len(text.split()) for text in sample}) == 1
    )
    if aligned or (scores["\t"] < scores[" "] and all(" " in text.strip() for text in sample)):
        del scores["\t"]
    best = max(scores.values())
    return next(each for each, found in scores.items() if found >= 0.75 * best) if best else "\t"


def _rows(
    lines: list[TextRow], delimiter: str, options: TextOptions, notes: list[str]
) -> tuple[list[TextRow], list[TextRow]]:
    """The lines of text above the numbers, and the rows of numbers."""
    empty = {line for line in lines if not line.text.strip(delimiter + ' "')}
    filled = [line for line in lines if line not in empty]
    sample = [split(line.text, delimiter) for line in filled[len(filled) // 2 :][:5]]
    sample = [row for row in sample if any(cell and is_number(cell) for cell in row)]
    width = Counter(map(len, sample)).most_common(1)[0][0] if sample else 0
    labelled = bool(options.index) or sum(not is_number(row[0]) for row in sample) > len(sample) / 2

    def numeric(line: TextRow) -> bool:
        """True also of a row with a mistake in it, which must be reported and not passed over."""
        cells = split(line.text, delimiter)
        if all(not cell.strip("-") for cell in cells):  # a rule under the header, or a row of no units
            return False
        titled = not labelled and not is_number(cells[0]) and not all(cells[1:3])
        if len(cells) != width or titled:
            good = sum(map(is_number, cells))
            garbled = sum(not is_number(cell) and bool(_GARBLED.fullmatch(cell)) for cell in cells)
            return good > 0 and good + garbled == len(cells)
        if not labelled and cells[0] and is_number(cells[0]):
            return True
        written = [cell for cell in cells[labelled:] if cell]
        return sum(map(is_number, written)) > len(written) / 2

    start = next((i for i, line in enumerate(lines) if numeric(line)), None)
    if start is None:
        raise FloatscopeError("it holds no rows of numbers")
    stop = next(i for i in range(len(lines), 0, -1) if numeric(lines[i - 1]))
    while options.empty == "keep" and start and lines[start - 1] in empty:
        start -= 1
    while options.empty == "keep" and stop < len(lines) and lines[stop] in empty:
        stop += 1
    above, rows, below = lines[:start], lines[start:stop], lines[stop:]
    if footers := [line for line in below if line not in empty]:
        notes.append(f"Skipped {_listed(footers)}: text below the numbers.")
    if outer := [line for line in above + below if line in empty]:
        notes.append(f"Skipped {_listed(outer)}: empty cells only. {_KEEP_HINT}.")
    if inner := [line for line in rows if line in empty]:
        if options.empty == "skip" or labelled:
            notes.append(f"Skipped {_listed(inner)}: empty cells only.")
            rows = [line for line in rows if line not in empty]
        elif not options.empty:
            notes.append(f"Read {_listed(inner)} as no data: empty cells only. --text empty=skip drops them.")
    return [line for line in above if line not in empty], rows


def _without_empty_columns(
    rows: list[TextRow], names: list[str], delimiter: str, notes: list[str]
) -> list[TextRow]:
    """Drops the outer columns that have neither a name nor any cell, from `names` too."""
    dropped = 0
    while delimiter != " " and all(row.text.rstrip(" ").endswith(delimiter) for row in rows):
        width = len(split(rows[-1].text, delimiter))
        if any(names[width - 1 :]):
            break
        del names[width - 1 :]
        rows, dropped = [TextRow(n, text.rstrip(" ")[:-1]) for n, text in rows], dropped + 1
    while delimiter != " " and not any(names[:1]) and all(row.text.startswith(delimiter) for row in rows):
        del names[:1]
        rows, dropped = [TextRow(n, text[1:]) for n, text in rows], dropped + 1
    if dropped:
        notes.append(f"Skipped {dropped} empty outer column(s). {_KEEP_HINT}.")
    return rows


def _listed(lines: Sequence[TextRow]) -> str:
    numbers = ", ".join(str(line.number) for line in lines[:5])
    more = f" and {len(lines) - 5} more" if len(lines) > 5 else ""
    return f"line {numbers}" if len(lines) == 1 else f"lines {numbers}{more}"


def write(path: Path, header: Descriptor, bands: Bands, recipe: str) -> None:
    """Numbers only, with the digits that give each value back. Layers follow one another."""
    delimiter = header.native.get("delimiter", ",")
    with path.open("w", encoding="ascii", newline="") as file:
        if len(header.shape) > 2:
            file.write(f"# shape: {' '.join(map(str, header.shape))}\n")
        for band in bands:
            for row in band.reshape(len(band), -1):
                file.write(delimiter.join(map(str, row)) + "\n")
