"""Works out how many components the argument of a `debug` call has. A plan cannot ask the compiler.

A wrong answer cannot give a wrong picture: the recording takes only values of that width, so it would not
compile.
"""

import re
from collections.abc import Mapping

from ..errors import FloatscopeError
from . import reads, symbols
from .debugging import DebugCall
from .formula.syntax import Formula, Term
from .stage import Stage

_TRUTHS = ("<", "<=", ">", ">=", "==", "!=", "&&", "||", "^^")
_MAX_DEPTH = 8  # of macros


def width_of(stage: Stage, call: DebugCall) -> int:
    return _width(_Types(stage, call.offset).of(call.argument, {}, 0))


def _width(kind: str) -> int:
    return int(kind[-1]) if re.fullmatch(r"[iub]?vec[234]", kind) else 1


def _widest(kinds: list[str]) -> str:
    """A vector before a matrix, and that before a number."""
    return max(kinds, key=lambda kind: (_width(kind), kind not in ("float", "int", "")), default="")


class _Types:
    """Only the widths in them are sure: an ivec2 may come out as a vec2."""

    def __init__(self, stage: Stage, offset: int) -> None:
        self._macros = stage.names.macros
        known = [*symbols.in_scope(stage.text, offset), *symbols.of_engine(), *symbols.of_glsl()]
        self._known = [one for one in known if one.name not in self._macros or not one.type]
        self._members = {one.name: one.type for one in symbols.declared(stage.text, local=True)}
        self._structs, self._alias = stage.names.structs, stage.names.type
        readers = reads.readers((*stage.declared_ports, *(one.name for one in stage.passes[:-1])))
        self._readers = {name: stage.image_types[one] for name, one in readers.items() if name != "colour_at"}
        self._readers |= {f"{one.name}_at": one.glsl_type for one in stage.derived if one.table}

    def of(self, expression: str, arguments: Mapping[str, str], depth: int) -> str:
        """`arguments` are the types of a macro's."""
        try:
            terms = Formula.of("", expression).terms()
        except FloatscopeError:
            return ""
        kinds: dict[Term, str] = {}
        for term in terms:
            given = [kinds[one] for one in term.operands]
            named = term.form == "name" and term.word in arguments
            kinds[term] = arguments[term.word] if named else self._alias(self._term(term, given, depth))
        return kinds[terms[-1]]

    def _term(self, term: Term, given: list[str], depth: int) -> str:
        match term.form:
            case "name" | "call":
                return self._named(term.word, given if term.form == "call" else None, depth)
            case "member" if _width(given[0]) > 1:
                return f"vec{len(term.word)}" if len(term.word) > 1 else "float"
            case "member":
                return self._members.get(term.word, "")
            case "index" if given[0].endswith("[]"):
                return given[0].removesuffix("[]")
            case "index":
                return f"vec{given[0][-1]}" if given[0].startswith("mat") else "float"
            case "infix" if term.word in _TRUTHS:
                return "bool"
        return _widest(given[1:] if term.form == "choice" else given)

    def _named(self, name: str, given: list[str] | None, depth: int) -> str:
        """`given` are the types of a call's arguments."""
        kind = self._alias(name)
        if given is not None and (kind in self._structs or re.fullmatch(r"[iub]?vec\d|mat\d(x\d)?", kind)):
            return kind
        found = [
            one for one in self._known if one.name == name and (one.parameters is None) == (given is None)
        ]
        if not found:
            return self._readers.get(name, "")
        # Of several overloads, the one whose parameters are as wide as the arguments.
        widths = [*map(_width, given or ())]
        one = next((one for one in found if _widths(one.parameters or ()) == widths), found[0])
        if not one.type and depth < _MAX_DEPTH and name in self._macros:
            macro = self._macros[name][0]
            body = macro.text(0 if given is None else macro.closing(0) + 1, len(macro))
            return self.of(body, dict(zip(one.parameters or (), given or (), strict=False)), depth + 1)
        return _widest(given or []) if one.type in ("T", "mat") else one.type


def _widths(parameters: tuple[str, ...]) -> list[int]:
    return [max(map(_width, one.split())) for one in parameters]
