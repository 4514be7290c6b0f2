"""Which terms of a formula may meet a hole, and so must not leave it to the driver's arithmetic."""

from collections.abc import Container

from .meaning import Meanings
from .scope import Scope
from .syntax import Term

_NUMBERS = ("pi", "PI", "e", "inf")


class Holes:
    """`bands` are the names that stand for a band, an input or a step."""

    def __init__(self, terms: list[Term], meanings: Meanings, scope: Scope, bands: Container[str]) -> None:
        self._scalar: set[Term] = set()  # for certain: beside a float, a term of unknown type passes for one
        self._varying: set[Term] = set()  # the rest may have to stay constant expressions
        for term in terms:
            says_type = term.form in ("member", "index") or (term.form == "call" and meanings.is_own(term))
            of_scalars = says_type or term.word == "float" or self._scalar.issuperset(term.operands)
            if of_scalars and meanings[term].kind in ("int", "float", "bool"):
                self._scalar.add(term)
            named = term.form == "name" and (term.word in bands or not _is_fixed(term.word, scope))
            reads = term.form == "call" and meanings.is_own(term)
            if named or reads or not self._varying.isdisjoint(term.operands):
                self._varying.add(term)

    def may_meet(self, term: Term) -> bool:
        """Never where an operand may be a vector."""
        return term in self._varying and self._scalar.issuperset(term.operands)


def _is_fixed(name: str, scope: Scope) -> bool:
    body = scope.replacement(name)
    constant = (
        name in _NUMBERS or name in scope.stage.names.variables or (body is not None and not body.names)
    )
    return constant or name in scope.stage.parameters
