"""Which names in a formula stand for inputs and labelled steps, and the ports through which those are read.

A stage's own names come first, then inputs, then bands and the engine's names, and last the labels. So a
label never changes what a formula meant without it.
"""

import functools
import re
from collections.abc import Iterator, Mapping
from types import MappingProxyType

from ...errors import FloatscopeError
from ..chain import Visible
from ..stage import OWN_IMAGES, RESERVED
from ..tokens import is_name
from .scope import SHORTHANDS, Scope
from .syntax import Formula

_CONSTANTS = ("pi", "inf", "nan", "True", "False", "true", "false")


@functools.lru_cache(maxsize=64)
def variables(name: str, text: str) -> Mapping[str, tuple[int, ...]]:
    """The names in a formula that are neither called nor members, with the indices of their tokens."""
    formula, found = Formula.of(name, text), dict[str, tuple[int, ...]]()
    for index in _variable_tokens(formula):
        found[formula.tokens[index]] = (*found.get(formula.tokens[index], ()), index)
    return MappingProxyType(found)


def _variable_tokens(formula: Formula) -> Iterator[int]:
    try:
        yield from (term.index for term in formula.terms() if term.form == "name" and not term.numpy)
    except FloatscopeError:  # a macro may yet complete it
        code = formula.tokens
        yield from (
            i for i, word in enumerate(code) if is_name(word) and code[i - 1] != "." and code[i + 1] != "("
        )


def refers(word: str, formula: Formula, scope: Scope, visible: Visible) -> bool:
    """Whether it is an input or a label here. A band may still take the place of a label."""
    if word not in visible.inputs:
        return word in visible.labels and not (scope.offers(word) or word in _CONSTANTS)
    if word == scope.position:  # a pressure, unless the formula works with positions
        return not (formula.tokens.find(word, ".") or formula.tokens.names & scope.readers.keys())
    return word not in scope.own or (word in SHORTHANDS and word not in scope.stage.parameters)


def port(word: str, scope: Scope) -> str:
    """The name itself, so that messages have it, unless GLSL or the stage would take it amiss."""
    stage = scope.stage
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*", word):
        word = f"input_{word.encode().hex()}"
    taken = {*RESERVED, *OWN_IMAGES, *stage.image_types, *stage.parameters, "colour", "process"}
    while word in taken or scope.may_offer(f"{word}_at") or f"{word}_at" in scope.readers:
        word = f"{word}_input"
    return word


def code(word: str, scope: Scope, *, first_layer: bool) -> str:
    """A stage that watches for holes, as `expression` does, is shown those of every input."""
    read = f"{port(word, scope)}_at({scope.position}{', 0' * first_layer})"
    return f"watched({read})" if scope.result("watched") == "float" else read
