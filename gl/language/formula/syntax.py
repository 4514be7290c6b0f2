"""Parses a formula: a GLSL expression, or one with Python's `**`, `//`, `and`, `or`, `not` and `if`."""

import re
from dataclasses import dataclass
from typing import Literal

from ...errors import FloatscopeError
from ..text import Line
from ..tokens import ASSIGNMENTS, Tokens, is_name, is_number

MAX_TOKENS = 20_000
_MAX_DEPTH = 200

Form = Literal["number", "name", "group", "call", "member", "index", "prefix", "postfix", "infix", "choice"]

# From the loosest to the tightest. Where the languages differ it is GLSL's order, for stored formulas.
_LEVELS = (
    *(",", " ".join(ASSIGNMENTS), "? if", "|| or", "^^", "&& and", "not", "|", "^", "&", "== !="),
    *("< <= > >=", "<< >>", "+ -", "* / // %", "! ~", "**"),
)
_BINDING = {word: level for level, words in enumerate(_LEVELS) for word in words.split()}
_PREFIXES = ("+", "-", "!", "~", "++", "--")
_TRUTH_VECTORS = (
    "lessThan",
    "lessThanEqual",
    "greaterThan",
    "greaterThanEqual",
    "equal",
    "notEqual",
    "bvec2",
    "bvec3",
    "bvec4",
)
_MODULES = ("np", "numpy")


@dataclass(eq=False)
class Term:
    form: Form
    word: str  # the number, the name, the function or the operator
    operands: tuple["Term", ...]  # a choice has its condition first
    index: int  # of the token that an error points to
    numpy: bool = False  # its name has `np.` before it


@dataclass(frozen=True)
class Formula:
    name: str  # of the parameter
    text: str
    tokens: Tokens

    @classmethod
    def of(cls, name: str, text: str) -> "Formula":
        return cls(name, text, Tokens.of(text))

    def place(self, index: int | None = None) -> str:
        """For a message about the token at `index`, or about the whole."""
        column = 0 if index is None else self.tokens.columns[min(index, len(self.tokens))]
        start, stop = max(0, column - 40), column + 60
        shown = "…" * (start > 0) + self.text[start:stop] + "…" * (stop < len(self.text))
        return f"{self.name} '{shown}'" + ("" if index is None else f", column {column + 1}")

    def error(self, index: int | None, message: str) -> FloatscopeError:
        return FloatscopeError(f"{self.place(index)}: {message}")

    def terms(self) -> list[Term]:
        """Each after its operands, so that nothing else has to recurse. The last is the whole formula."""
        if len(self.tokens) > MAX_TOKENS:
            raise self.error(None, "It is too long.")
        reader = _Reader(self)
        reader.expression()
        if reader.index < len(self.tokens):
            raise reader.unexpected("an operator")
        return reader.terms

    def leading_terms(self) -> list[Term]:
        """The same for the expression with which the tokens begin."""
        reader = _Reader(self)
        reader.expression()
        return reader.terms


@dataclass(frozen=True)
class FormulaLine(Line):
    """A line that brings in a user's formulas, which are then the likely cause of a driver's error."""

    formulas: tuple[Formula, ...]
    built_in: str  # the stage's name, where its own text is above suspicion

    def error(self, message: object) -> FloatscopeError:
        quoted = re.findall(r"""[`'"](?:fs\d+\w*?_|fs_numpy_)?(\w+)""", str(message))
        places = (
            one.place(index) for word in quoted for one in self.formulas for index in one.tokens.uses(word)
        )
        place = next(places, " or ".join(one.place() for one in self.formulas[:3]))
        first = str(message).removesuffix("; candidates are:")
        return FloatscopeError(f"{self.built_in or f'{self.file}:{self.number}'}: {place}: {first}")


class _Reader:
    def __init__(self, formula: Formula) -> None:
        self.terms: list[Term] = []
        self.index = 0
        self._formula, self._code, self._depth = formula, formula.tokens, 0

    def unexpected(self, wanted: str) -> FloatscopeError:
        found = f"'{self._code[self.index]}'" if self._code[self.index] else "the end"
        return self._formula.error(self.index, f"Expected {wanted}, but found {found}.")

    def expression(self, least: int = 0) -> Term:
        """Up to the first operator that binds more loosely than `least`."""
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise self._formula.error(self.index, "It nests too deeply.")
        left = self._operand()
        while True:
            index, (word, width) = self.index, self._operator()
            level = _BINDING.get(word, -1)
            if level < least or word in ("not", "!", "~"):
                self._depth -= 1
                return left
            self.index += width
            if word in ("?", "if"):
                middle = self.expression()
                self._expect(":" if word == "?" else "else")
                first, second = (left, middle) if word == "?" else (middle, left)
                left = self._add("choice", "?", index, first, second, self.expression(_BINDING["="]))
            else:
                from_right = word == "**" or word in ASSIGNMENTS
                left = self._add("infix", word, index, left, self.expression(level + (not from_right)))

    def _operator(self) -> tuple[str, int]:
        """With the number of its tokens."""
        word, following = self._code[self.index], self.index + 1
        if word in ("*", "/") and self._code[following] == word and not self._code.gaps[following]:
            return word * 2, 2
        return ("+" if word in ("++", "--") else word), 1  # as in `v--1`

    def _operand(self) -> Term:
        code, index = self._code, self.index
        word = code[index]
        self.index += 1
        of_vector = code[index + 1] == "(" and code[index + 2] in _TRUTH_VECTORS  # GLSL's own function
        if word == "not" and self._begins_operand(self.index, "-", "+") and not of_vector:
            return self._add("prefix", word, index, self.expression(_BINDING["not"]))
        if word in _PREFIXES:
            return self._add("prefix", word, index, self.expression(_BINDING["!"]))
        if word == "(":
            term = self._add("group", word, index, self.expression())
            self._expect(")")
        elif is_number(word):
            term = self._add("number", word, index)
        elif is_name(word):
            term = self._named(index)
        else:
            self.index = index
            raise self.unexpected("a value")
        return self._with_suffixes(term)

    def _named(self, index: int) -> Term:
        code, word = self._code, self._code[index]
        if numpy := word in _MODULES and code[index + 1] == "." and is_name(code[index + 2]):
            word, self.index = code[index + 2], index + 3
        if code[self.index] == "[" and code[code.closing(self.index) + 1] == "(":  # an array's constructor
            self.index = code.closing(self.index) + 1
            word = code.text(index, self.index)
        called, arguments = code[self.index] == "(", list[Term]()
        if called:
            self.index += 1
            while code[self.index] != ")":
                if arguments:
                    self._expect(",", "',' or ')'")
                arguments.append(self.expression(_BINDING["="]))
            self.index += 1
        term = self._add("call" if called else "name", word, index, *arguments)
        term.numpy = numpy
        return term

    def _with_suffixes(self, term: Term) -> Term:
        code = self._code
        while True:
            index, word = self.index, code[self.index]
            if word == "." and is_name(code[index + 1]):
                self.index += 4 if code[index + 2] + code[index + 3] == "()" else 2
                term = self._add("member", "".join(code.words[index + 1 : self.index]), index + 1, term)
            elif word == "[":
                self.index += 1
                term = self._add("index", word, index, term, self.expression())
                self._expect("]")
            elif word in ("++", "--") and not self._begins_operand(index + 1):
                self.index += 1
                term = self._add("postfix", word, index, term)
            else:
                return term

    def _begins_operand(self, index: int, *more: str) -> bool:
        word = self._code[index]
        return is_name(word) or is_number(word) or word in ("(", *more)

    def _expect(self, word: str, wanted: str = "") -> None:
        if self._code[self.index] != word:
            raise self.unexpected(wanted or f"'{word}'")
        self.index += 1

    def _add(self, form: Form, word: str, index: int, *operands: Term) -> Term:
        self.terms.append(Term(form, word, operands, index))
        return self.terms[-1]
