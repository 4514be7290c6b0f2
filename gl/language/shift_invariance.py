"""Finds out whether a pass is the same everywhere, so that its reads can be compiled as offsets."""

import re
from collections.abc import Container

from . import glsl_scan

_LOOSER = re.compile(r"[<>=!&|^?:]")  # operators that bind more loosely than + and -


def only_reads_around(
    function: str,
    names: glsl_scan.Globals,
    readers: Container[str],
    index: int = 0,
    callers: tuple[str, ...] = (),
) -> bool:
    """Whether all that it reads lies at that argument plus something, and it has no other use for that.

    It errs towards no.
    """
    overloads = names.functions.get(function, [])
    if len(overloads) != 1 or function in callers:
        return False
    arguments, body = glsl_scan.split(overloads[0].arguments), overloads[0].body
    declared = re.fullmatch(r"(?:const\s+)?(?:in\s+)?ivec2\s+(\w+)", "".join(arguments[index : index + 1]))
    if not declared:
        return False
    position, shifts = declared[1], 0
    for callee in glsl_scan.names_in(body):
        if callee not in readers and not _reads(callee, names, readers):
            continue
        calls = list(glsl_scan.calls(body, callee))
        if len(calls) != _count(callee, body):
            return False
        for call in calls:
            places = [place for place, argument in enumerate(call) if _is_shifted(argument, position)]
            if len(places) != 1 or not (
                places == [0]
                if callee in readers
                else only_reads_around(callee, names, readers, places[0], (*callers, function))
            ):
                return False
        shifts += len(calls)
    # A macro can bring in any text: the position's name, or an operator that takes the sum apart.
    macros = {name: text for name, text in names.reach(function).items() if name in names.macros}
    plain = all(_is_harmless(text, position) for text in macros.values())
    return shifts == _count(position, body) and plain


def _is_harmless(macro: str, position: str) -> bool:
    return "##" not in macro and not _count(position, macro) and ("{" in macro or _is_additive(macro))


def _reads(function: str, names: glsl_scan.Globals, readers: Container[str]) -> bool:
    return any(
        name in readers for text in names.reach(function).values() for name in glsl_scan.names_in(text)
    )


def _count(name: str, code: str) -> int:
    return len(re.findall(rf"\b{name}\b", code))


def _is_shifted(expression: str, position: str) -> bool:
    match = re.fullmatch(rf"{position}\s*((?:[-+](?![-+=]).*)?)", expression, re.DOTALL)
    return match is not None and _is_additive(match[1])


def _is_additive(text: str) -> bool:
    rest, count = text, 1
    while count:
        rest, count = re.subn(r"\([^()]*\)|\[[^\[\]]*\]", "", rest)
    return not _LOOSER.search(rest)
