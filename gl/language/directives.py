"""The comment lines in which a stage file says how it is to be run."""

import re
from collections.abc import Collection, Container, Iterable, Iterator, Mapping

from ..errors import unknown
from . import commas
from .clock import EACH_FRAME
from .expression import Expression
from .parameter import Parameter
from .stage import CHANNELS, COMPONENTS, KINDS, OFFSETS
from .text import Line

_DIRECTIVE = re.compile(
    r"\s*//\s*(halo|edge|offset|layers|repeat|channels|filter|invocations|(?:pass|cells|offset)\s+\w+"
    r'|result\s+(?:region|layers|reslice|grid(?:\s+\w+)?)|result\s+unit(?=\s*:\s*")'
    rf"|result\s+kind(?=\s*:\s*(?:{'|'.join(KINDS)})(?:\s+unless\s+\w+)?\s*(?://|$)))\s*:(.*)"
)
_PORT = re.compile(r"\s*//\s*(optional\s+)?input\s*:\s*([A-Za-z_]\w*)\s*(?://.*)?$", re.ASCII)
_REQUIRE = re.compile(r'\s*//\s*require\s*:([^"]*)(?:"(.*)")?')
_SHAPES = ("result layers", "result reslice", "result grid")
_CHANNEL = re.compile(r"(?!same$|colour$)[^\W\d]\w{0,39}")
_LENGTH = re.compile(r"//\s*length\s*:(.*)")


def key_of(line: str) -> str | None:
    """Such as "halo" or "pass rows", where the line is a directive that can be given once."""
    directive = _DIRECTIVE.match(line)
    return " ".join(directive[1].split()) if directive else None


def length_in(comment: str) -> str | None:
    """The formula, where a comment gives the length of a buffer's open array."""
    length = _LENGTH.match(comment)
    return length[1] if length else None


def optional_inputs(lines: Iterable[Line]) -> list[str]:
    return [port[2] for line in lines if (port := _PORT.match(line.text)) and port[1]]


def is_directive(comment: str) -> bool:
    return any(pattern.match(comment) for pattern in (_DIRECTIVE, _PORT, _REQUIRE, _LENGTH))


class Directives:
    """`known` are the names that their formulas may read."""

    def __init__(self, lines: tuple[Line, ...], known: Collection[str]) -> None:
        self._lines, self._known = lines, known
        self.lines: dict[str, Line] = {}
        self.texts: dict[str, str] = {}
        for line in lines:
            if key := key_of(line.text):
                if key in self.lines:
                    raise line.error(f"'{key}' is declared twice.")
                self.lines[key], self.texts[key] = line, line.text.partition(":")[2].split("//")[0].strip()

    def check_kind(self, *, plain: bool) -> None:
        for key, line in self.lines.items():
            for_process = key.split()[0] in ("pass", "cells", "layers") or key.startswith(_SHAPES)
            for_process = for_process or (key == "channels" and self.texts[key] in ("colour", "rgb"))
            if for_process if plain else key in ("filter", "invocations"):
                kind = "process()" if plain else "its own main()"
                raise line.error(f"'{key}' belongs to a stage with {kind}.")

    def named(self, kind: str) -> list[str]:
        """The NAME of each `// kind NAME:`."""
        return [key.removeprefix(f"{kind} ") for key in self.lines if key.startswith(f"{kind} ")]

    def word(self, key: str, words: tuple[str, ...]) -> str:
        """The first of `words` is the default."""
        word = self.texts.get(key, words[0])
        if word not in words:
            raise self.lines[key].error(unknown(key, word, words))
        return word

    def formula(self, key: str, blank: str = "") -> Expression | None:
        """`blank` stands in where nothing follows the colon."""
        if key not in self.lines:
            return None
        with self.lines[key].blamed():
            return Expression.parse(self.texts[key] or blank, self._known)

    def repeat(self) -> tuple[Expression | None, bool]:
        """The rounds, and whether they are those of each frame."""
        text = self.texts.get("repeat", "")
        if not f" {text}".endswith(f" {EACH_FRAME}"):
            return self.formula("repeat"), False
        with self.lines["repeat"].blamed():
            return Expression.parse(text.removesuffix(EACH_FRAME).strip() or "1", self._known), True

    def channel_names(self, returns: str) -> tuple[str, ...] | None:
        """Of a `process` that returns this type. None for a float or a colour, which come plane by plane."""
        text, count = self.texts.get("channels", ""), COMPONENTS.get(returns, 1)
        if count == 1 or (count == 3 and text in ("", *CHANNELS)):
            return None
        if text in ("", "1"):
            return ("",) if text else ("x", "y") if count == 2 else ()
        names = tuple(commas.split(text))
        if len(names) > count or len(set(names)) < len(names) or not all(map(_CHANNEL.fullmatch, names)):
            raise self.lines["channels"].error(
                f"For a {returns}, 'channels' takes up to {count} different names, such as 'east, north'."
            )
        return names

    def span(self) -> Expression | None:
        """What follows `layers: reduce`."""
        word, _, rest = self.texts.get("layers", "").partition(" ")
        if word != "reduce" or not rest:
            return None
        with self.lines["layers"].blamed():
            return Expression.parse(rest, self._known)

    def requirements(self) -> Iterator[tuple[Expression, str]]:
        for line in self._lines:
            if rule := _REQUIRE.match(line.text):
                with line.blamed():
                    holds = Expression.parse(rule[1], self._known)
                yield holds, rule[2] or f"It needs {rule[1].strip()}."

    def inputs(self) -> Iterator[tuple[str, Line]]:
        return ((port[2], line) for line in self._lines if (port := _PORT.match(line.text)))

    def unit(self) -> str | None:
        if "result unit" not in self.lines:
            return None
        unit = re.fullmatch(r'"((?:[^"{}]|\{value\}|\{ground\})*)"', self.texts["result unit"])
        if not unit or not unit[1].isprintable():
            raise self.lines["result unit"].error(
                'A unit is text in quotes, such as "deg" or "{value}/{ground}".'
            )
        return unit[1]

    def result_kind(self, parameters: Mapping[str, Parameter]) -> tuple[str, str]:
        """One of KINDS, and the switch that turns it off. Either may be empty."""
        words = self.texts.get("result kind", "").split()
        kind, switch = "".join(words[:1]), "".join(words[2:])
        if switch and not (switch in parameters and parameters[switch].kind == "bool"):
            raise self.lines["result kind"].error(
                f"'unless' takes a bool parameter, which '{switch}' is not."
            )
        return kind, switch

    def true_inputs(self, ports: Container[str]) -> tuple[str, ...]:
        """Those with `// offset NAME: true`."""
        names = (name for name in self.named("offset") if name in ports)
        return tuple(name for name in names if self.word(f"offset {name}", ("true",)))

    def offsets(
        self, parameters: Mapping[str, Parameter], ports: Container[str]
    ) -> tuple[str, tuple[str, ...]] | None:
        for name in (name for name in self.named("offset") if name not in ports):
            key = f"offset {name}"
            words = tuple(commas.split(self.texts[key]))
            if (
                name not in parameters
                or len(words) != len(parameters[name].choices)
                or not set(words) <= set(OFFSETS)
            ):
                raise self.lines[key].error(
                    f"'{key}' takes one of {', '.join(OFFSETS)} for each choice of '{name}'."
                )
            return name, words
        return None

    def description(self, ports: Container[Line]) -> str:
        """The comment that opens the file."""
        found = []
        for line in self._lines:
            if (
                not line.text.lstrip().startswith("//")
                or _DIRECTIVE.match(line.text)
                or _REQUIRE.match(line.text)
                or line in ports
                or line.file != self._lines[0].file
            ):
                break
            found.append(line.text.lstrip().removeprefix("//").strip())
        return "\n".join(found).strip()
