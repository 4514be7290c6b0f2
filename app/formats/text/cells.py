"""Decodes a text file, and reads its cells as numbers however they were spelled."""

import csv
import re
from collections.abc import Sequence

from floatscope.gl import FloatscopeError, decode_text

from ..contract import ReadRequest

_MISSING = {"", "-", "--", "—", "–", "?", "."}
_MISSING |= {"na", "n/a", "n.a.", "nan", "-nan", "+nan", "null", "none", "nodata", "<na>"}
_MISSING |= {"#n/a", "#na", "#div/0!", "#num!", "#value!", "#nv", "1.#qnan", "-1.#qnan", "1.#ind", "-1.#ind"}
_INFINITE = re.compile(r"[-+]?inf(inity)?")
_SPELLINGS = str.maketrans({"−": "-", "d": "e", "\xa0": " ", "\u202f": " ", "\u2009": " ", "’": "'"})
_NUMBERS = {
    decimal: re.compile(
        rf"[-+]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{grouping} '][0-9]{{3}})+)"
        rf"(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:e[-+]?[0-9]+)?"
    )
    for decimal, grouping in (".,", ",.")
}
_GROUPING = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}


def read_text(request: ReadRequest) -> str:
    """The whole file, whatever its encoding, with its lines ended by line feeds."""
    content = request.open_unzipped().read()
    request.resources.close()
    encoding = request.text.encoding
    try:
        text = content.decode(encoding) if encoding else decode_text(content)
    except UnicodeDecodeError as error:
        raise FloatscopeError(f"it is not {encoding} text: byte {error.start:,} is wrong") from None
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.lstrip("\ufeff").rstrip("\x1a\0")


def split(line: str, delimiter: str) -> list[str]:
    """A line's cells, unquoted and trimmed. The delimiter " " stands for any run of spaces and tabs."""
    if delimiter == " ":
        return [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|([^ \t]+)', line)]
    if '"' not in line:
        return [cell.strip() for cell in line.split(delimiter)]
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def number(cell: str, decimal: str) -> float | None:
    """A cell's value: NaN if it says that there is none, and None if it is not a number."""
    cell = cell.lower()
    if cell in _MISSING:
        return float("nan")
    cell = cell.translate(_SPELLINGS)
    if _NUMBERS[decimal].fullmatch(cell):
        return float(cell.translate(_GROUPING[decimal]))
    return float(cell) if _INFINITE.fullmatch(cell) else None


def is_number(cell: str) -> bool:
    """Whether it is a number, or a mark for none, with either decimal sign."""
    return number(cell, ".") is not None or number(cell, ",") is not None


def decimal_sign(lines: Sequence[str], delimiter: str) -> str:
    """The sign that the first decisive cell shows. Raises where "1,234" could be read either way."""
    signs = ",." if delimiter == ";" else ","  # without semicolons, a point groups no thousands
    doubtful, whole = "", False
    if not any(sign in line for line in lines for sign in (signs if delimiter != "," else '"')):
        return "."
    for line in lines:
        for cell in split(line, delimiter):
            if "," not in cell and "." not in cell:
                whole = whole or cell.lstrip("-").isdigit()
                continue
            with_point, with_comma = number(cell, "."), number(cell, ",")
            if (with_point is None) != (with_comma is None):
                return "," if with_point is None else "."
            if with_point is not None and with_point == with_point and ("," in cell or not doubtful):
                doubtful = cell
    sign = "," if "," in doubtful else "."
    # Beside semicolons, three digits after the sign in every single cell are a fixed number of decimals.
    if not doubtful or sign not in signs or (delimiter == ";" and not whole):
        return sign
    raise FloatscopeError(
        f"'{doubtful}' could have a decimal sign or a thousands separator. "
        "Say which sign is the decimal one, with --text decimal=comma or --text decimal=point"
    )


def as_text(cell: str) -> str:
    """For writing: a spreadsheet would run some names as formulas."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
