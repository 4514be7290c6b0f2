"""Writes the body of engine/fourier/team.glsl: a transform of one length, as straight-line code.

Values stay in registers only where every index is a constant, and drivers unroll loops only sometimes.
"""

import cmath
import functools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

MOST_POINTS = 8192  # one float of each fills the shared memory that every device has
_GROUP_POINTS = 4096
_MOST_LANES = 512
_MOST_RADIX = 16


@functools.cache
def radices(length: int, most: int = _MOST_RADIX) -> tuple[int, ...] | None:
    """The fewest factors up to `most`, as alike as can be. None where a prime factor is larger."""
    if length <= most:
        return (length,)
    divisors = (one for one in range(2, min(most, length // 2) + 1) if not length % one)
    found = ((one, *rest) for one in divisors if (rest := radices(length // one, most)))
    best = min(found, key=lambda some: (len(some), sum(some)), default=None)
    return best and tuple(sorted(best, reverse=True))


class Team(NamedTuple):
    lanes: int  # invocations that share a line
    lines: int  # in a work group


@functools.cache
def team(length: int) -> Team:
    lanes = length // _stages(length)[0]
    lanes = -(-lanes // -(-lanes // _MOST_LANES))
    return Team(lanes, max(1, min(_GROUP_POINTS // length, 256 // lanes)))


def body(length: int, *, filtered: bool) -> list[str]:
    """`filtered` goes on to multiply the transform and to undo it, with the stages in reverse."""
    stages, lanes = _stages(length), team(length).lanes
    held = max(radix * -(-length // radix // lanes) for radix in stages)
    code = [line for radix in sorted(set(stages)) for line in _function(radix)]
    code += ["void transform() {", f"vec2 {', '.join(f'v{k}' for k in range(held))}, {_POWERS};"]
    code += [f"v{k} = loaded({index});" for k, index in _places(length, stages[0], length)]
    code += _transform(length, stages)
    if filtered:
        code += [f"v{k} = turned_back(v{k}, {index});" for k, index in _places(length, stages[-1], length)]
        stages = stages[::-1]
        code += _transform(length, stages)
    return [*code, *(f"store({index}, v{k});" for k, index in _places(length, stages[-1], length)), "}"]


_POWERS = ", ".join(f"w{power}" for power in range(1, _MOST_RADIX))


def _stages(length: int) -> tuple[int, ...]:
    found = radices(length)
    assert found
    return found


def _butterflies(length: int, radix: int) -> list[str]:
    """Those of one invocation. One that has too few repeats the last, which spares a branch."""
    lanes, count = team(length).lanes, length // radix
    return [
        f"(lane + {first}u)" if first + lanes <= count else f"min(lane + {first}u, {count - 1}u)"
        for first in range(0, count, lanes)
    ]


def _places(length: int, radix: int, done: int) -> Iterator[tuple[int, str]]:
    """Each register with the index of its value, in Stockham's order, after a stage that has joined
    transforms of `done` points. With the whole length, those before any stage."""
    step = min(done, length // radix)
    for turn, j in enumerate(_butterflies(length, radix)):
        first = j if step == length // radix else f"{j} / {step}u * {step * radix}u + {j} % {step}u"
        yield from ((turn * radix + k, f"{first} + {k * step}u") for k in range(radix))


def _transform(length: int, stages: Sequence[int]) -> Iterator[str]:
    done = 1
    for radix, following in zip(stages, (*stages[1:], 0), strict=True):
        for turn, j in enumerate(_butterflies(length, radix)):
            values = [f"v{turn * radix + k}" for k in range(radix)]
            for k in range(1, radix if done > 1 else 0):
                low = k & -k  # a read of the table costs more than a product, and four keep the error small
                read = f"root({j} % {done}u * {k * length // (done * radix)}u)"
                yield f"w{k} = {read if k == low else f'times(w{k - low}, w{low})'};"
                yield f"{values[k]} = times({values[k]}, w{k});"
            yield f"dft{radix}({', '.join(values)});"
        for part in "xy" if following else "":
            yield from (f"SHARED({index}) = v{k}.{part};" for k, index in _places(length, radix, done))
            yield "barrier();"
            yield from (f"v{k}.{part} = SHARED({index});" for k, index in _places(length, following, length))
            yield "barrier();"
        done *= radix


def _function(radix: int) -> list[str]:
    code: list[str] = []
    results = _dft([f"a{k}" for k in range(radix)], code)
    head = f"void dft{radix}({', '.join(f'inout vec2 a{k}' for k in range(radix))}) {{"
    return [head, *code, *(f"a{k} = {result};" for k, result in enumerate(results)), "}"]


def _dft(values: list[str], code: list[str]) -> list[str]:
    """Appends the statements, and gives the names of the results."""

    def let(expression: str) -> str:
        code.append(f"vec2 t{len(code)} = {expression};")
        return f"t{len(code) - 1}"

    def rotated(value: str, k: int) -> str:
        w = cmath.exp(-2j * math.pi * k / n)
        product = f"quarter({value})" if 4 * k == n else f"times({value}, vec2({w.real:.9e}, {w.imag:.9e}))"
        return let(product) if k else value

    n = len(values)
    if n <= 2:
        return [let(f"{values[0]} {sign} {values[1]}") for sign in "+-"] if n == 2 else values
    if factor := next((one for one in (4, 2, 3) if one < n and not n % one), 0):
        parts = [_dft(values[first::factor], code) for first in range(factor)]
        joined = [
            _dft([rotated(part[k], k * index) for index, part in enumerate(parts)], code)
            for k in range(n // factor)
        ]
        return [one[index] for index in range(factor) for one in joined]
    # A prime: the results k and n − k have the same cosines and opposite sines.
    half = range(1, n // 2 + 1)
    sums, differences = ({j: let(f"{values[j]} {sign} {values[n - j]}") for j in half} for sign in "+-")
    results = [let(" + ".join((values[0], *sums.values())))] * n
    for k in half:
        angles = {j: 2 * math.pi * j * k / n for j in half}
        even = let(" + ".join((values[0], *(f"{math.cos(angles[j]):.9e} * {sums[j]}" for j in half))))
        odd = let(f"quarter({' + '.join(f'{math.sin(angles[j]):.9e} * {differences[j]}' for j in half)})")
        results[k], results[n - k] = let(f"{even} + {odd}"), let(f"{even} - {odd}")
    return results
