"""Windows on the levels of a pyramid, side by side in one texture, so that each ray can choose its level."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..device.image import Image
from ..device.passes import Shader, engine_shader
from ..device.tables import Table
from ..device.texels import R32F, RG32F, TexelFormat
from ..device.textures import Texture
from ..geometry import Extent, Part, Region
from ..graph.nodes import Node
from ..runtime import pyramid
from ..runtime.engine import Engine
from ..runtime.pyramid import Patch
from ..work import Work

Windows = Mapping[int, Region]  # by level, in the pixels of level 0. The levels have no gap

# Texels around a window, which past the raster's edge repeat it. surface/bounds.glsl and cast.glsl need them.
_BEFORE, _AFTER = 2, 3
_TAPS = 8  # of a texel, for copying it and for its bounds
_LEVELS = 32


def top_level(extent: Extent) -> int:
    """The coarsest that an atlas has, which it has whole."""
    return next(level for level in range(_LEVELS) if max(extent.region(level)[2:]) <= pyramid.SMALLEST)


def texels(windows: Windows) -> int:
    return sum(_stored(level, window).area for level, window in windows.items())


def cost(engine: Engine, windows: Windows, channels: int) -> float:
    return engine.meter.cost("atlas", texels(windows) * channels * _TAPS)


def fits(engine: Engine, windows: Windows, channels: int) -> bool:
    """Beside the other of a surface's two, and the pyramids that they are filled from."""
    width, height = _Layout.of({level: _stored(level, one) for level, one in windows.items()}).size
    return (
        max(width, height) <= engine.info.max_size
        and width * height * channels * 4 <= engine.pool.budget // 8
    )


def contains(windows: Windows, others: Windows) -> bool:
    return all(level in windows and windows[level].contains(window) for level, window in others.items())


def within(windows: Windows, patches: Sequence[Patch]) -> dict[int, Region]:
    """As much of them as these patches hold."""
    found: dict[int, Region] = {}
    for level in sorted(windows, reverse=True):
        held = (windows[level].within(patch.region) for patch in patches if patch.level <= level)
        window = max(held, key=lambda region: region.area, default=None)
        if not (window and window.area):
            break
        found[level] = window
    return found


def gathered(
    engine: Engine, node: Node, layer: int, windows: Windows, reduction: str, patches: Sequence[Patch]
) -> Work[list[Patch]]:
    """`patches`, and further ones from a node's exact values for whatever they lack of the windows."""
    found, whole = list(patches), node.extent.region()
    for level, window in sorted(windows.items()):
        # With real neighbours around it, so that a window's size changes no pixel.
        region = window.aligned(level).grown(_AFTER << level, _AFTER << level).within(whole)
        if not any(patch.level <= level and patch.region.contains(region) for patch in found):
            part = Part(range(layer, layer + 1), region)
            image = yield from pyramid.assemble(engine, node, part, level, reduction)
            found.append(Patch(level, (image,), exact=True))
    return found


@dataclass(frozen=True)
class _Layout:
    regions: Mapping[int, Region]
    shifts: Mapping[int, tuple[int, int]]  # from a level's texel to the texture's
    size: tuple[int, int]

    @classmethod
    def of(cls, regions: Mapping[int, Region]) -> "_Layout":
        """In columns, the widest first."""
        height = max((region.height for region in regions.values()), default=1)
        shifts, left, right, top = {}, 0, 0, height
        for level, region in sorted(regions.items(), key=lambda item: -item[1].width):
            if top + region.height > height:
                left, right, top = right, right + region.width, 0
            shifts[level], top = (left - region.left, top - region.top), top + region.height
        return cls(regions, shifts, (max(right, 1), height))

    def texture(self, engine: Engine, channels: int, format: TexelFormat) -> Texture:
        """Of one of few sizes, so that the pool can give it out again."""
        sides = (min(-(-side // 64) * 64, max(side, engine.info.max_size)) for side in self.size)
        return engine.pool.take(next(sides), next(sides), channels, format)

    def image(self, texture: Texture, level: int) -> Image:
        (x, y), shape = self.shifts[level], texture.shape
        stored = Part(range(1), Region(-x, -y, shape.width - x, shape.height - y))
        return Image(texture, stored, Part(range(1), self.regions[level]), shape.layers)


@dataclass(frozen=True, eq=False)
class Atlas:
    """surface/atlas.glsl reads it."""

    windows: Windows
    values: Texture
    bounds: Texture | None  # of heights: the lowest and the highest in each cell, from the second level on
    table: Table

    @classmethod
    def of_colours(
        cls, engine: Engine, patches: Sequence[Patch], windows: Windows, reduction: str, channels: range
    ) -> Work["Atlas"]:
        """It has the values of these channels, which get their colours only as they are drawn."""
        layout = _Layout.of({level: _stored(level, window) for level, window in windows.items()})
        values = layout.texture(engine, len(channels), R32F)
        yield from _fill(engine, layout, values, patches, windows, reduction, channels, None)
        return cls(windows, values, None, _table(layout, layout))

    @classmethod
    def of_heights(
        cls,
        engine: Engine,
        patches: Sequence[Patch],
        windows: Windows,
        channels: range,
        ends: tuple[float, float],
    ) -> Work["Atlas"]:
        """Of the mean of these channels. The stored values at `ends` become -1/2 and 1/2."""
        layout = _Layout.of({level: _stored(level, window) for level, window in windows.items()})
        finest = min(windows)
        nodes = _Layout.of({level: _cells(one) for level, one in layout.regions.items() if level > finest})
        values, bounds = layout.texture(engine, 1, R32F), nodes.texture(engine, 1, RG32F)
        yield from _fill(engine, layout, values, patches, windows, "mean", channels, ends)
        finer: Image | None = None  # apart from the atlas: a fragment pass must not read its own target
        for level, cells in sorted(nodes.regions.items()):
            own = Image.blank(engine.pool, Part(range(1), cells), 1, RG32F)
            uniforms = {
                "heights": values,
                "shifts": (*layout.shifts[level], *layout.shifts[level - 1]),
                "children": tuple(_cells(layout.regions[level - 1])),
                **({"finer": finer.texture, "place": finer.place} if finer else {}),
            }
            shader = surface_shader("bounds", FINEST=finer is None)
            yield from engine.passes.run(shader, uniforms, own, "surface", "atlas", 2 * _TAPS)
            yield from engine.passes.copy(own, nodes.image(bounds, level), "surface")
            finer = own
        return cls(windows, values, bounds, _table(layout, nodes))

    def uniforms(self, engine: Engine) -> dict[str, object]:
        return {
            "atlas": self.values,
            "bounds": self.bounds,
            "levels": engine.tables.texture(self.table),
            "finest": min(self.windows),
            "coarsest": max(self.windows),
        }


def surface_shader(name: str, **macros: int) -> Shader:
    return engine_shader(f"../surface/{name}", **macros)


def _stored(level: int, window: Region) -> Region:
    """Its cells begin at even numbers, since a ray enters a cell's children only if all four are there."""
    left, top, right, bottom = window.reduced(level)
    return Region(left // 2 * 2 - _BEFORE, top // 2 * 2 - _BEFORE, right + _AFTER, bottom + _AFTER)


def _cells(stored: Region) -> Region:
    """Cell j lies between texels j - 1 and j. A normal takes a further one on either side."""
    return Region(stored.left + 2, stored.top + 2, stored.right - 1, stored.bottom - 1)


def _table(values: _Layout, bounds: _Layout) -> Table:
    entries = [(0, 0, 0, 0)] * (2 * max(values.regions) + 2)
    for level, region in values.regions.items():
        entries[2 * level : 2 * level + 2] = (
            (*values.shifts[level], *bounds.shifts.get(level, (0, 0))),
            region,
        )
    return Table.of(entries)


def _fill(
    engine: Engine,
    layout: _Layout,
    texture: Texture,
    patches: Sequence[Patch],
    windows: Windows,
    reduction: str,
    channels: range,
    ends: tuple[float, float] | None,
) -> Work[None]:
    shader = surface_shader("fill", HEIGHTS=ends is not None)
    grown = {patch: patch.images for patch in patches}
    for level, window in sorted(windows.items()):
        wanted = layout.regions[level].enlarged(level)
        patch = max(
            (one for one in patches if one.level <= level and one.region.contains(window)),
            key=lambda one: (
                one.region.reduced(level).enlarged(level).within(wanted).area,
                one.exact,
                one.level,
            ),
        )
        while patch.level + len(grown[patch]) <= level:
            grown[patch] += ((yield from pyramid.halved(engine, grown[patch][-1], 1, reduction)),)
        image = grown[patch][level - patch.level]
        uniforms = {
            "image": image.texture,
            "place": image.place,
            "region": tuple(image.part.region),
            "planes": (image.planes.start + channels.start, len(channels)),
            "ends": ends,
        }
        target = layout.image(texture, level)
        yield from engine.passes.run(shader, uniforms, target, "surface", "atlas", _TAPS // 2, image.fold)
