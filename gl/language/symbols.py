"""The names that GLSL text declares, with their types, and which of them are in scope at a place."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from floatscope import shaders

from . import glsl_scan, text
from .tokens import Tokens, is_name

CLOCK = {"frame": "int", "time": "float"}  # they yield to anything else of the same name
_NO_TYPES = ("return", "else", "case", "do", "precision", "struct", "uniform", "buffer", "in", "out")


class Symbol(NamedTuple):
    name: str
    type: str  # with "[]" for each of an array's dimensions; of a function, its result's; empty for a macro
    parameters: tuple[str, ...] | None = None  # of a function, or of a macro that has some
    remark: str = ""  # the comment beside it, or else above it
    scope: range | None = None  # the offsets in the text at which it can be used; None is everywhere

    def __str__(self) -> str:
        brackets = "" if self.parameters is None else f"({', '.join(self.parameters)})"
        return f"{self.type or '#define'} {self.name}{brackets}"


@functools.cache
def of_engine() -> tuple[Symbol, ...]:
    """What every stage finds around it."""
    return tuple(declared(text.read(shaders.ROOT / "engine" / "names.glsl")))


@functools.cache
def of_glsl() -> tuple[Symbol, ...]:
    found = declared(text.read(shaders.ROOT / "engine" / "glsl_names.glsl"))
    return tuple(one._replace(remark="") for one in found)


@functools.cache
def facts() -> dict[str, str]:
    """The types of the engine's variables, which tell a stage where it is."""
    variables = (one for one in of_engine() if one.parameters is None and one.name.islower())
    return {one.name: one.type for one in variables if one.name not in CLOCK}


def in_scope(source: str, offset: int) -> list[Symbol]:
    """Those that the text declares, the innermost first."""
    found = [one for one in declared(source, local=True) if one.scope is None or offset in one.scope]
    return sorted(found, key=lambda one: -one.scope.start if one.scope else 1)


def declared(source: str, *, local: bool = False) -> list[Symbol]:
    """The global names. With `local`, also parameters, local variables and members. Any text will do."""
    code, lines = Tokens.of(text.blank_comments(source)), source.split("\n")
    found = []
    for line in code.directives:
        if len(line) > 2 and code[line[1]] == "define":
            parameters = glsl_scan.macro_parameters(code.part(line.start + 3, line.stop))
            names = None if parameters is None else tuple(filter(is_name, parameters))
            found.append(Symbol(code[line[2]], "", names, _remark(lines, code.rows[line.start])))
    for index, kind, bracket in _declarators(code):
        if bracket is None or (local and code[index + 1] != "("):
            scope = None if bracket is None else _scope(code, index, bracket)
            remark = _remark(lines, code.rows[index], above=bracket is None)
            found.append(Symbol(code[index], kind, _parameters(code, index), remark, scope))
    return found


def _declarators(code: Tokens) -> Iterator[tuple[int, str, int | None]]:
    """The index of each declared name, its type, and the index of the bracket that it lies in."""
    skipped = {index for line in code.directives for index in line}
    brackets: list[int | None] = [None]
    declaring = [""]  # in each of the open brackets, the type of the declaration that is under way
    for index, word in enumerate(code):
        if index in skipped:
            continue
        if word in ("(", "[", "{"):
            declaring[-1] *= word != "{"
            brackets.append(index)
            declaring.append("")
        elif word in (")", "]", "}") and len(brackets) > 1:
            del brackets[-1], declaring[-1]
        elif word == ";":
            declaring[-1] = ""
        elif is_name(word) and not is_name(code[index + 1]):
            is_array = code[index - 1] == "]"
            before = code.opening(index - 1) - 1 if is_array else index - 1
            if is_name(code[before]) and code[before] not in _NO_TYPES and before not in skipped:
                declaring[-1] = code[before] + "[]" * is_array
            elif code[index - 1] != "," or not declaring[-1]:
                continue
            yield index, declaring[-1] + "[]" * (code[index + 1] == "["), brackets[-1]


def _scope(code: Tokens, index: int, bracket: int) -> range:
    """A parameter, or the counter of a loop, lasts through the block or the statement that follows."""
    end = code.closing(bracket)
    if code[bracket] == "(":
        following = code.outermost(range(end + 1, len(code)))
        end = next((i for i in following if code[i] in ("{", ";")), len(code))
        end = code.closing(end) if code[end] == "{" else end
    return range(code.columns[index], code.columns[end] + 1)


def _parameters(code: Tokens, index: int) -> tuple[str, ...] | None:
    if code[index + 1] != "(":
        return None
    spans = filter(None, code.split(code.inside(index + 1)))
    return tuple(" ".join(code.text(span.start, span.stop).split()) for span in spans)


def _remark(lines: list[str], row: int, *, above: bool = True) -> str:
    if remark := lines[row].partition("//")[2].strip():
        tooltip = re.search(r'"(.*)"', remark)
        return tooltip[1] if tooltip else remark
    first = row
    while above and first and re.match(r"\s*//(?![\w ]*:)", lines[first - 1]):
        first -= 1
    return " ".join(line.strip().removeprefix("//").strip() for line in lines[first:row])
