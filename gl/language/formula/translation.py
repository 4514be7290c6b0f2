"""Writes a formula as GLSL. What was right as GLSL already is computed as it always was."""

import math
from collections.abc import Collection, Mapping
from typing import NamedTuple

from ...errors import unknown
from ..chain import Visible, listing
from .holes import Holes
from .meaning import (
    ARITHMETIC,
    BITWISE,
    COMPARISONS,
    GENERIC,
    LOGIC,
    ORDERINGS,
    SPELLINGS,
    SUPPLIED,
    Meanings,
    Want,
    common,
    real_literal,
)
from .scope import Kind, Scope
from .syntax import Formula, Term

PREFIX = "fs_numpy_"  # of the names in shaders/engine/formula.glsl
_MAX_CHARACTERS = 2**18  # a chain of comparisons repeats its middle, so nested ones double
_CONSTANTS = {"pi": math.pi, "PI": math.pi, "e": math.e, "inf": math.inf, "nan": math.nan}
_TRUTHS = {"True": "true", "False": "false"}
_LOGICAL = {"logical_and": "&&", "logical_or": "||", "logical_xor": "^^"}
_AS_NUMPY = {"mod": "remainder", "round": "roundEven", "isnan": "missing"}  # where GLSL's own differ
_OPERATORS = {"+": "plus", "-": "fs_minus", "*": "times", "/": "quotient"}  # that keep holes on any driver
# GLSL's functions that give NaN for NaN under IEEE 754. Its min, max, clamp, step and sign need not.
_LOSE_HOLES = (
    *("abs", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
    *("radians", "degrees", "pow", "exp", "log", "exp2", "log2", "sqrt", "inversesqrt", "floor", "ceil"),
    *("trunc", "round", "roundEven", "fract", "mod", "fma"),
)
_ARGUMENTS = {"where": 3, "logical_not": 1, **dict.fromkeys(_LOGICAL, 2)}


class _Value(NamedTuple):
    code: str
    kind: Kind

    def cast(self, kind: Kind) -> "_Value":
        return self if self.kind == kind else _Value(f"{kind}({self.code})", kind)


class Translation:
    """`bands` has the code for each name that stands for a band, an input or a step. Raises FloatscopeError.

    `known` are the names of all the bands. Without it they are not known yet, so any name passes.
    """

    def __init__(
        self,
        formula: Formula,
        terms: list[Term],
        scope: Scope,
        want: Want,
        bands: Mapping[str, str],
        known: Collection[str] | None,
        visible: Visible,
    ) -> None:
        self.notices: list[str] = []
        self._formula, self._scope, self._known, self._visible = formula, scope, known, visible
        self._floats = {}
        for term in (term for term in terms if term.form == "name"):
            if term.word in bands and not term.numpy:
                self._floats[term] = bands[term.word]
            elif term.word in _CONSTANTS and (
                term.numpy or not (term.word == "e" or scope.offers(term.word))
            ):
                self._floats[term] = _number(_CONSTANTS[term.word]).code
        self._meanings = Meanings(terms, scope, want, self._floats)
        self._holes = Holes(terms, self._meanings, scope, bands)
        self._values: dict[Term, _Value] = {}
        self._right: dict[Term, _Value] = {}  # the last operand of each comparison
        for term in terms:
            self._values[term] = self._value(term, [self._values.pop(one) for one in term.operands])
            if len(self._values[term].code) > _MAX_CHARACTERS:
                raise formula.error(None, "It is too long.")
        self.code = self._values[terms[-1]].code
        if beyond := self._meanings.beyond_float32():
            term, value = beyond
            self.notices.append(
                f"{formula.place(term.index)}: float32 cannot hold {value:.3g}, so it may count as "
                f"{'0' if abs(value) < 1 else 'infinite'}. Combine the constants, or use other units."
            )

    def _value(self, term: Term, operands: list[_Value]) -> _Value:
        meaning, word = self._meanings[term], term.word
        if meaning.constant is not None:
            overflows = abs(meaning.constant) >= 2**31 and (word == "*" or word.isdecimal())
            if meaning.want in (Want.NUMBER, Want.CAST) or word in ("**", "//"):
                return _number(meaning.constant)
            if meaning.want is Want.UNSURE and overflows:
                return _number(meaning.constant)
        codes = [operand.code for operand in operands]
        match term.form:
            case "number":
                if (real_literal(word) or 0) >= 2.0**128 and meaning.kind == "float":  # NVIDIA refuses it
                    return _number(math.inf)
                return _Value(word.replace("_", ""), meaning.kind)
            case "name":
                return self._name(term)
            case "call":
                return self._call(term, operands)
            case "group":
                return _Value(f"({codes[0]})", operands[0].kind)
            case "member":
                return _Value(f"{codes[0]}.{word}", meaning.kind)
            case "index":
                return _Value(f"{codes[0]}[{codes[1]}]", meaning.kind)
            case "postfix":
                return _Value(codes[0] + word, meaning.kind)
            case "choice":
                return self._choice(term, *operands)
            case "prefix":
                return self._prefix(term, operands[0])
        return self._infix(term, *operands)

    def _name(self, term: Term) -> _Value:
        name, scope = term.word, self._scope
        if term in self._floats:
            return _Value(self._floats[term], "float")
        if name in _TRUTHS and not scope.offers(name):
            return _Value(_TRUTHS[name], "bool")
        if term.numpy:
            return self._qualified(term)
        if self._known is not None and name in self._visible.later and not scope.offers(name):
            raise self._formula.error(term.index, f"'{name}' must come before this step.")
        if self._known is not None and not scope.may_offer(name):
            raise self._formula.error(term.index, self._unknown(name, list(self._known)))
        return _Value(name, self._meanings[term].kind)

    def _unknown(self, name: str, bands: list[str]) -> str:
        taps = [*self._visible.inputs, *self._visible.labels]
        parts = [unknown("name", name, [*bands, *taps, *self._scope.suggestions(), "pi"]).split(" Choose")[0]]
        parts += [f"The bands are {', '.join(bands[:20])}."] if bands else []
        parts += [listing(taps)] if taps else []
        if taps and "Did you mean" not in parts[0]:
            parts.append(f"For a further file, give -i {name}=FILE.")
        return " ".join(parts)

    def _qualified(self, term: Term) -> _Value:
        """A stage may have a vector of its own that is called `np`."""
        module = self._formula.tokens[term.index]
        if not self._scope.offers(module):
            raise self._formula.error(term.index, unknown("constant", term.word, _CONSTANTS))
        return _Value(f"{module}.{term.word}", "")

    def _call(self, term: Term, operands: list[_Value]) -> _Value:
        name, kind, own = term.word, self._meanings[term].kind, self._meanings.is_own(term)
        if name in _ARGUMENTS and not own:
            if len(operands) != _ARGUMENTS[name]:
                count = _ARGUMENTS[name]
                raise self._formula.error(term.index, f"{name} takes {count} argument{'s' * (count > 1)}.")
            if name == "where":
                return self._choice(term, *operands)
            truths = [_truth(operand) for operand in operands]
            return _Value(
                f"({f' {_LOGICAL[name]} '.join(truths)})" if name in _LOGICAL else f"!{truths[0]}", "bool"
            )
        if self._meanings.is_generic(term):
            operands = [self._numeric(term, operand) for operand in operands]
            kind = common(operand.kind for operand in operands)
            name = name if kind == "float" and name in SUPPLIED else GENERIC[name]
            if self._scope.result(name) == "float" and kind == "int":
                real = _Value(f"{name}({', '.join(operand.code for operand in operands)})", "float")
                return real.cast("int") if self._meanings[term].want is Want.INDEX else real
        if not own:
            name = _AS_NUMPY.get(name, name) if term.numpy else name
            name = PREFIX + name if name in SUPPLIED else SPELLINGS.get(name, name)
            if self._holes.may_meet(term):
                name = "missing" if name == "isnan" else name
                if name in _LOSE_HOLES and kind == "float":
                    return _Value(_kept(f"{name}({', '.join(map(_noted, operands))})", operands), kind)
        return _Value(f"{name}({', '.join(operand.code for operand in operands)})", kind)

    def _choice(self, term: Term, condition: _Value, first: _Value, second: _Value) -> _Value:
        if first.kind != second.kind:
            first, second = self._numeric(term, first), self._numeric(term, second)
        kind = first.kind if first.kind == second.kind else common((first.kind, second.kind))
        return _Value(f"({_truth(condition)} ? {first.code} : {second.code})", kind)

    def _prefix(self, term: Term, operand: _Value) -> _Value:
        if term.word in ("not", "!") or (term.word == "~" and operand.kind == "bool"):
            return _Value(f"!{_truth(operand)}", "bool")
        operand = self._numeric(term, operand)
        if term.word == "-" and operand.kind == "float" and self._holes.may_meet(term):
            return _Value(_kept(f"- {_noted(operand)}", [operand]), "float")
        return _Value(f"{term.word} {operand.code}", operand.kind)

    def _infix(self, term: Term, left: _Value, right: _Value) -> _Value:
        word, kinds = term.word, {left.kind, right.kind}
        if word in ARITHMETIC:
            return self._arithmetic(term, self._numeric(term, left), self._numeric(term, right))
        if word in LOGIC or (word in BITWISE and "bool" in kinds):
            return _Value(f"({_truth(left)} {LOGIC.get(word, word * 2)} {_truth(right)})", "bool")
        if word == "^" and "float" in kinds:
            raise self._formula.error(term.index, "Write a power with **.")
        if word not in COMPARISONS:
            return _Value(f"{left.code} {word} {right.code}", self._meanings[term].kind)
        before, self._right[term] = term.operands[0], right
        if before in self._right and (word in ORDERINGS or right.kind in ("int", "float")):  # as in 0 < v < 5
            return _Value(f"({left.code} && {self._compared(term, self._right.pop(before), right)})", "bool")
        if kinds != {"bool"} and "" not in kinds:
            left, right = self._numeric(term, left), self._numeric(term, right)
        return _Value(self._compared(term, left, right), "bool")

    def _compared(self, term: Term, left: _Value, right: _Value) -> str:
        """With a hole only != is true."""
        if "float" not in (left.kind, right.kind) or not self._holes.may_meet(term):
            return f"{left.code} {term.word} {right.code}"
        sign, word = ("!", "==") if term.word == "!=" else ("", term.word)
        return sign + _kept(f"{_noted(left)} {word} {_noted(right)}", [left, right])

    def _arithmetic(self, term: Term, left: _Value, right: _Value) -> _Value:
        word, want, kind = term.word, self._meanings[term].want, common((left.kind, right.kind))
        pair, whole = f"({left.code}, {right.code})", "whole_" * (kind == "int")
        if word == "**":
            power = f"{PREFIX}power{pair}"
            return (
                _Value(f"int(round({power}))", "int")
                if whole and want is Want.INDEX
                else _Value(power, "float")
            )
        if word == "//":
            return _Value(f"{PREFIX}{whole}floor_divide{pair}", kind)
        if word == "%" and (kind == "float" or (whole and not self._may_be_constant(term))):
            return _Value(f"{PREFIX}{whole}remainder{pair}", kind)
        if whole and word == "/" and self._divides_truly(term):
            left, kind = left.cast("float"), "float"
        literal = any(self._meanings[operand].constant is not None for operand in term.operands)
        if whole and word == "*" and literal and want is Want.NUMBER:  # which could overflow
            left, kind = left.cast("float"), "float"
        if kind == "float" and self._holes.may_meet(term):
            return _Value(f"{PREFIX}{_OPERATORS[word]}({left.code}, {right.code})", kind)
        return _Value(f"{left.code} {word} {right.code}", kind)

    def _may_be_constant(self, term: Term) -> bool:
        """Whether the stage may need it as a constant expression, in which no function can be called."""
        meaning, names = self._meanings[term], self._scope.stage.names
        fixed = all(name in names.variables or name in names.macros for name in meaning.sources)
        return fixed and meaning.want in (Want.INDEX, Want.UNSURE)

    def _divides_truly(self, term: Term) -> bool:
        """For whole numbers. It says so where the other reading may have been meant."""
        meaning, truly = self._meanings[term], self._meanings.divides_truly(term)
        plain = not self._meanings[term.operands[0]].sources if truly else meaning.want is Want.INDEX
        if not plain and not (meaning.constant is not None and meaning.constant.is_integer()):
            how = "keeps the fraction, as in NumPy" if truly else "drops the remainder, as in GLSL"
            self.notices.append(
                f"{self._formula.place(term.index)}: This division of whole numbers {how}. "
                "Write // to drop the remainder, or float(…) around one side to keep it."
            )
        return truly

    def _numeric(self, term: Term, operand: _Value) -> _Value:
        """A truth counts as 0 or 1."""
        index = self._meanings[term].want is Want.INDEX and self._meanings[term].kind == "int"
        return operand.cast("int" if index else "float") if operand.kind == "bool" else operand


def _noted(operand: _Value) -> str:
    return f"{PREFIX}noted({operand.code})" if operand.kind == "float" else operand.code


def _kept(code: str, operands: list[_Value]) -> str:
    """As engine/formula.glsl describes."""
    return f"{PREFIX}kept({code}, {sum(operand.kind == 'float' for operand in operands)})"


def _truth(value: _Value) -> str:
    return f"bool({value.code})" if value.kind in ("int", "float") else f"({value.code})"


def _number(value: float) -> _Value:
    if value.is_integer() and abs(value) < 2**31:
        return _Value(f"({value:.0f})" if value < 0 else f"{abs(value):.0f}", "int")
    if not abs(value) < 2.0**128:
        bits = 0x7FC00000 if math.isnan(value) else 0x7F800000 if value > 0 else 0xFF800000
        return _Value(f"uintBitsToFloat({bits:#x}u)", "float")
    return _Value(f"({value!r})", "float")
