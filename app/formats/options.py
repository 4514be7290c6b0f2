"""What the user says about a file that cannot speak for itself: `--raw` and `--text`."""

import codecs
import re
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from floatscope.gl import UsageError, unknown

DELIMITERS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
_YES_NO = {"yes": True, "no": False, "true": True, "false": False}
_WORDS: dict[str, dict[str, Any]] = {
    "delimiter": DELIMITERS,
    "decimal": {"point": ".", "comma": ","},
    "header": _YES_NO,
    "index": _YES_NO,
    "empty": {"keep": "keep", "skip": "skip"},
}


@dataclass(frozen=True)
class RawLayout:
    """The layout of headerless binary, in C order."""

    shape: tuple[int, ...]  # ([layers, ...] rows, columns)
    dtype: str = "float32"
    byte_order: str = "little"  # or "big"
    offset: int = 0  # bytes before the first value

    def __post_init__(self) -> None:
        if len(self.shape) < 2 or min(self.shape) < 1:
            raise UsageError(
                "--raw needs a shape, [LAYERSx]ROWSxCOLUMNS, as in 480x640,uint16,big,offset=128."
            )
        if self.byte_order not in ("little", "big"):
            raise UsageError(unknown("byte order", self.byte_order, ("little", "big")))
        if self.offset < 0:
            raise UsageError("The offset in --raw cannot be negative.")
        try:
            numeric = np.dtype(self.dtype).kind in "biufc"
        except (TypeError, ValueError, SyntaxError):
            numeric = False
        if not numeric or self.dtype in ("float", "int", "uint", "complex"):  # their size is anyone's guess
            integers = [f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("u", "")]
            names = [*integers, "float16", "float32", "float64", "complex64", "complex128"]
            raise UsageError(unknown("--raw type", self.dtype, names))

    @property
    def numpy_dtype(self) -> np.dtype[Any]:
        dtype = np.dtype(self.dtype)
        if self.dtype[0] in "<>":
            return dtype
        return dtype.newbyteorder(">" if self.byte_order == "big" else "<")

    @classmethod
    def parse(cls, text: str) -> Self:
        """Reads `[LAYERSx]ROWSxCOLUMNS[,TYPE][,little|big][,offset=BYTES]`."""
        given: dict[str, Any] = {"shape": ()}
        for key, value in _settings(text):
            if key == "shape" or (not key and value[0].isdigit()):
                given["shape"] = tuple(_count("shape", side) for side in re.split("[xX×]", value))
            elif key == "byte_order" or (not key and value in ("little", "big")):
                given["byte_order"] = value
            elif key in ("dtype", ""):
                given["dtype"] = value
            elif key == "offset":
                given["offset"] = _count(key, value)
            else:
                raise UsageError(unknown("--raw setting", key, [field.name for field in fields(cls)]))
        return cls(**given)


@dataclass(frozen=True)
class TextOptions:
    """How a text matrix is laid out. What is None is worked out from the file."""

    delimiter: str | None = None  # " " stands for any run of white space
    decimal: str | None = None
    skip: int = 0  # lines to pass over before anything else
    header: bool | None = None  # the first row names the columns
    index: bool | None = None  # the first column names the rows
    empty: str | None = None  # "keep" or "skip" the rows and outer columns whose cells are all empty
    encoding: str | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        """Reads settings such as `delimiter=semicolon,decimal=comma,skip=2,header=yes,index=no`."""
        given: dict[str, Any] = {}
        for key, value in _settings(text):
            if key in _WORDS:
                words = _WORDS[key]
                given[key] = value if value in words.values() else words.get(value.lower())
                if given[key] is None:
                    raise UsageError(unknown(f"--text {key}", value, words))
            elif key == "skip":
                given[key] = _count(key, value)
            elif key == "encoding":
                try:
                    given[key] = codecs.lookup(value).name
                except (LookupError, ValueError):
                    raise UsageError(f"Unknown --text encoding '{value}'.") from None
            elif key:
                raise UsageError(unknown("--text setting", key, [field.name for field in fields(cls)]))
            else:
                raise UsageError(f"--text takes NAME=VALUE settings, as in header=yes; '{value}' is not one.")
        return cls(**given)


def _settings(text: str) -> list[tuple[str, str]]:
    items = (item.rpartition("=") for item in text.split(",") if item.strip())
    settings = [(key.strip(), value.strip()) for key, _, value in items]
    for key, value in settings:
        if not value:
            raise UsageError(f"'{key}=' needs a value, which may be a word such as comma or space.")
    return settings


def _count(name: str, value: str) -> int:
    if not re.fullmatch(r"\s*[0-9]{1,18}\s*", value):
        raise UsageError(f"The {name} takes whole numbers, not '{value}'.")
    return int(value)
