"""Computes the innermost loop of a table's formula for all its items at once, as a chain of `map` calls.

That runs no Python for each item, and what does not depend on the item is computed once. It serves only
arithmetic on single numbers, whose steps the loop has paid for already. It gives up at anything else and at
any error, and the loop then runs item by item: so results, errors and limits are those of expression.py.
"""

import ast
import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import compress, islice, repeat
from typing import Any, Literal, NamedTuple

from .arithmetic import GIVING_FLOATS, ON_NUMBERS, OPERATORS

_NUMBERS = frozenset({int, float, bool})
_FEWEST = 6  # items that are worth setting up the chain for

_Scope = Mapping[str, Any]
_Kind = Literal["float", "number", "any"]
Loop = Callable[[_Scope, Sequence[Any]], list[Any] | None]  # None where it gives up


class _Column(NamedTuple):
    values: Callable[[_Scope, Sequence[Any]], Iterable[Any]]  # one for each item, or endless unless it varies
    kind: _Kind
    varies: bool


def loop(name: str, tests: Sequence[ast.expr], element: ast.expr) -> Loop:
    """For `[element for name in items if test...]`, whose trees must be those of a valid formula."""
    try:
        filters, result = [_column(test, name) for test in tests], _column(element, name)
    except (NotImplementedError, RecursionError):
        return lambda scope, items: None

    def run(scope: _Scope, items: Sequence[Any]) -> list[Any] | None:
        if len(items) < _FEWEST:
            return None
        try:
            for test in filters:
                items = list(compress(items, test.values(scope, items)))
            return list(islice(result.values(scope, items), len(items)))
        except (ArithmeticError, ValueError, TypeError, LookupError, RecursionError):
            return None  # perhaps only in a branch that is not taken

    return run


def _column(node: ast.expr, item: str) -> _Column:
    """Raises NotImplementedError for what makes or searches a list."""

    def columns(*children: ast.expr) -> list[_Column]:
        return [_column(child, item) for child in children]

    def numbers(*children: ast.expr) -> list[_Column]:
        return [_of_numbers(column) for column in columns(*children)]

    match node:
        case ast.Constant(value=value):
            return _Column(lambda *_: repeat(value), "float" if isinstance(value, float) else "number", False)
        case ast.Name(id="pi"):
            return _Column(lambda *_: repeat(math.pi), "float", False)
        case ast.Name(id=name) if name == item:
            return _Column(lambda _, items: items, "any", True)
        case ast.Name(id=name):
            return _Column(lambda scope, _: repeat(scope[name]), "any", False)
        case ast.BinOp(left=a, op=op, right=b):
            operands = numbers(a, b)
            floats = isinstance(op, ast.Div | ast.Pow) or any(one.kind == "float" for one in operands)
            # Only a product of whole numbers can grow without bound, and needs the guarded operator.
            binary = operator.mul if floats and isinstance(op, ast.Mult) else OPERATORS[type(op)]
            return _mapped(binary, operands, "float" if floats else "number")
        case ast.Compare(left=a, ops=[relation], comparators=[b]):
            return _mapped(OPERATORS[type(relation)], numbers(a, b), "number")
        case ast.UnaryOp(op=sign, operand=a):
            (operand,) = numbers(a)
            kind = "number" if isinstance(sign, ast.Not) else operand.kind
            return _mapped(OPERATORS[type(sign)], [operand], kind)
        case ast.BoolOp(op=joint, values=parts):
            return _mapped(all if isinstance(joint, ast.And) else any, [_zipped(columns(*parts))], "number")
        case ast.IfExp(test=a, body=b, orelse=c):
            choices, untrue = _zipped(columns(b, c)), _mapped(operator.not_, columns(a), "number")
            return _mapped(operator.getitem, [choices, untrue], "any")
        case ast.Tuple(elts=[_, *_] as parts):
            return _zipped(columns(*parts))
        case ast.Subscript(value=a, slice=b):
            return _mapped(operator.getitem, columns(a, b), "any")
        case ast.Call(func=ast.Name(id="round"), args=[a]):
            return _mapped(round, numbers(a), "number")
        case ast.Call(func=ast.Name(id=name), args=[_, *_] as arguments) if name in ON_NUMBERS:
            kind = "float" if name in GIVING_FLOATS else "number"
            return _mapped(ON_NUMBERS[name], numbers(*arguments), kind)
    raise NotImplementedError


def _mapped(function: Callable[..., Any], operands: Sequence[_Column], kind: _Kind) -> _Column:
    varies = any(one.varies for one in operands)

    def values(scope: _Scope, items: Sequence[Any]) -> Iterable[Any]:
        results = map(function, *[one.values(scope, items) for one in operands])
        return results if varies else repeat(next(results))

    return _Column(values, kind, varies)


def _zipped(parts: Sequence[_Column]) -> _Column:
    return _Column(
        lambda scope, items: zip(*[one.values(scope, items) for one in parts], strict=False),
        "any",
        any(one.varies for one in parts),
    )


def _of_numbers(column: _Column) -> _Column:
    """It raises TypeError where a value is a list, for work on those is paid by the item."""

    def values(scope: _Scope, items: Sequence[Any]) -> Iterable[Any]:
        found = list(islice(column.values(scope, items), None if column.varies else 1))
        if not _NUMBERS.issuperset(map(type, found)):
            raise TypeError
        return found if column.varies else repeat(found[0])

    return _Column(values, "number", column.varies) if column.kind == "any" else column
