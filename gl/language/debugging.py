"""`debug(value)`, which shows a value as the picture.

A stage is parsed without these calls, so they cost nothing and change nothing. To show one, insides.py makes
another stage, in which that call stays.
"""

from collections.abc import Iterator
from typing import NamedTuple

from . import glsl_scan
from .tokens import Tokens

DEBUG = "debug"


class DebugCall(NamedTuple):
    argument: str
    offset: int  # of the word `debug` in the stage's flattened text


def stripped(code: Tokens) -> tuple[Tokens, tuple[DebugCall, ...]]:
    """The code without the calls, and those. Within an expression the argument stays."""
    indices = list(_calls(code))
    if not indices:
        return code, ()
    heads = {i for loop in code.find("for", "(") for i in code.inside(loop + 1)}
    edits, calls, done = [], [], 0
    for index in indices:
        end = code.closing(index + 1)
        calls.append(DebugCall(" ".join(code.text(index + 2, end).split()), code.columns[index]))
        alone = code[index - 1] in (";", "{", "}", ")", "else") or _follows_directive(code, index)
        if index >= done:
            done = end + 1 if alone and code[end + 1] == ";" and index not in heads else index + 1
            edits.append((index, done, ""))
    return Tokens.of(code.edited(edits)), tuple(calls)


def _follows_directive(code: Tokens, index: int) -> bool:
    return any(line.stop == index for line in code.directives)


def _calls(code: Tokens) -> Iterator[int]:
    """None where the stage has a `debug` of its own to call."""
    indices = [index for index in code.uses(DEBUG) if code[index + 1] == "("]
    names = glsl_scan.scan(code) if indices else glsl_scan.Globals()
    if DEBUG in {*names.functions, *names.macros, *names.structs}:
        return
    for index in indices:
        line = next((line for line in code.directives if index in line), None)
        parameters = line and glsl_scan.macro_parameters(code.part(line.start + 3, line.stop))
        if DEBUG not in (parameters or ()) and code.closing(index + 1) < len(code):
            yield index
