"""A stage's parameters: how they are declared, and which values they take."""

import math
import numbers
import re
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from ..errors import FloatscopeError, UsageError, unknown
from ..ranges import Range
from .commas import split
from .expression import Expression
from .formula.syntax import Formula

Kind = Literal[
    "float", "int", "bool", "choice", "vec2", "ivec3", "colour", "formula", "range", "colormap", "frequencies"
]
Value = (
    float | int | bool | str | tuple[float, ...]
)  # a choice or a colormap is its name, a range or a list its text

# What an `auto=` formula may read of the stage's input: figures of its values, and its size.
INPUT_FIGURES = frozenset({"low", "high", "mean", "std", "p2", "p50", "p98"})
INPUT_SIZE = ("width", "height")
LEVEL_METHODS = ("otsu", "triangle", "li")  # that can find the value of a parameter with `by=`
FLOAT32_MAX = float(np.finfo(np.float32).max)

_KINDS: dict[str, Kind] = {
    "float": "float",
    "int": "int",
    "bool": "bool",
    "vec2": "vec2",
    "ivec3": "ivec3",
    "vec3": "colour",
}
_WORDS = ("min", "max", "slider", "log", "odd", "unit", "choices", "auto", "colour")
# By itself, one of these is a mere remark.
_VALUED_WORDS = ("range", "colormap", "of", "when", "parts", "by", "frequencies")
_MOST_PAIRS = 256
_WORD = re.compile(r"""\s*(?:"([^"]*)"|(\w+)(?:\s*=\s*((?:,\s+|[^\s"])+))?)""")
_TRUTH = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    default: Value
    minimum: float | None = None  # values beyond the limits are refused
    maximum: float | None = None
    slider: tuple[float, float] | None = None  # a useful span, where the limits are wider or absent
    log: bool = False
    odd: bool = False
    # "px" and "px²" scale with a preview. "data" is a level, and "delta" a difference, in the input's units.
    unit: str = ""
    choices: tuple[str, ...] = ()
    auto: Expression | None = None  # takes the default from the input's figures
    tooltip: str = ""
    parts: tuple[str, ...] = ()  # the names of a vector's components
    port: str = ""  # the further input whose values a range is about; empty for the stage's own
    when: tuple[str, ...] = ()  # what its control waits for: a port or a parameter, and perhaps a choice
    by: str = ""  # a choice parameter, whose choices but the first find this level in each layer
    picked_on: str = ""  # the pass on which the mouse picks a list of frequencies

    @property
    def glsl_type(self) -> str:
        return {"choice": "int", "colormap": "int", "colour": "vec3", "range": "vec2"}.get(
            self.kind, self.kind
        )

    def check(self, value: Any) -> Value:
        """The value in its proper type. Text is read as on the command line."""
        match self.kind:
            case "bool":
                if str(value).strip().lower() not in _TRUTH:
                    raise UsageError(f"{self.name} must be true or false, not '{value}'.")
                return _TRUTH[str(value).strip().lower()]
            case "choice":
                if str(value) not in self.choices:
                    raise UsageError(unknown(self.name, str(value), self.choices))
                return str(value)
            case "formula":
                return self._formula(str(value).strip())
            case "range":
                listed = isinstance(value, list | tuple)
                return str(Range.parse(",".join(map(str, value)) if listed else str(value)))
            case "colormap":
                return str(value).strip()  # a recipe looks it up
            case "frequencies":
                return f"[{','.join(f'({x!r},{y!r})' for x, y in self.pairs(value))}]"
            case "vec2" | "colour":
                return self._vector(value, 2 if self.kind == "vec2" else 3)
            case "ivec3":
                return tuple(map(self._whole, self._vector(value, 3)))
            case "int":
                return self._whole(value)
        return self._number(value)

    def pairs(self, value: Any) -> tuple[tuple[float, float], ...]:
        """The frequencies in a list, or in its text."""
        text = str(value.tolist() if isinstance(value, np.ndarray) else value)
        words = [word for word in re.split(r"np\.float\d+|[\s,()\[\]]", text) if word]
        found = list(map(self._number, words))
        if len(found) % 2 or len(found) > 2 * _MOST_PAIRS or any(abs(one) > 0.5 for one in found):
            raise UsageError(
                f"{self.name} must be up to {_MOST_PAIRS} pairs of cycles per pixel, from -0.5 to 0.5, "
                f"such as [(0.1,0),(0.25,-0.02)], not '{text[:80]}'."
            )
        return tuple(zip(found[::2], found[1::2], strict=True))

    def at_level(self, value: Value, level: int) -> Value:
        """The value that gives the same look on an image reduced 2**level times."""
        if self.unit not in ("px", "px²") or level == 0 or isinstance(value, str | bool):
            return value
        level *= 1 + (self.unit == "px²")
        if isinstance(value, tuple):
            each = replace(self, kind="int" if self.kind == "ivec3" else "float")
            return tuple(each._reduced(part, level) for part in value)
        return self._reduced(value, level)

    def _reduced(self, value: float, level: int) -> float:
        if self.kind == "float":
            return value / (1 << level)
        reduced = round(value / 2**level) if not self.odd else int(value // 2**level) | 1
        return max(reduced, min(int(value), 1 if self.minimum is None else math.ceil(self.minimum)))

    def _whole(self, value: Any) -> int:
        number = self._number(value)
        if not number.is_integer() or (self.odd and number % 2 == 0):
            raise UsageError(
                f"{self.name} must be {'an odd' if self.odd else 'a whole'} number, not {value}."
            )
        return int(number)

    def _number(self, value: Any) -> float:
        try:
            if isinstance(value, bool) or not isinstance(value, str | numbers.Real):
                raise ValueError
            number = float(value)
        except (ValueError, OverflowError):
            raise UsageError(f"{self.name} must be a number, not '{value}'.") from None
        widest = (
            2**31 - 1
            if self.kind in ("int", "ivec3")
            else math.inf
            if self.unit in ("data", "delta")
            else FLOAT32_MAX
        )
        low = -widest if self.minimum is None else self.minimum
        high = widest if self.maximum is None else self.maximum
        if not math.isfinite(number):
            raise UsageError(f"{self.name} must be a finite number, not {value}.")
        if not low <= number <= high:
            raise UsageError(f"{self.name}={value} is out of range: it must be from {low:g} to {high:g}.")
        return number

    def _vector(self, value: Any, size: int) -> tuple[float, ...]:
        parts = value
        if isinstance(value, str):
            if self.kind == "colour" and re.fullmatch(r"#[0-9a-fA-F]{6}", value):
                return tuple(byte / 255 for byte in bytes.fromhex(value[1:]))
            parts = split(re.sub(r"^(?:i?vec\d\s*)?[(\[](.*)[)\]]$", r"\1", value.strip()))
            parts = parts * size if len(parts) == 1 and value.startswith(("vec", "ivec")) else parts
        if not isinstance(parts, list | tuple) or len(parts) != size:
            example = {"vec2": "(1,2)", "ivec3": "(1,2,3)"}.get(self.kind, "(1,0.5,0) or #ff8000")
            raise UsageError(f"{self.name} must be {size} numbers, such as {example}, not '{value}'.")
        return tuple(self._number(part) for part in parts)

    def _formula(self, text: str) -> str:
        """What could reach beyond its macro is refused here. The rest of its syntax depends on the stage."""
        formula = Formula.of(self.name, text)
        code = formula.tokens
        if not text or "\n" in text or "\r" in text or not "".join(code.gaps).isascii():
            raise UsageError(f"{self.name} must be one expression on one line, not '{text}'.")
        for index, word in enumerate(code):
            opens_comment = word == "/" and code[index + 1][:1] == "*" and not code.gaps[index + 1]
            if word in (";", "{", "}", "#", "##", "\\") or opens_comment or not word.isascii():
                raise UsageError(f"{formula.place(index)}: '{word}' cannot stand here.")
            if (word == "(" and code.closing(index) == len(code)) or (
                word == ")" and code.opening(index) < 0
            ):
                raise UsageError(f"{formula.place(index)}: This bracket has no partner.")
        return text


def declare(glsl_type: str, name: str, initial: str | None, annotation: str) -> Parameter:
    """The parameter for `uniform TYPE NAME = INITIAL; // ANNOTATION`. A #define has the type "formula"."""
    kind = "formula" if glsl_type == "formula" else _KINDS.get(glsl_type.removesuffix("[]"))
    if kind is None:
        raise FloatscopeError(
            f"A parameter is a float, int, bool, vec2, ivec3 or vec3 (a colour), not a {glsl_type}."
        )
    words, tooltip = _words(annotation)
    when = tuple(filter(None, words.get("when", "").split(":", 1)))
    if "frequencies" in words:
        if glsl_type != "vec2[]" or initial is not None:
            raise FloatscopeError("frequencies= belongs on a table of vec2, such as 'uniform vec2 spots[];'.")
        return Parameter(
            name, "frequencies", "[]", tooltip=tooltip, when=when, picked_on=words["frequencies"]
        )
    for word, needed in (("range", "vec2"), ("colormap", "int")):
        if word in words:
            if kind != needed or initial is not None:
                raise FloatscopeError(f"{word}= belongs on a {needed} with no other default.")
            port, kind = words.get("of", ""), "range" if word == "range" else "colormap"
            default = Parameter(name, kind, "").check(words[word])
            return Parameter(name, kind, default, tooltip=tooltip, port=port, when=when)
    bare = Parameter(name, kind, 0)
    span = Parameter("slider", "vec2", 0).check(words["slider"]) if "slider" in words else None
    limits = [
        Parameter(word, "float", 0)._number(words[word]) if word in words else None for word in ("min", "max")
    ]
    slider = (span[0], span[1]) if isinstance(span, tuple) else None
    choices = tuple(split(words["choices"])) if "choices" in words else ()
    if choices and (kind != "int" or not all(re.fullmatch(r"\w+", choice, re.ASCII) for choice in choices)):
        raise FloatscopeError("choices= takes plain words, and belongs on an int.")
    if "auto" in words and (kind not in ("float", "int") or choices or "odd" in words):
        raise FloatscopeError("auto= belongs on a float or a plain int.")
    start = slider[0] if slider else limits[0]
    if "log" in words and words.get("unit") != "delta" and (start is None or start <= 0):
        raise FloatscopeError("A log slider needs a min= or slider= that starts above 0.")

    if initial is None:
        initial = {"bool": "false", "vec2": "vec2(0)", "ivec3": "ivec3(0)", "colour": "vec3(0)"}.get(
            kind, "0"
        )
    default = bare.check(initial if kind == "formula" else re.sub(r"(?<=[\d.])[fF]\b", "", initial))
    if choices:
        if not isinstance(default, int) or not 0 <= default < len(choices):
            raise FloatscopeError(f"The default of {name} must be from 0 to {len(choices) - 1}.")
        kind, default = "choice", choices[default]
    parameter = Parameter(
        name,
        kind,
        default,
        limits[0],
        limits[1],
        slider,
        log="log" in words,
        odd="odd" in words,
        unit=words.get("unit", ""),
        choices=choices,
        auto=Expression.parse(words["auto"], INPUT_FIGURES.union(INPUT_SIZE)) if "auto" in words else None,
        tooltip=tooltip,
        parts=tuple(split(words["parts"])) if "parts" in words else (),
        when=when,
        by=words.get("by", ""),
    )
    parameter.check(default)
    return parameter


def _words(annotation: str) -> tuple[dict[str, str], str]:
    """An annotation's words and its tooltip. An ordinary remark is all tooltip."""
    annotation = annotation.strip()
    if "=" not in annotation and '"' not in annotation and not set(annotation.split()) <= set(_WORDS):
        return {}, annotation
    words, tooltip, position = {}, "", 0
    while position < len(annotation):
        match = _WORD.match(annotation, position)
        if not match:
            raise FloatscopeError(f"Cannot read the annotation from '{annotation[position:].strip()}' on.")
        position = match.end()
        if match[2] is None:
            tooltip = match[1]
        elif (word := re.sub("^color$", "colour", match[2])) not in (*_WORDS, *_VALUED_WORDS):
            raise FloatscopeError(unknown("annotation", word, (*_WORDS, *_VALUED_WORDS)))
        else:
            words[word] = match[3] or ""
    return words, tooltip
