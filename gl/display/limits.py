"""Finds the display range of a result, and the figures that go beside it."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..device.image import Image
from ..device.tables import Table
from ..device.textures import Texture
from ..geometry import Part
from ..graph.descriptor import Descriptor
from ..graph.nodes import Node
from ..graph.summary import Summary
from ..language.parameter import FLOAT32_MAX
from ..ranges import UNIT
from ..runtime import ends
from ..runtime.engine import Engine
from ..runtime.percentiles import read_texel
from ..runtime.sampling import Ranks, sample
from ..statistics.figures import Analysis
from ..work import Work
from .settings import Display

BINS = 256
_KNOTS = 1024  # as in engine/colour.glsl
_SKY_TONE = 0.15
_EQUALIZE_SAMPLES = 2**17


@dataclass(frozen=True, eq=False)
class Limits:
    """In stored values. They stay on the device, so that a picture never waits for a read-back."""

    texture: Texture  # (low, high, minimum, maximum): one texel, or one for each channel of a composite
    knots: Table | None = None  # for a stretch that goes by the data; a composite's follow one another
    each: Mapping[Hashable, "Limits"] = field(default_factory=dict)  # a composite's channels', by their `key`
    has_alpha: bool = False  # the values are colour with alpha
    as_painted: bool = False  # see Display.takes_as_painted

    def ends(self, engine: Engine) -> tuple[float, float]:
        return ends.read(engine, self.texture)


def shown_channels(display: Display, channels: int) -> range:
    """Alpha is shown only when asked for. A channel that the image lacks means no choice."""
    if display.tints(channels):
        return range(channels)
    if display.channel is not None and display.channel < channels:
        return range(display.channel, display.channel + 1)
    return range(min(channels, 3))


def needs_values(display: Display, shown: Descriptor) -> bool:
    display = display.applied_to(shown)
    return display.range.mode != "fixed" or display.stretches_by_data or bool(display.composite)


def key(display: Display) -> Hashable:
    """All of the settings that the limits depend on."""
    ranges = tuple(tint.range for tint in display.composite)
    return display.range, display.stretches_by_data and display.stretch, display.channel, ranges


def find(
    engine: Engine, root: Node, part: Part, display: Display, known: Limits | None = None
) -> Work[Limits]:
    """`known` are earlier limits of the same values, of which a composite's unchanged channels are kept."""
    if display.tints(root.extent.channels):
        return (yield from _of_composite(engine, root, part, display, known.each if known else {}))
    if display.takes_as_painted(root.descriptor):
        return Limits((yield from ends.find(engine, root, part, range(3), UNIT)), as_painted=True)
    channels = shown_channels(display, root.extent.channels)
    texture = yield from ends.find(engine, root, part, channels, display.range)
    has_alpha = root.descriptor.has_alpha
    if not display.stretches_by_data:
        return Limits(texture, has_alpha=has_alpha)
    low, high = Limits(texture).ends(engine)
    values = (yield from sample(engine, root, part, channels, _scattered_ranks)).astype(np.float64)
    inside = np.concatenate([[low, high], values[(values > low) & (values < high)]])
    tones = np.linspace(0, 1, _KNOTS)
    knots = np.quantile(inside, tones) if display.stretch == "equalize" else _for_sky(inside, tones)
    return Limits(texture, Table.of(knots), has_alpha=has_alpha)


def _for_sky(values: NDArray[np.float64], tones: NDArray[np.float64]) -> NDArray[np.float64]:
    """The values with these tones under an asinh that is just so strong as to make the median dark grey."""
    low, high = values[:2]
    median = (np.median(values) - low) / (high - low) if low < high else 1
    strengths = np.geomspace(0.01, 30, 500)  # at a strength s, the tone t has the share sinh(st) / sinh(s)
    shares = np.sinh(_SKY_TONE * strengths) / np.sinh(strengths)
    strength = np.interp(-median, -shares, strengths)
    knots: NDArray[np.float64] = low + (high - low) * np.sinh(strength * tones) / np.sinh(strength)
    return knots


def analyse(
    engine: Engine, root: Node, part: Part, display: Display, limits: Limits, *, exact: bool
) -> Work[Analysis]:
    """Of a composite, it is the chosen channel's."""
    display = display.applied_to(root.descriptor).alone(root.extent.channels)
    limits = limits.each.get(key(display), limits)
    channels = shown_channels(display, root.extent.channels)
    summary = yield from engine.summary(root, part, channels)
    found = limits.ends(engine)
    edges = _edges(found, summary, display, limits)
    counts = np.zeros(BINS, np.int64)

    def count(image: Image) -> None:
        counts[:] += engine.statistics.histogram(image, channels, edges.astype(np.float32))

    yield from engine.scan(root, part, count)
    encoding = root.encoding
    low, high = (float(encoding.restore(end)) for end in found)
    if display.range.mode == "fixed":
        low, high = display.range.low, display.range.high
    return Analysis(
        summary.mapped(encoding.scale, encoding.offset), (low, high), encoding.restore(edges), counts, exact
    )


def unstretched(
    tones: NDArray[np.float64], ends: tuple[float, float], display: Display, knots: Table | None
) -> NDArray[np.float64]:
    """The stored values that get these tones: the inverse of `tone` in engine/colour.glsl."""
    if knots:
        return np.interp(tones, np.linspace(0, 1, _KNOTS), knots.values[:, 0])
    match display.stretch:
        case "log":
            tones = (1001.0**tones - 1) / 1000
        case "sqrt":
            tones = tones**2
        case "asinh":
            tones = np.sinh(tones * math.asinh(10)) / 10
        case "gamma":
            tones = tones**display.gamma
        case "srgb":
            tones = np.where(tones <= 0.04045, tones / 12.92, ((tones + 0.055) / 1.055) ** 2.4)
    return ends[0] * (1 - tones) + ends[1] * tones


def _of_composite(
    engine: Engine, root: Node, part: Part, display: Display, known: Mapping[Hashable, Limits]
) -> Work[Limits]:
    each = {}
    for channel in range(root.extent.channels):
        alone = display.alone(root.extent.channels, channel)
        each[key(alone)] = known.get(key(alone)) or (yield from find(engine, root, part, alone))
    return joined(engine, each)


def joined(engine: Engine, each: Mapping[Hashable, Limits]) -> Limits:
    """A composite's, from those of its channels."""
    texture = engine.tables.texture(Table.of([read_texel(engine, one.texture) for one in each.values()]))
    knots = [one.knots.values for one in each.values() if one.knots]
    return Limits(texture, Table.of(np.concatenate(knots)) if knots else None, each)


def _edges(
    ends: tuple[float, float], summary: Summary, display: Display, limits: Limits
) -> NDArray[np.float64]:
    """Bins that follow the stretch between the limits, with a margin on each side that has values."""
    low, high = ends if math.isfinite(ends[0]) else (0.0, 0.0)
    if not low < high:
        pad = max(abs(low) * 1e-3, 1e-30) if low else 0.5
        return np.linspace(max(low - pad, -FLOAT32_MAX), min(high + pad, FLOAT32_MAX), BINS + 1)
    before, after = (BINS // 8 * beyond for beyond in (summary.minimum < low, summary.maximum > high))
    inner = unstretched(np.linspace(0, 1, BINS + 1 - before - after), (low, high), display, limits.knots)
    reach = (inner[BINS // 8] - low, high - inner[-1 - BINS // 8])
    below = np.linspace(max(low - reach[0], -FLOAT32_MAX), low, before + 1)[:-1]
    above = np.linspace(high, min(high + reach[1], FLOAT32_MAX), after + 1)[1:]
    return np.maximum.accumulate(np.concatenate([below, inner, above]))


def _scattered_ranks(count: int) -> Ranks:
    """One rank from each of many equal shares: a fixed stride could land in a single column."""
    if count <= _EQUALIZE_SAMPLES:
        return np.arange(count)
    places = np.arange(_EQUALIZE_SAMPLES)
    jitter = places * places * 0.6180339887498949 % 1
    ranks: Ranks = ((places + jitter) * (count / _EQUALIZE_SAMPLES)).astype(np.int64)
    return ranks.clip(max=count - 1)
