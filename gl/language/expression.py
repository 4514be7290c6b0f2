"""The formulas in a stage file's annotations: halos, derived values and tables.

They are a small part of Python's syntax, computed in float64 by closures built from the parsed tree.
Stage files travel inside recipes, so nothing reaches `eval`, and the work of one formula is bounded.
"""

import ast
import math
import operator
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..errors import FloatscopeError, unknown

MAX_ITEMS = 200_000
_BUDGET = "items left"  # kept in the scope, under a name that no formula can spell

_Scope = dict[str, Any]
_Term = Callable[[_Scope], Any]


def _number(value: Any) -> Any:
    if not isinstance(value, int | float):
        raise TypeError("a list cannot be multiplied")
    return float(value) if abs(value) > 2**53 else value


def _add(a: Any, b: Any) -> Any:
    if isinstance(a, list) and len(a) + len(b) > MAX_ITEMS:
        raise ValueError(f"more than {MAX_ITEMS:,} items")
    return a + b


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{
        name: getattr(math, name)
        for name in ("ceil", "floor", "sqrt", "exp", "log", "log2", "log10", "hypot")
    },
    **{name: getattr(math, name) for name in ("sin", "cos", "tan", "atan2", "radians")},
    **{function.__name__: function for function in (abs, min, max, int, float, len, range)},
    "round": lambda value: round(value),
    "sum": math.fsum,
    "unique": lambda items: list(dict.fromkeys(items)),
}
_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: _add,
    ast.Sub: operator.sub,
    ast.Mult: lambda a, b: _number(a) * _number(b),
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Not: operator.not_,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


@dataclass(frozen=True)
class Expression:
    text: str
    names: frozenset[str]  # the variables that it reads
    _term: _Term = field(compare=False, repr=False)

    @classmethod
    def parse(cls, text: str, known: Collection[str]) -> "Expression":
        """`known` lists the variables that the formula may read."""
        read: set[str] = set()
        try:
            term = _build(ast.parse(text.strip(), mode="eval").body, known, frozenset(), read)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise FloatscopeError(f"'{text.strip()}' is not a formula.") from None
        return cls(text.strip(), frozenset(read), term)

    def __call__(self, variables: Mapping[str, Any]) -> Any:
        try:
            return self._term({**variables, _BUDGET: [MAX_ITEMS]})
        except (ArithmeticError, ValueError, TypeError, LookupError) as error:
            raise FloatscopeError(f"'{self.text}' cannot be computed: {error}.") from None


def _build(node: ast.expr, known: frozenset[str], local: frozenset[str], read: set[str]) -> _Term:
    def build(child: ast.expr) -> _Term:
        return _build(child, known, local, read)

    match node:
        case ast.Constant(value=int() | float() as value):
            return lambda _: value
        case ast.Name(id="pi"):
            return lambda _: math.pi
        case ast.Name(id=name):
            if name not in local:
                if name not in known:
                    raise FloatscopeError(unknown("name", name, sorted(known)))
                read.add(name)
            return operator.itemgetter(name)
        case ast.BinOp(left=a, op=op, right=b) | ast.Compare(left=a, ops=[op], comparators=[b]) if (
            type(op) in _OPERATORS
        ):
            binary, left, right = _OPERATORS[type(op)], build(a), build(b)
            return lambda scope: binary(left(scope), right(scope))
        case ast.UnaryOp(op=sign, operand=a) if type(sign) in _OPERATORS:
            unary, operand = _OPERATORS[type(sign)], build(a)
            return lambda scope: unary(operand(scope))
        case ast.BoolOp(op=joint, values=values):
            join, parts = all if isinstance(joint, ast.And) else any, [build(part) for part in values]
            return lambda scope: join(part(scope) for part in parts)
        case ast.IfExp(test=a, body=b, orelse=c):
            test, body, otherwise = build(a), build(b), build(c)
            return lambda scope: body(scope) if test(scope) else otherwise(scope)
        case ast.Tuple(elts=elements) | ast.List(elts=elements):
            collect, items = (
                tuple if isinstance(node, ast.Tuple) else list,
                [build(item) for item in elements],
            )
            return lambda scope: collect([item(scope) for item in items])
        case ast.Subscript(value=a, slice=b):
            sequence, index = build(a), build(b)
            return lambda scope: sequence(scope)[index(scope)]
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
            if name not in _FUNCTIONS:
                raise FloatscopeError(unknown("function", name, _FUNCTIONS))
            function, terms = _FUNCTIONS[name], [build(argument) for argument in arguments]
            if function is range:
                return lambda scope: list(_spend(scope, range(*[term(scope) for term in terms])))
            return lambda scope: function(*[term(scope) for term in terms])
        case ast.ListComp() | ast.GeneratorExp():
            return _comprehension(node, known, local, read)
    raise FloatscopeError(f"'{ast.unparse(node)}' is not allowed in a formula.")


def _spend(scope: _Scope, items: Any) -> Any:
    scope[_BUDGET][0] -= len(items)
    if scope[_BUDGET][0] < 0:
        raise ValueError(f"more than {MAX_ITEMS:,} items")
    return items


def _comprehension(
    node: ast.ListComp | ast.GeneratorExp, known: frozenset[str], local: frozenset[str], read: set[str]
) -> _Term:
    loops: list[tuple[str, _Term, list[_Term]]] = []
    for loop in node.generators:
        if not isinstance(loop.target, ast.Name):
            raise FloatscopeError("A loop in a formula takes one variable.")
        items = _build(loop.iter, known, local, read)
        local |= {loop.target.id}
        loops.append((loop.target.id, items, [_build(test, known, local, read) for test in loop.ifs]))
    element = _build(node.elt, known, local, read)

    def run(scope: _Scope, depth: int) -> Iterator[Any]:
        if depth == len(loops):
            yield element(scope)
            return
        name, items, tests = loops[depth]
        for item in _spend(scope, items(scope)):
            scope[name] = item
            if all(test(scope) for test in tests):
                yield from run(scope, depth + 1)

    return lambda scope: list(run(dict(scope), 0))
