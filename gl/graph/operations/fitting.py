"""`fit`: the polynomial that comes closest to a plane's valid values, by least squares.

The device sums down the columns, and the host solves in float64. The fit is then repeated on what is left,
so the rounding of the sums does not reach the result. The surface comes in two parts, the first of which has
so few bits that it is exact: a tilt far steeper than the detail on it then costs no digits.
"""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray

from ...device.image import Image
from ...device.texels import RGBA32F
from ...errors import FloatscopeError
from ...geometry import Part
from ...work import Work
from ..nodes import Context
from .planes import OfWholePlanes, Operand, blank, fetched, reading, run, uploaded

MOST_ORDER = 4
_TERMS = MOST_ORDER + 1
_ROWS = 1024  # that one invocation sums
_MOST_ROUNDS = 12
_SETTLED = 1e-4  # of what is left: the round after such a correction would change nothing that shows
_FILE = "operations/fit"

Doubles = NDArray[np.float64]


@dataclass(eq=False, kw_only=True)
class Fit(OfWholePlanes):
    degree: int

    @classmethod
    def of(cls, operand: Operand, order: int) -> "Fit":
        if order > MOST_ORDER:
            raise FloatscopeError(f"fit() takes an order from 0 to {MOST_ORDER}, not {order}.")
        return cls.whole_of(operand, 2, degree=order)

    def cost(self, context: Context, part: Part) -> float:
        return context.meter.cost("copy", 80 * self.values(part))

    def run(self, context: Context, target: Image, inputs: list[Image]) -> Work[None]:
        label = f"{self.blame.stage} (fit)"
        for plane in target.planes:
            surface = yield from _Plane(context, label, inputs[0], plane).fitted(self.degree)
            uniforms = surface | {"mapping": self.inputs[0].mapping}
            yield from run(context, label, _FILE, uniforms, target.plane(plane), 8, STEP=2)


class _Plane:
    def __init__(self, context: Context, label: str, image: Image, plane: int) -> None:
        self._context, self._label, self._fold = context, label, image.fold
        self._width, self._height = image.part.region[2:]
        self._facts = reading(image, plane) | {"rows": (self._height, _ROWS)}

    def fitted(self, degree: int) -> Work[dict[str, Any]]:
        """The uniforms that give the surface. Polynomials are Chebyshev's, over the valid pixels' box."""
        first, last, some, largest = np.moveaxis((yield from self._sums(0, 1, {}))[0], -1, 0)
        filled = last >= first
        columns = np.flatnonzero(filled.any(axis=0))
        across = _basis(self._width, *(columns[[0, -1]] if len(columns) else (0, 0)))
        down = _basis(self._height, first.min(where=filled, initial=self._height), last.max())
        scale = 2.0 ** min(126, max(-126, math.frexp(largest.max())[1]))
        rows = _two_parts(down[:, 1:_TERMS], 2.0**-10)
        facts = {
            "row_terms": uploaded(self._context, np.stack([*rows, down[:, _TERMS:]])).texture,
            "scales": (1 / scale, scale if len(columns) else 0.0),
        }
        found = np.zeros((_TERMS, _TERMS))  # by the degree in x, then in y
        found[0, 0] = some[filled][0] / scale if len(columns) else 0
        x, y = np.nonzero(np.add.outer(*[np.arange(_TERMS)] * 2) <= degree)
        solver = None
        for _ in range(_MOST_ROUNDS if len(columns) else 0):
            surface = facts | self._columns(across[:, :_TERMS] @ found)
            sums = (yield from self._sums(1, 4 if solver is None else 2, surface)).sum(axis=1)
            count, rest, squares = sums[0, :, :3].T
            if solver is None:  # TₐTᵦ = (Tₐ₊ᵦ + Tₐ₋ᵦ) / 2
                moments = across.T @ np.column_stack([count, sums[2], sums[3]])
                gram = sum(moments[i, j] for i in _sum_and_gap(x) for j in _sum_and_gap(y)) / 4
                solver = np.linalg.pinv(gram, 1e-7, hermitian=True)
            wanted = (across.T @ np.column_stack([rest, sums[1]]))[x, y]
            step = solver @ wanted
            found[x, y] += step
            if step @ wanted <= _SETTLED**2 * squares.sum():
                break
        return facts | self._columns(across[:, :_TERMS] @ found)

    def _columns(self, terms: Doubles) -> dict[str, Any]:
        """Of each column's polynomial in y. Products of the first parts, and their sum, fit 24 bits."""
        quantum = 2.0 ** (math.frexp(np.abs(terms[:, 1:]).sum(axis=1).max())[1] - 11)
        high, low = _two_parts(terms[:, 1:], quantum)
        level = terms[:, 0].astype(np.float32)
        constant = np.column_stack([level, terms[:, 0] - level, level, level])
        return {"column_terms": uploaded(self._context, np.stack([high, low, constant])).texture}

    def _sums(self, step: int, planes: int, uniforms: dict[str, Any]) -> Work[Doubles]:
        """As (plane, band of rows, column, component)."""
        context = self._context
        sums = blank(context, (self._width, -(-self._height // _ROWS), planes), RGBA32F)
        taps = 3 * min(_ROWS, self._height) + 16
        yield from run(context, self._label, _FILE, self._facts | uniforms, sums, taps, self._fold, STEP=step)
        return np.stack([fetched(context, sums, plane) for plane in range(planes)])


@functools.lru_cache(maxsize=4)
def _basis(count: int, first: float, last: float) -> Doubles:
    """As (pixel, degree), up to twice the highest order."""
    places = (2 * np.arange(count) - first - last) / max(1, last - first)
    return np.asarray(chebyshev.chebvander(places, 2 * MOST_ORDER), np.float64)


def _two_parts(values: Doubles, quantum: float) -> tuple[Doubles, Doubles]:
    high = np.round(values / quantum) * quantum
    return high, values - high


def _sum_and_gap(degrees: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    return np.add.outer(degrees, degrees), abs(np.subtract.outer(degrees, degrees))
