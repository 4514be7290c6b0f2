"""Measurements as text that a spreadsheet opens: with every digit, and with names that stay text."""

import csv
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..formats.access.atomic import replacing
from ..formats.failures import explaining
from ..formats.text.cells import as_text

Rows = Iterable[Iterable[Any]]


def write_table(rows: Rows, path: Path) -> None:
    """As CSV. A hole is an empty cell."""
    with (
        explaining("write", path),
        replacing(path) as temporary,
        temporary.open("w", newline="", encoding="utf-8") as file,
    ):
        csv.writer(file).writerows(map(_cell, row) for row in rows)


def for_clipboard(rows: Rows) -> str:
    def cell(value: Any) -> str:
        return " ".join(_cell(value).split()) if isinstance(value, str) else str(value)

    return "".join("\t".join(map(cell, row)) + "\n" for row in rows)


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return as_text(value)
    return "" if math.isnan(value) else str(value)
