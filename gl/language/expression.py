"""The formulas in a stage file's annotations: halos, derived values and tables.

They are a small part of Python's syntax, computed in float64 by closures built from the parsed tree.
Stage files travel inside recipes, so nothing reaches `eval`, and their work is bounded. It is counted in
steps, not seconds, so that every machine refuses the same: one for each node of the tree that is evaluated,
and one for each item that is made, compared or summed. That bounds their memory too.
"""

import ast
import math
import operator
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from ..errors import FloatscopeError, unknown
from . import columns
from .arithmetic import ON_NUMBERS, OPERATORS

MAX_ITEMS = 200_000  # in a list, and in all the loops of one formula
MAX_STEPS = 10_000_000  # of one formula
MAX_CHAIN_STEPS = 30_000_000
_METER = "its meter"  # kept in the scope, under a name that no formula can spell
_SEQUENCES = (list, tuple)

_Scope = dict[str, Any]
_Term = Callable[[_Scope], Any]


class Budget:
    """The steps that all the formulas of one chain may take together."""

    def __init__(self) -> None:
        self.left = MAX_CHAIN_STEPS

    @contextmanager
    def in_force(self) -> Iterator[None]:
        """For whatever this thread computes meanwhile."""
        before = _budget.set(self)
        try:
            yield
        finally:
            _budget.reset(before)


_budget: ContextVar[Budget | None] = ContextVar("budget", default=None)


def spend(steps: int) -> None:
    """Of the budget that is in force."""
    if budget := _budget.get():
        budget.left -= steps
        if budget.left < 0:
            raise FloatscopeError(
                f"The formulas of this chain take more than {MAX_CHAIN_STEPS:,} steps in all."
            )


class _Meter:
    """Of one evaluation. Work is paid for before it is done."""

    def __init__(self) -> None:
        self.steps = self._items = 0

    def pay(self, steps: int, items: int = 0) -> None:
        self.steps += steps
        self._items += items
        if self._items > MAX_ITEMS:
            raise ValueError(f"more than {MAX_ITEMS:,} items")
        if self.steps > MAX_STEPS:
            raise ValueError(f"more than {MAX_STEPS:,} steps")

    def walk(self, value: Any) -> int:
        """Pays for a look at every item, at any depth: a list can hold another many times over."""
        if not isinstance(value, _SEQUENCES):
            return 0
        before, level = self.steps, [value]
        while level:
            self.pay(sum(map(len, level)) + len(level))
            level = list(chain.from_iterable(level))
            nested = {issubclass(kind, _SEQUENCES) for kind in set(map(type, level))}
            if False in nested:
                level = [one for one in level if isinstance(one, _SEQUENCES)] if True in nested else []
        return self.steps - before


def _unique(meter: _Meter, items: Any) -> list[Any]:
    """A dict would take quadratic time, unpaid, over items that were chosen for their equal hashes."""
    found, buckets = [], dict[int, list[Any]]()
    digests = list(map(hash, items))
    meter.pay(4 * len(digests))
    for digest, item in zip(digests, items, strict=True):
        if (bucket := buckets.get(digest)) is None:
            buckets[digest] = [item]
            found.append(item)
            continue
        if len(bucket) > 1:
            meter.pay((len(bucket) - 1) * (meter.walk(item) + 1))
        if item not in bucket:
            bucket.append(item)
            found.append(item)
    return found


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **ON_NUMBERS,
    "len": len,
    "range": range,
    "sum": math.fsum,
    "unique": _unique,
}


@dataclass(frozen=True)
class Expression:
    text: str
    names: frozenset[str]  # the variables that it reads
    _term: _Term = field(compare=False, repr=False)
    _steps: int = field(compare=False, repr=False)  # of one pass over its tree

    @classmethod
    def parse(cls, text: str, known: Collection[str]) -> "Expression":
        """`known` lists the variables that the formula may read."""
        read: set[str] = set()
        try:
            tree = ast.parse(text.strip(), mode="eval").body
            term = _build(tree, known, frozenset(), read)
        except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError):
            raise FloatscopeError(f"'{text.strip()}' is not a formula.") from None
        return cls(text.strip(), frozenset(read), term, _size(tree))

    def __call__(self, variables: Mapping[str, Any]) -> Any:
        value, steps = self.costed(variables)
        spend(steps)
        return value

    def costed(self, variables: Mapping[str, Any]) -> tuple[Any, int]:
        """The value, and the steps that the caller must `spend`."""
        meter = _Meter()
        try:
            meter.pay(self._steps)
            value = self._term(
                {name: variables[name] for name in self.names if name in variables} | {_METER: meter}
            )
            meter.walk(value)  # whoever takes it will look at it, if only to print it
        except (ArithmeticError, ValueError, TypeError, LookupError, RecursionError) as error:
            raise FloatscopeError(f"'{self.text}' cannot be computed: {error}.") from None
        return value, meter.steps


def _size(*trees: ast.AST) -> int:
    """A new list counts for more than a number, as it takes more memory."""
    nodes = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.expr))
    return sum(
        4 if isinstance(node, ast.List | ast.Tuple | ast.ListComp | ast.GeneratorExp) else 1 for node in nodes
    )


def _build(node: ast.expr, known: Collection[str], local: frozenset[str], read: set[str]) -> _Term:
    def build(child: ast.expr) -> _Term:
        return _build(child, known, local, read)

    match node:
        case ast.Constant(value=int() | float() as value):
            float(value)  # it refuses a whole number so long that arithmetic on it would be slow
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
            type(op) in OPERATORS
        ):
            binary, left, right = OPERATORS[type(op)], build(a), build(b)
            if isinstance(op, ast.Add | ast.cmpop):
                return _on_lists_too(binary, left, right)
            return lambda scope: binary(left(scope), right(scope))
        case ast.UnaryOp(op=sign, operand=a) if type(sign) in OPERATORS:
            unary, operand = OPERATORS[type(sign)], build(a)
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
                return lambda scope: _listed(scope[_METER], range(*[term(scope) for term in terms]))
            if name in ("min", "max", "sum", "unique"):
                return _on_items(function, terms)
            return lambda scope: function(*[term(scope) for term in terms])
        case ast.ListComp() | ast.GeneratorExp():
            return _comprehension(node, known, local, read)
    raise FloatscopeError(f"'{ast.unparse(node)}' is not allowed in a formula.")


def _on_lists_too(operation: Callable[[Any, Any], Any], left: _Term, right: _Term) -> _Term:
    def run(scope: _Scope) -> Any:
        a, b = left(scope), right(scope)
        if isinstance(a, _SEQUENCES) and isinstance(b, _SEQUENCES):
            if operation is not operator.add:
                scope[_METER].walk((a, b))
            elif len(a) + len(b) > MAX_ITEMS:
                raise ValueError(f"more than {MAX_ITEMS:,} items")
            else:
                scope[_METER].pay(len(a) + len(b))
        return operation(a, b)

    return run


def _on_items(function: Callable[..., Any], terms: list[_Term]) -> _Term:
    def run(scope: _Scope) -> Any:
        arguments = [term(scope) for term in terms]
        for argument in arguments:
            if isinstance(argument, _SEQUENCES):
                scope[_METER].walk(argument)
        return function(scope[_METER], *arguments) if function is _unique else function(*arguments)

    return run


def _listed(meter: _Meter, numbers: range) -> list[int]:
    meter.pay(len(numbers), len(numbers))
    return list(numbers)


def _comprehension(
    node: ast.ListComp | ast.GeneratorExp, known: Collection[str], local: frozenset[str], read: set[str]
) -> _Term:
    loops: list[tuple[str, _Term, list[_Term]]] = []
    for loop in node.generators:
        if not isinstance(loop.target, ast.Name):
            raise FloatscopeError("A loop in a formula takes one variable.")
        items = _build(loop.iter, known, local, read)
        local |= {loop.target.id}
        loops.append((loop.target.id, items, [_build(test, known, local, read) for test in loop.ifs]))
    element = _build(node.elt, known, local, read)

    # What each round of a loop evaluates: its tests, and then the next loop's items or else the element.
    inner = [*(loop.iter for loop in node.generators[1:]), node.elt]
    steps = [2 + _size(*loop.ifs, tree) for loop, tree in zip(node.generators, inner, strict=True)]
    innermost = columns.loop(loops[-1][0], node.generators[-1].ifs, node.elt)

    def run(scope: _Scope, depth: int, found: list[Any]) -> list[Any]:
        name, items, tests = loops[depth]
        listed, last = items(scope), depth == len(loops) - 1
        scope[_METER].pay(len(listed) * (steps[depth] + depth), len(listed))
        if last and (elements := innermost(scope, listed)) is not None:
            scope[name] = listed[-1]
            found += elements
            return found
        for item in listed:
            scope[name] = item
            if tests and not all(test(scope) for test in tests):
                continue
            if last:
                found.append(element(scope))
            else:
                run(scope, depth + 1, found)
        return found

    def start(scope: _Scope) -> list[Any]:
        scope[_METER].pay(len(scope))
        return run(dict(scope), 0, [])

    return start
