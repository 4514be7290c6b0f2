"""A table's loop that is computed for all its items at once gives what it does item by item."""

import math
import sys

import pytest

from floatscope.gl import FloatscopeError
from floatscope.gl.language import columns
from floatscope.gl.language.expression import Expression

GIVEN = {"n": 9, "s": 0.7, "t": tuple(k / 2 for k in range(9)), "pairs": tuple((k, -k) for k in range(9))}
RAYS = (
    "[tap for a in [2 * pi / 16 * d for d in range(16)] for tap in unique([(round(sin(a) * (k / 3 + 1)), "
    "round(cos(a) * (k / 3 + 1))) for k in range(3 * n - 2)]) + [(0, 0)]]"
)


def outcome(formula):
    try:
        return repr(Expression.parse(formula, GIVEN).costed(GIVEN))
    except FloatscopeError as error:
        return str(error)


@pytest.mark.parametrize(
    "formula",
    [
        RAYS,
        "[exp(-0.5 * (k / max(s, 0.01)) ** 2) for k in range(-n, n + 1)]",
        "[(x, y, -(x * x + y * y)) for y in range(n) for x in range(n) if x % 2 if x > 1 and y or not x < 7]",
        "[t[k] * t[1] + pairs[k][1] for k in range(n)]",
        "[2 * s for k in range(n)]",
        "[1 / k if k else 0 for k in range(n)]",
        "[k if k > 3 else (k, s) for k in range(n)]",
        "[k * 9007199254740993 for k in range(n)]",
        "[n for j in range(2) for n in range(n)]",
        "[one + one for one in pairs]",
        "[one < (4, 0) for one in pairs]",
        "[max(one) for one in pairs]",
        "[2.0 * one for one in pairs]",
        "[(sqrt(5 - k), 1 / (3 - k)) for k in range(n)]",
        "[t[k + 1] for k in range(n)]",
        "[round(s, k) for k in range(n)]",
        "[1 / 0 for k in range(n) if k > n]",
    ],
    ids=range(17),
)
def test_values_steps_and_errors_are_the_same(formula, monkeypatch):
    at_once = outcome(formula)
    monkeypatch.setattr(columns, "_FEWEST", math.inf)
    assert at_once == outcome(formula)


def test_no_python_runs_for_each_item():
    formula, calls = Expression.parse("[(k, round(sin(s) * (k / 3 + 1))) for k in range(5000)]", GIVEN), []
    before = sys.getprofile()
    sys.setprofile(lambda frame, event, argument: calls.append(event))
    try:
        table = formula(GIVEN)
    finally:
        sys.setprofile(before)
    assert table == [(k, round(math.sin(0.7) * (k / 3 + 1))) for k in range(5000)]
    assert len(calls) < 500
