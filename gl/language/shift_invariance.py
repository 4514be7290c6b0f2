"""Finds out whether a pass is the same everywhere, so that its reads can be compiled as offsets."""

import graphlib
from collections.abc import Collection

from .glsl_scan import Globals
from .tokens import Tokens

_LOOSER = frozenset("<>=!&|^?:")  # in the operators that bind more loosely than + and -


def only_reads_around(function: str, names: Globals, readers: Collection[str]) -> bool:
    """Whether all that it reads lies at its argument plus something, and it has no other use for that.

    It errs towards no.
    """
    reached = names.reach(function)
    reading = {*readers, *names.reaching(readers, reached)}
    handed: dict[tuple[str, int], set[tuple[str, int]]] = {}  # a function's argument, and where it goes next
    waiting, positions = [(function, 0)], set()
    while waiting:
        name, index = argument = waiting.pop()
        if argument in handed:
            continue
        overloads = names.functions.get(name, [])
        if len(overloads) != 1 or not (position := overloads[0].position(index)):
            return False
        onward = _handed_on(position, overloads[0].body, reading)
        if onward is None or any(place for callee, place in onward if callee in readers):
            return False
        handed[argument] = {(callee, place) for callee, place in onward if callee not in readers}
        waiting += handed[argument]
        positions.add(position)
    try:
        graphlib.TopologicalSorter(handed).prepare()
    except graphlib.CycleError:
        return False
    return all(_is_harmless(macro, positions) for name in reached for macro in names.macros.get(name, ()))


def _handed_on(position: str, body: Tokens, reading: set[str]) -> list[tuple[str, int]] | None:
    """The functions that get the shifted position, and as which argument. None where one of `reading` does
    not get it, or it has any other use."""
    found = []
    for callee in body.names & reading:
        calls = list(body.calls(callee))
        if len(calls) != len(body.find(callee)):
            return None
        for call in calls:
            places = [place for place, argument in enumerate(call) if _is_shifted(body, argument, position)]
            if len(places) != 1:
                return None
            found.append((callee, places[0]))
    return found if len(found) == len(body.find(position)) else None


def _is_harmless(macro: Tokens, positions: set[str]) -> bool:
    """A macro can bring in any text: the position's name, or an operator that takes the sum apart."""
    words = set(macro)
    plain = "##" not in words and words.isdisjoint(positions)
    return plain and ("{" in words or _is_additive(macro, range(len(macro))))


def _is_shifted(code: Tokens, span: range, position: str) -> bool:
    if not span or code[span.start] != position:
        return False
    return len(span) == 1 or (code[span[1]] in ("+", "-") and _is_additive(code, span))


def _is_additive(code: Tokens, span: range) -> bool:
    return all(
        _LOOSER.isdisjoint(code[index]) and (code[index] not in "([{" or code.closing(index) < span.stop)
        for index in code.outermost(span)
    )
