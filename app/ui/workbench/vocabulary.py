"""The names that can be typed at a place in a stage's text, and the call that is being typed there."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from floatscope.gl import Stage, Tokens, symbols, text

from .highlighter import KEYWORDS

Symbol = symbols.Symbol
_TYPES = (
    "float",
    "int",
    "uint",
    "bool",
    "void",
    *(f"{kind}{n}" for kind in ("vec", "ivec", "uvec", "bvec", "mat") for n in "234"),
)
_PASS = re.compile(r"^\s*//\s*pass\s+(\w+)\s*:", re.MULTILINE)
_PORT = re.compile(r"^\s*//\s*input\s*:\s*(\w+)\s*$", re.MULTILINE)


class OpenCall(NamedTuple):
    name: str
    argument: int  # the one being typed, from 0


def names_at(source: str, offset: int, stage: Stage | None) -> list[Symbol]:
    """The nearest first: the stage's own, its includes', Floatscope's, then GLSL's. An own name hides a later
    one. The text need not parse, and `stage` is from the last text that did."""
    own = symbols.in_scope(source, offset)
    included = (
        "\n".join(line.text for line in stage.lines if line.file != stage.lines[-1].file) if stage else ""
    )
    own += symbols.declared(included)
    own += _provided(f"{source}\n{included}", own, stage)
    taken = {one.name for one in own}
    return [*own, *(one for one in (*symbols.of_engine(), *symbols.of_glsl()) if one.name not in taken)]


def completions(names: list[Symbol], typed: str) -> list[Symbol]:
    """One for each name that begins so, in either case. Those whose case fits come first."""
    found: dict[str, Symbol] = {}
    for one in (*names, *(Symbol(word, "keyword") for word in (*_TYPES, *KEYWORDS))):
        if one.name.lower().startswith(typed.lower()) and not one.name.startswith(("fs_", "FS_")):
            found.setdefault(one.name, one)
    return sorted(found.values(), key=lambda one: (one.name != typed, not one.name.startswith(typed)))


def open_calls(before: str) -> Iterator[OpenCall]:
    """Whose brackets are open at the end of this text, the innermost first."""
    code = Tokens.of(text.blank_comments(before)[-2000:])
    index, commas = len(code) - 1, 0
    while index >= 0 and code[index] not in (";", "{", "}"):
        if code[index] in (")", "]"):
            index = code.opening(index)
        elif code[index] in ("(", "["):
            if code[index] == "(" and code[index - 2] not in _TYPES:  # which would declare it
                yield OpenCall(code[index - 1], commas)
            commas = 0
        else:
            commas += code[index] == ","
        index -= 1


def in_comment(before: str) -> bool:
    return text.blank_comments(f"{before}x")[-1] != "x"


def _provided(source: str, own: list[Symbol], stage: Stage | None) -> Iterator[Symbol]:
    """What the engine declares for this stage."""
    types = {one.name: one.type.removesuffix("[]") for one in own}
    for name in _PASS.findall(source):
        kind = types.get(name) or types.get(f"{name}_run", "float")
        yield Symbol(f"{name}_at", kind, ("ivec2 q",), f"The pass '{name}' at pixel q")
    for name in _PORT.findall(source):
        yield Symbol(f"{name}_at", "float", ("ivec2 q",), f"The input '{name}' at pixel q")
    for table in (one for one in stage.derived if one.table) if stage else ():
        yield Symbol(f"{table.name}_at", table.glsl_type, ("int index",), f"An entry of '{table.name}'")
        yield Symbol(f"{table.name}_count", "int", None, f"The length of '{table.name}'")
    for parameter in stage.parameters.values() if stage else ():
        for choice in parameter.choices:
            yield Symbol(f"{parameter.name}_{choice}", "int", None, f"A choice of '{parameter.name}'")
