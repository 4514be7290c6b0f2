"""Complex Fourier transforms of any length, along one axis of a texture.

On a GPU a work group transforms up to 8,192 points in shared memory. Elsewhere, and for small work that
would not repay compiling for its length, each pass gives one texel of one Stockham stage. Lengths with a
prime factor above 13 become two convolutions, after Bluestein. The shaders are in engine/fourier/.

The forward transform divides by the length and the inverse does not, so no sum overflows.
"""

import functools
import itertools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ...device.image import Image
from ...device.passes import Shader
from ...device.programs import Code, Program, engine_code, generated
from ...device.tables import Table
from ...device.texels import RG32F
from ...device.work_groups import Block
from ...work import Work
from ..nodes import Context
from . import butterflies
from .planes import Size, blank

LEAST_FOR_TEAMS = 2**17  # texels
_COST_KEY = "fft"
_MOST_GROUPS = 65_535


class Source(NamedTuple):
    """Where a transform's values come from: a function of engine/fourier/sources.glsl."""

    name: str
    uniforms: Mapping[str, Any]
    fold: int = 0  # as for Passes.run
    macros: Mapping[str, int] = {}

    @classmethod
    def of(cls, image: Image) -> "Source":
        return cls("STORED", {"stored": image.texture})


def quick_lengths(least: int) -> list[int]:
    """The next four of 2ⁿ, 1.25·2ⁿ and 1.5·2ⁿ. They are few, so their kernels are often compiled already."""
    power = max(4, 1 << (least.bit_length() - 1))
    return [one for one in (power * k // 4 for k in (4, 5, 6, 8, 10, 12, 16)) if one >= least][:4]


def cost(context: Context, texels: int) -> float:
    """The likely seconds of one transform."""
    return context.meter.cost(_COST_KEY, texels * (16 if _has_teams(context, texels) else 48))


def is_smooth(length: int) -> bool:
    return butterflies.radices(length) is not None


def _has_teams(context: Context, texels: int) -> bool:
    repays = texels >= LEAST_FOR_TEAMS or context.settings.specialised
    return context.passes.compute and context.passes.branches and repays


class Transforms:
    """Of volumes of one size. Along each axis a volume is a whole number of `periods`, each of which is
    transformed by itself; only a single one can have a length that is not smooth."""

    def __init__(self, context: Context, label: str, size: Size, periods: Size | None = None) -> None:
        self._context, self._label, self._size, self._periods = context, label, size, periods or size
        self._teams = _has_teams(context, math.prod(size))

    def along(self, axis: int, source: Source, *, inverse: bool = False) -> Work[Image]:
        length = self._periods[axis]
        if is_smooth(length):
            return self._passes(axis, length, source, {}, {}, inverse=inverse)
        return self._bluestein(axis, source, inverse=inverse)

    def filtered(self, axis: int, source: Source, gains: Image) -> Work[Image]:
        """Transforms, multiplies by one period of `gains`, and transforms back."""
        uniforms = {"gains": gains.texture, "periods": self._periods}
        return self._filtered(axis, self._periods[axis], source, uniforms, {"GAINS": 1})

    def _bluestein(self, axis: int, source: Source, *, inverse: bool) -> Work[Image]:
        """The even and the odd frequencies of the usual convolution, which is twice as long as these."""
        points = self._size[axis]
        length, table = quick_lengths(points)[0], self._context.tables.texture(_chirps(points, inverse))
        uniforms = {"chirps": table, "points": points, "chirp": 0}
        even = yield from self._filtered(axis, length, source, uniforms, {"CHIRPS": 1})
        uniforms |= {"chirp": 3 * length, "earlier": even.texture}
        return (yield from self._filtered(axis, length, source, uniforms, {"CHIRPS": 1}))

    def _filtered(
        self, axis: int, length: int, source: Source, uniforms: Mapping[str, Any], macros: Mapping[str, int]
    ) -> Work[Image]:
        source = source._replace(uniforms={**source.uniforms, **uniforms})
        chirps = macros.get("CHIRPS", 0)
        if self._teams and length <= butterflies.MOST_POINTS:
            macros = {**macros, "BEFORE": chirps, "FILTER_WITHIN": 1, "AFTER": chirps}
            return (yield from self._passes(axis, length, source, macros, {}, inverse=False))
        spectrum = yield from self._passes(axis, length, source, {"BEFORE": chirps}, {}, inverse=False)
        source = Source("STORED", {**uniforms, "stored": spectrum.texture})
        del spectrum
        first, last = {**macros, "FILTER_FIRST": 1}, {"AFTER": chirps}
        return (yield from self._passes(axis, length, source, first, last, inverse=True))

    def _passes(
        self,
        axis: int,
        length: int,
        source: Source,
        first: Mapping[str, int],
        last: Mapping[str, int],
        *,
        inverse: bool,
    ) -> Work[Image]:
        """`first` and `last` are macros for those passes."""
        context, done = self._context, 1
        stages = _split(length) if self._teams else _stages(length)
        if source.name == "BLOCKS" and not self._teams:  # or each value's place would be found many times
            stages = (1, *stages)
        padded = _with(self._size, axis, max(length, self._size[axis]))
        for index, radix in enumerate(stages):
            macros = {"AXIS": axis, source.name: 1, **source.macros}
            macros |= {**(first if index == 0 else {}), **(last if index == len(stages) - 1 else {})}
            target = blank(context, self._size if macros.get("AFTER") else padded, RG32F)
            uniforms = {
                **source.uniforms,
                "roots": context.tables.texture(_roots(length)),
                "stage": (length, done, radix),
                "turn": (1.0, -1.0) if inverse else (1 / radix, 1.0),
            }
            chosen = tuple((name, value) for name, value in macros.items() if value)
            if self._teams:
                yield from self._in_teams(axis, chosen, uniforms, padded, target, source.fold)
            else:
                shader, taps = _texel_shader(chosen), radix + 4
                yield from context.passes.run(
                    shader, uniforms, target, self._label, _COST_KEY, taps, source.fold
                )
            source, done = Source("STORED", {**source.uniforms, "stored": target.texture}), done * radix
        return target

    def _in_teams(
        self,
        axis: int,
        macros: tuple[tuple[str, int], ...],
        uniforms: Mapping[str, Any],
        size: Size,
        target: Image,
        fold: int,
    ) -> Work[None]:
        context, (length, _, radix) = self._context, uniforms["stage"]
        lines, team = _with(size, axis, size[axis] // radix), butterflies.team(radix)
        macros = (*macros, ("WHOLE", int(radix == length)))

        def code() -> Code:
            body = generated(*butterflies.body(radix, filtered=("FILTER_WITHIN", 1) in macros))
            sizes = generated(POINTS=f"{radix}u", LANES=team.lanes, LINES=team.lines, MEMBERS=math.prod(team))
            return [*context.passes.head(fold), *sizes, *_code(macros, "team"), *body]

        def submit(program: Program, first: int, groups: int) -> None:
            program.use({**uniforms, "lines": lines, "first_group": first})
            target.texture.bind_image(context.device, 0)
            context.device.dispatch(groups, 1, 1)

        key = "fft", macros, radix, team, fold, context.passes.keeps_nan
        return context.slicer.run(
            self._label,
            _COST_KEY,
            -(-math.prod(lines) // team.lines),
            team.lanes * team.lines,
            16 * radix / team.lanes,
            lambda: context.programs.get(key, code, compute=True),
            lambda _, affordable: max(1, min(affordable, _MOST_GROUPS)),
            submit,
        )


def _with(size: Size, axis: int, side: int) -> Size:
    x, y, z = (side if index == axis else one for index, one in enumerate(size))
    return x, y, z


def _code(macros: tuple[tuple[str, int], ...], file: str) -> Code:
    return [*generated(**{name: value for name, value in macros if value}), *engine_code(f"fourier/{file}")]


@functools.cache
def _texel_shader(macros: tuple[tuple[str, int], ...]) -> Shader:
    return Shader(("fft", macros), lambda _: _code(macros, "texel"), layout=Block(height=8, run=1))


@functools.lru_cache(maxsize=256)
def _stages(length: int) -> tuple[int, ...]:
    """For passes of one texel, whose work goes by the sum of the radices."""
    large = [prime for prime in (11, 13) for power in range(1, 6) if not length % prime**power]
    return (*large, *(butterflies.radices(length // math.prod(large), 8) or ()))


@functools.lru_cache(maxsize=256)
def _split(length: int) -> tuple[int, ...]:
    """For teams."""
    if length <= butterflies.MOST_POINTS:
        return (length,)
    first = next(one for one in itertools.count(math.isqrt(length)) if not length % one)
    return first, length // first


@functools.lru_cache(maxsize=32)
def _roots(length: int) -> Table:
    return _table(np.exp(-2j * np.pi * np.arange(length) / length))


@functools.lru_cache(maxsize=8)
def _chirps(points: int, inverse: bool) -> Table:
    """For each half of the convolution: the factors before it, its gains, and the factors after it."""
    length = quick_lengths(points)[0]
    n = np.arange(length)
    chirp = np.exp((1j if inverse else -1j) * np.pi * (n * n % (2 * points)) / points) * (n < points)
    gains = np.fft.fft(np.concatenate([chirp, [0], chirp[:0:-1]]).conj()) / (2 if inverse else 2 * points)
    half = np.exp(-1j * np.pi * n / length)
    return _table(np.concatenate([chirp, gains[::2], chirp, chirp * half, gains[1::2], chirp / half]))


def _table(values: Any) -> Table:
    return Table.of(np.column_stack([values.real, values.imag]))
