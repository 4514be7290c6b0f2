"""What each term of a formula is in GLSL, and what is wanted of it where it stands.

That decides whether `/` between whole numbers drops the remainder, as in GLSL, or not, as in NumPy.
"""

import enum
from collections.abc import Container, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from ...errors import FloatscopeError
from ..tokens import Tokens
from .scope import LAYER_FACTS, Kind, Scope, kind_of
from .syntax import Formula, Term

ARITHMETIC = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "//": np.floor_divide,
    "%": np.remainder,
    "**": np.power,
}
ORDERINGS = ("<", "<=", ">", ">=")
COMPARISONS = (*ORDERINGS, "==", "!=")
LOGIC = {"&&": "&&", "and": "&&", "||": "||", "or": "||", "^^": "^^"}
BITWISE = ("&", "|", "^")
# The functions whose result has the type of their arguments, with GLSL's name for each.
GENERIC = {name: name for name in ("abs", "sign", "min", "max", "clamp")}
GENERIC |= {"absolute": "abs", "minimum": "min", "maximum": "max", "clip": "clamp"}
# NumPy's names for functions of GLSL or of the engine.
SPELLINGS = {f"arc{name}": f"a{name}" for name in ("sin", "cos", "sinh", "cosh", "tanh")}
SPELLINGS |= {
    "fabs": "abs",
    "rint": "roundEven",
    "deg2rad": "radians",
    "rad2deg": "degrees",
    "isfinite": "valid",
}
# Those of shaders/engine/formula.glsl.
SUPPLIED = (
    *("power", "fmod", "remainder", "floor_divide", "hypot", "arctan", "arctan2", "minimum", "maximum"),
    *("fmin", "fmax", "clip", "square", "cbrt", "log10", "log1p", "expm1"),
)
_REAL = (
    "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh radians degrees pow exp log exp2 log2 sqrt "
    "inversesqrt floor ceil trunc round roundEven fract mod mix step smoothstep fma normalize"
)
_TAKE_FLOATS = frozenset((*_REAL.split(), *SPELLINGS, *SUPPLIED))
_TESTS = ("valid", "missing", "present", "isnan", "isinf", "isfinite")
_COUNTS = frozenset(("image_size", "layer_count", "channels", "iterations"))
_MAX_USES, _MAX_STATEMENT, _MAX_MACROS = 100, 400, 50  # what is looked at of a stage's own code


class Want(enum.Enum):
    NUMBER = enum.auto()  # NumPy's arithmetic
    CAST = enum.auto()  # a number, from someone who writes as in GLSL: only constants divide as in NumPy
    UNSURE = enum.auto()  # perhaps an index, so it stays GLSL
    INDEX = enum.auto()  # GLSL would take no float here


@dataclass
class Meaning:
    kind: Kind = ""  # as it is written
    constant: float | None = None  # NumPy's value, where it is made of whole literals alone
    sources: frozenset[str] = field(default_factory=frozenset)  # the whole variables and calls that make it
    want: Want = Want.UNSURE


def whole_literal(word: str) -> float | None:
    """As in GLSL, a leading 0 is octal."""
    try:
        return float(int(word, 8 if word[0] == "0" and word.isdecimal() else 0))
    except (ValueError, OverflowError):
        return None


def real_literal(word: str) -> float | None:
    try:
        return float(word.rstrip("fF"))
    except ValueError:
        return None


def common(kinds: Iterable[Kind]) -> Kind:
    """Of arithmetic on these."""
    found = set(kinds)
    if "" in found or not found:
        return "float" if found == {"", "float"} else ""
    if found & {"vec", "ivec"}:
        return "vec" if found & {"vec", "float"} else "ivec"
    return "float" if "float" in found else "int"


def _folded(term: Term, values: list[float]) -> float | None:
    """In float64, if the term is arithmetic and all its operands have `values`."""
    if not (
        values and len(values) == len(term.operands) and (term.form == "group" or term.word in ARITHMETIC)
    ):
        return None
    left, right = [0.0, *values][-2:]  # a sign, or a bracket, works on zero and its operand
    with np.errstate(all="ignore"):
        return float(ARITHMETIC.get(term.word, np.add)(left, right))


class Meanings(dict[Term, Meaning]):
    """`floats` are the names that stand for bands and constants."""

    def __init__(
        self,
        terms: list[Term],
        scope: Scope,
        want: Want,
        floats: Container[Term] = (),
        macros: dict[str, Kind] | None = None,
    ) -> None:
        """`macros` has the kinds of those that have been looked into."""
        self._scope, self._macros = scope, {} if macros is None else macros
        for term in terms:
            self[term] = Meaning("float") if term in floats else self._meaning(term)
        self[terms[-1]].want = want
        for term in reversed(terms):
            for place, operand in enumerate(term.operands):
                self[operand].want = self._want(term, place)

    def is_own(self, call: Term) -> bool:
        """A function of the stage's own wins over one of NumPy's."""
        return not call.numpy and (self._scope.defines(call.word) or call.word in self._scope.readers)

    def is_generic(self, call: Term) -> bool:
        """Also where the stage has put a function of floats in the place of GLSL's, as `expression` has."""
        replaces = GENERIC.get(call.word) == call.word and self._scope.result(call.word) == "float"
        return call.word in GENERIC and (replaces or not self.is_own(call))

    def divides_truly(self, division: Term) -> bool:
        """Dividing a pixel's index or a stage's own int is commonly meant to drop the remainder, unless it is
        by a count, which gives a fraction."""
        dividend, divisor = (self[operand].sources for operand in division.operands)
        return self[division].want is Want.NUMBER and (dividend <= LAYER_FACTS or bool(divisor & _COUNTS))

    def beyond_float32(self) -> tuple[Term, float] | None:
        """The first constant that reaches the device and is too large or too small for it, and its value."""
        folded = {
            one for term, meaning in self.items() if meaning.constant is not None for one in term.operands
        }
        values: dict[Term, float] = {}
        for term, meaning in self.items():
            value = meaning.constant
            if term.form == "number" and meaning.kind == "float":
                value = real_literal(term.word)
            elif value is None:
                value = _folded(term, [values[one] for one in term.operands if one in values])
            if value is not None:
                values[term] = value
                if term not in folded and (0 < abs(value) < 2.0**-126 or 2.0**128 <= abs(value) < np.inf):
                    return term, value
        return None

    def _meaning(self, term: Term) -> Meaning:
        if term.form == "number":
            value = whole_literal(term.word)
            other = term.word.lower().endswith(("u", "lf")) or term.word.isdecimal()
            return Meaning("int" if value is not None else "" if other else "float", value)
        operands = [self[operand] for operand in term.operands]
        kind = self._kind(term, [operand.kind for operand in operands])
        values = [operand.constant for operand in operands if operand.constant is not None]
        if (constant := _folded(term, values)) is not None:
            return Meaning(kind, constant)
        if kind not in ("int", "ivec"):
            return Meaning(kind)
        opaque = term.form == "name" or (term.form == "call" and term.word not in (*GENERIC, "where"))
        sources = frozenset([term.word] if opaque else []).union(*(operand.sources for operand in operands))
        return Meaning(kind, None, sources)

    def _kind(self, term: Term, kinds: list[Kind]) -> Kind:
        word = term.word
        match term.form:
            case "name":
                return self._named(word)
            case "call":
                return self._result(term, kinds)
            case "choice":
                return kinds[1] if kinds[1] == kinds[2] else common(kinds[1:])
            case "member" | "index":
                scalars: dict[Kind, Kind] = {"ivec": "int", "vec": "float"}
                single = term.form == "index" or len(word) == 1
                return (
                    ""
                    if kinds[0] not in scalars or "(" in word
                    else scalars[kinds[0]]
                    if single
                    else kinds[0]
                )
        if word in (*COMPARISONS, *LOGIC, "!", "not") or (word in (*BITWISE, "~") and "bool" in kinds):
            return "bool"
        if word in (*ARITHMETIC, *BITWISE, "<<", ">>"):
            return common(kinds)
        return kinds[-1] if word == "," else kinds[0]

    def _named(self, name: str) -> Kind:
        body = self._scope.replacement(name)
        if body and name not in self._macros and len(self._macros) < _MAX_MACROS:
            self._macros[name] = ""  # while it is looked into, and if it is no expression
            with suppress(FloatscopeError):
                terms = Formula(name, "", body).terms()
                self._macros[name] = Meanings(terms, self._scope, Want.UNSURE, (), self._macros)[
                    terms[-1]
                ].kind
        return self._macros.get(name, self._scope.variable(name))

    def _result(self, call: Term, kinds: list[Kind]) -> Kind:
        name, scope = call.word, self._scope
        if self.is_generic(call):
            return common(kinds)
        if self.is_own(call):
            return scope.result(name) if scope.defines(name) else scope.readers[name]
        if name == "where":
            return common(kinds[1:])
        if name in _TESTS or name.startswith("logical_"):
            return "bool"
        if name in _TAKE_FLOATS:
            return common([*kinds, "float"])
        return "float" if name in ("length", "dot", "distance") else kind_of(name)

    def _want(self, term: Term, place: int) -> Want:
        own, word = self[term], term.word
        if term.form == "call":
            return self._argument(term, place)
        if term.form in ("member", "index") or word in (*BITWISE, "~", "<<", ">>"):
            return Want.INDEX
        if word in COMPARISONS:
            kind = common(self[operand].kind for operand in term.operands)
            return {"float": Want.NUMBER, "int": Want.CAST}.get(kind, Want.UNSURE)
        if term.form == "infix" and word not in ARITHMETIC:
            return Want.UNSURE
        if own.kind == "int" and own.want is Want.NUMBER and own.constant is None:
            keeps = word == "%" or (word == "/" and not self.divides_truly(term))
            return Want.CAST if keeps else Want.NUMBER
        return self._passed_on(own)

    def _passed_on(self, own: Meaning) -> Want:
        wants = {"int": own.want, "ivec": Want.INDEX, "float": Want.NUMBER, "vec": Want.NUMBER}
        return wants.get(own.kind, Want.INDEX if own.want is Want.INDEX else Want.UNSURE)

    def _argument(self, call: Term, place: int) -> Want:
        name, own = call.word, self[call]
        if self.is_generic(call) or (name == "where" and not self.is_own(call)):
            return self._passed_on(own)
        if self._scope.defines(name) and self.is_own(call):
            wants = {"float": Want.NUMBER, "vec": Want.NUMBER, "int": Want.INDEX, "ivec": Want.INDEX}
            return wants.get(self._scope.parameter(name, place), Want.UNSURE)
        if name in _TAKE_FLOATS:
            return Want.NUMBER
        if kind_of(name) in ("float", "vec"):
            return Want.CAST
        if name == "int" and own.want is Want.NUMBER and self[call.operands[place]].constant is not None:
            return Want.NUMBER
        return Want.INDEX if kind_of(name) or self.is_own(call) or name == "uint" else Want.UNSURE


def wanted(scope: Scope) -> dict[str, Want]:
    """What the stage wants of each formula that is a whole number, wherever it uses it."""
    names, wants = scope.stage.names, {name: list[Want]() for name in scope.formulas}
    bodies = [(one.body, kind_of(one.returns)) for overloads in names.functions.values() for one in overloads]
    bodies += [(body, "") for name in scope.expanders - scope.formulas for body in names.macros[name]]
    uses = (
        (name, body, index, returns)
        for body, returns in bodies
        for name in sorted(scope.formulas & body.names)
        for index in body.uses(name)
    )
    for name, body, index, returns in islice(uses, _MAX_USES):
        wants[name].append(_wanted_at(body, index, returns, scope))
    for name, found in wants.items():
        if len(scope.stage.tokens.uses(name)) > len(found) + len(names.macros.get(name, ())):
            found.append(Want.UNSURE)  # some were not looked at, such as those outside functions
    return {name: found[0] if len(set(found)) == 1 else Want.UNSURE for name, found in wants.items()}


def _wanted_at(body: Tokens, index: int, returns: str, scope: Scope) -> Want:
    if (body[index - 2], body[index - 1], body[index + 1]) == ("float", "(", ")"):
        return Want.NUMBER
    start = index
    while start > max(0, index - _MAX_STATEMENT) and body[start - 1] not in (";", "{", "}", "=", "return"):
        start -= 1
    taker = {"return": returns, "=": scope.variable(body[start - 2])}.get(body[start - 1], "")
    want = {"float": Want.NUMBER, "int": Want.INDEX}.get(taker, Want.UNSURE)
    with suppress(FloatscopeError):
        terms = Formula("", "", body.part(start, index + _MAX_STATEMENT)).leading_terms()
        meanings = Meanings(terms, scope, want, (), {body[index]: "int"})
        for term in terms:
            if term.form == "name" and term.index == index - start and meanings[term].want is not Want.CAST:
                return meanings[term].want
    return Want.UNSURE
