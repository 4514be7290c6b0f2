"""The operators of annotations' formulas, and those of their functions that work on single numbers."""

import ast
import math
import operator
from collections.abc import Callable
from typing import Any


def _number(value: Any) -> Any:
    if not isinstance(value, int | float):
        raise TypeError("a list cannot be multiplied")
    return float(value) if abs(value) > 2**53 else value


OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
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
GIVING_FLOATS: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name) for name in ("sqrt", "exp", "log", "log2", "log10", "hypot")},
    **{name: getattr(math, name) for name in ("sin", "cos", "tan", "atan2", "radians")},
    "float": float,
}
ON_NUMBERS: dict[str, Callable[..., Any]] = {
    **GIVING_FLOATS,
    **{function.__name__: function for function in (math.ceil, math.floor, abs, min, max, int)},
    "round": lambda value: round(value),
}
