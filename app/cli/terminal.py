"""Printing. Text from users' files must not be able to steer the terminal."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any, TextIO


def say(text: object = "", stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    plain = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda control: repr(control[0])[1:-1], str(text))
    encoding = stream.encoding or "utf-8"
    print(plain.encode(encoding, "backslashreplace").decode(encoding), file=stream)


def complain(message: object) -> None:
    say(f"floatscope: {message}", sys.stderr)


def say_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def say_table(rows: Iterable[Sequence[object]], indent: str = "") -> None:
    cells = [[str(cell) for cell in row] for row in rows]
    columns = zip(*cells, strict=True)
    # One long cell, such as a list of choices, pushes only its own row to the right.
    widths = [max((len(cell) for cell in column if len(cell) <= 60), default=0) for column in columns]
    for row in cells:
        say(indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
