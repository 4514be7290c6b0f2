"""`fill`: solves Laplace's equation in the holes of each plane.

Conjugate gradients, preconditioned by a multigrid cycle, take about ten rounds for holes of any size.
Only the blocks that have holes are stored and worked on. The passes are in shaders/engine/laplace/.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...device.image import Image
from ...device.passes import Job, engine_shader
from ...device.texels import R32F, RG32F, RGBA32F, TexelFormat
from ...errors import FloatscopeError, StepError
from ...geometry import Part
from ...work import Work
from ..nodes import Blame, Context, Node
from .planes import OfWholePlanes, Operand, blank, fetched, uploaded

_SIDE = 8  # of a block
_TOLERANCE = 1e-6  # of the last correction, where the values on the rims span 2
_MOST_ROUNDS = 200
_CELL_BYTES = 52  # for each stored cell of the finest level, with its share of the others
_PASSES = {
    "pixels": ("SURVEY", "EQUATIONS", "RIM", "RESIDUAL"),
    "cycle": ("COARSEN", "RISE"),
    "gradients": ("PRODUCTS", "TOTALS", "START"),
}
_TAPS = 64  # for a value of any pass, roughly

Blocks = NDArray[np.bool_]


@dataclass(eq=False, kw_only=True)
class Filled(OfWholePlanes):
    @classmethod
    def of(cls, node: Node, blame: Blame) -> "Filled":
        """It works on the stored values, so its readers map them as they would the node's."""
        own = node.descriptor
        return cls.whole_of(Operand(node, (1.0, 0.0), own.encoding, own, blame), 1)

    def cost(self, context: Context, part: Part) -> float:
        """For a few percent of holes. How many there are is not known yet."""
        return context.meter.cost("copy", 4 * 40 * self.values(part))

    def run(self, context: Context, target: Image, inputs: list[Image]) -> Work[None]:
        for plane in target.planes:
            try:
                yield from _Solver(context, inputs[0], plane).fill(target.plane(plane))
            except FloatscopeError as error:
                raise StepError(f"{self.blame.stage}: {error}", self.blame.step) from None


class _Level:
    """The cells of one resolution, as engine/laplace/blocks.glsl lays them out."""

    equations: Image
    residuals: Image
    corrections: Image

    def __init__(self, context: Context, wanted: Blocks) -> None:
        rows, columns = np.divmod(np.flatnonzero(wanted), wanted.shape[1])
        across = 1 << ((len(rows) - 1).bit_length() + 1) // 2
        self.shape = across, -(-len(rows) // across)  # in blocks
        slots = np.zeros(wanted.shape, np.float32)
        slots[rows, columns] = np.arange(1, len(rows) + 1)
        blocks = np.full((self.shape[1] * across, 2), -2, np.float32)  # the spare ones lie outside
        blocks[: len(rows)] = np.column_stack([columns, rows])
        self._slots, self._size = uploaded(context, slots[..., None]), (*wanted.shape[::-1], across)
        self._blocks = uploaded(context, blocks.reshape(-1, across, 2))
        self._context = context
        self.equations, self.residuals, self.corrections = map(self.blank, (RGBA32F, R32F, R32F))

    def blank(self, format: TexelFormat) -> Image:
        return blank(self._context, (_SIDE * self.shape[0], _SIDE * self.shape[1], 1), format)

    def uniforms(self, role: str = "") -> dict[str, Any]:
        """Without a `role`, of the level that a pass computes."""
        own = {} if role else {"blocks": self._blocks.texture}
        return {f"{role}slots": self._slots.texture, f"{role}size": self._size, **own}


class _Solver:
    def __init__(self, context: Context, image: Image, plane: int) -> None:
        self._context, self._image, self._plane = context, image, plane
        self._width, self._height = image.part.region[2:]
        self._pixels = {
            "image": image.texture,
            "place": image.place,
            "plane_size": (self._width, self._height, plane),
        }

    def fill(self, target: Image) -> Work[None]:
        context = self._context
        survey = blank(context, (-(-self._width // _SIDE), -(-self._height // _SIDE), 1), R32F)
        yield from self._run(self._job("SURVEY", self._pixels, survey))
        found = survey.read(context.pool)[0, :, :, 0]
        if not found.any() or (found == _SIDE**2).all():
            yield from context.passes.copy(self._image, target, "copies")
            return
        needed = np.count_nonzero(found) * _SIDE**2 * _CELL_BYTES
        if needed > context.pool.budget // 2:
            raise FloatscopeError(
                f"These holes need about {2 * needed / 2**20:,.0f} MiB of GPU memory. Raise --gpu-memory."
            )
        levels = [_Level(context, wanted) for wanted in _pyramid(found)]
        pixels = self._pixels | levels[0].uniforms()
        jobs = [self._job("EQUATIONS", pixels, levels[0].equations)]
        for finer, level in pairwise(levels):
            uniforms = level.uniforms() | finer.uniforms("finer_") | {"equations": finer.equations.texture}
            jobs.append(self._job("COARSEN", uniforms, level.equations))
        high = (yield from self._totals("RIM", pixels | {"scaling": (1, 1)}, levels[0], *jobs))[3]
        low = -(yield from self._totals("RIM", pixels | {"scaling": (-1, 1)}, levels[0]))[3]
        middle = float(np.float32((low + high) / 2))
        pixels["scaling"] = middle, max(high - middle, middle - low)
        state = yield from self._solve(levels, pixels, flat=low == high)
        yield from self._run(self._job("pixels", pixels | {"state": state.texture}, target))

    def _solve(self, levels: list[_Level], pixels: Mapping[str, Any], *, flat: bool) -> Work[Image]:
        """The state. Residuals are computed afresh in each round, so that no rounding adds up."""
        level, cycle = levels[0], [*self._cycle(levels)]
        state, spare, curvature = level.blank(RG32F), level.blank(RG32F), 1.0
        step = self._job("START", {}, state)
        uniforms = level.uniforms() | {
            name: getattr(level, name).texture for name in ("equations", "residuals", "corrections")
        }
        if flat:
            yield from self._run(step)
            return state
        for _ in range(_MOST_ROUNDS):
            residual = self._job("RESIDUAL", {**pixels, "state": state.texture}, level.residuals)
            uniforms["state"] = state.texture
            rz, zaz, daz, largest = yield from self._totals(
                "PRODUCTS", uniforms, level, step, residual, *cycle
            )
            if largest < _TOLERANCE:
                return state
            kept = -daz / curvature
            curvature = zaz + kept * daz
            step = self._job("gradients", uniforms | {"lengths": (rz / curvature, kept)}, spare)
            state, spare = spare, state
        raise FloatscopeError(f"The values in these holes did not settle in {_MOST_ROUNDS} rounds.")

    def _cycle(self, levels: list[_Level]) -> Iterator[Job]:
        """From the first level's residuals to its corrections."""

        def system(level: _Level) -> dict[str, Any]:
            return {"equations": level.equations.texture, "residuals": level.residuals.texture}

        for finer, level in pairwise(levels):
            yield self._job(
                "cycle", level.uniforms() | finer.uniforms("finer_") | system(finer), level.residuals
            )
        yield self._job("RISE", levels[-1].uniforms() | system(levels[-1]), levels[-1].corrections, 2)
        for coarser, level in pairwise(reversed(levels)):
            below = coarser.uniforms("coarser_") | {"coarser": coarser.corrections.texture}
            yield self._job("RISE", level.uniforms() | system(level) | below, level.corrections)

    def _totals(
        self, name: str, uniforms: Mapping[str, Any], level: _Level, *before: Job
    ) -> Work[tuple[float, ...]]:
        """Of a pass over the rows of the blocks: three sums, and the largest of the last component."""
        width, height = level.shape[0], _SIDE * level.shape[1]
        rows, totals = (
            blank(self._context, (width, side, 1), RGBA32F) for side in (height, -(-height // 32))
        )
        summing = self._job("TOTALS", {"rows": rows.texture, "row_count": (width, height)}, totals)
        yield from self._run(*before, self._job(name, uniforms, rows), summing)
        found = fetched(self._context, totals).reshape(-1, 4).T
        return *(float(one.sum()) for one in found[:3]), float(found[3].max())

    def _job(self, name: str, uniforms: Mapping[str, Any], target: Image, value: int = 1) -> Job:
        """`name` is the macro that selects a pass, or for the last pass of a file, that file's."""
        file = next(file for file, macros in _PASSES.items() if name in (file, *macros))
        shader = engine_shader(f"laplace/{file}", **{one: value * (one == name) for one in _PASSES[file]})
        return Job(shader, uniforms, target, self._image.fold if file == "pixels" else 0)

    def _run(self, *jobs: Job) -> Work[None]:
        return self._context.passes.run_all(jobs, "filling holes", _TAPS)


def _pyramid(unknowns: NDArray[np.float32]) -> Iterator[Blocks]:
    """The blocks of each level, until a cell is about as wide as the widest hole."""
    some, full = unknowns > 0, unknowns == _SIDE**2
    levels = 4 if unknowns.max() > _SIDE else 1
    while full.any():
        levels, full = levels + 1, ~_halved(~full)
    for _ in range(levels):
        yield some
        some = _halved(some)


def _halved(blocks: Blocks) -> Blocks:
    """Whether any of each 2×2 is set."""
    rows = blocks[::2].copy()
    rows[: len(blocks) // 2] |= blocks[1::2]
    halved = rows[:, ::2].copy()
    halved[:, : rows.shape[1] // 2] |= rows[:, 1::2]
    return halved
