"""Source and result along a line, through the layers or about a centre, for the plot and as CSV."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import SOURCE, Floats, Region

from ...data import coordinates
from ...data.prefixes import Prefixed, prefixed
from ...measure.geometry import geometry
from ...measure.means import Rings, layer_means, ring_means, ring_width
from ...measure.profile import profile, stations
from ...measure.shapes import Aperture, Pixel, Roi, Shape, Transect
from ...measure.tables import write_table
from ..bridge.values import Values, shares_scale, units_of
from .traces import Trace, of_channels, of_regions

_LAYERS_A_READ = 64


class Samples(NamedTuple):
    """Of one mark, each as (sample, channel)."""

    source: Floats | None
    result: Floats


@dataclass(frozen=True, eq=False)
class Curves:
    title: str  # of `along`, with its unit
    along: NDArray[np.float64]
    places: dict[str, Sequence[Any]]  # more that says where each sample is
    source: Floats | None  # (sample, curve)
    result: Floats
    traces: dict[str, tuple[Trace, ...]]  # of the curves of "source" and of "result"
    one_scale: bool
    processed: bool  # False where the result is the source itself
    dates: Sequence[str] = ()  # of the samples, where `along` counts time from an epoch
    units: tuple[str, str] = ("", "")  # the source's and the result's
    axis: int | None = None  # of the picture's stack, where the samples are its layers

    @cached_property
    def readable(self) -> "Curves":
        """For the plot, in the units that suit its numbers."""
        title, along = self.title, self.along
        if named := re.fullmatch(r"(.*?) \((.*)\)", title):
            shown = prefixed(_largest(along), named[2])
            title, along = f"{named[1]} ({shown.unit})", _rescaled(along, shown)
        sizes = [0.0 if one is None else _largest(one) for one in (self.source, self.result)]
        source, result = map(prefixed, [max(sizes)] * 2 if self.one_scale else sizes, self.units)
        return replace(
            self,
            title=title,
            along=along,
            source=None if self.source is None else _rescaled(self.source, source),
            result=_rescaled(self.result, result),
            units=(source.unit, result.unit),
        )


def along_line(values: Values, line: Transect) -> Curves:
    image, (columns, rows) = values.frame.extent.region(), stations(line)
    distances, unit = coordinates.distances(values.frame.descriptor.grid, columns, rows)
    source = None
    if values.has_source and (pairs := values.pairs):
        held = pairs.source.extent.region()
        source = profile(partial(values.file, SOURCE), image, line, pairs.to_source, held)
    places = {"column": columns.tolist(), "row": rows.tolist()}
    samples = Samples(source, profile(values.result, image, line))
    return _curves(values, f"distance ({unit})", distances, places, [samples])


def first_along(stack: tuple[int, ...], along: int, layer: int) -> int:
    """The first layer along one axis, where the others stay as they are."""
    stride = math.prod(stack[along + 1 :])
    return layer - layer // stride % stack[along] * stride


def at_point(values: Values, pixel: Pixel, along: int) -> Curves:
    layers, region = _layers(values, along), pixel.bounds
    run = _LAYERS_A_READ if layers.step == 1 else 1
    runs = (range(first, min(first + run, layers[-1] + 1)) for first in layers[::run])
    result = np.concatenate([values.results(region, one) for one in runs])[:, 0, 0]
    source = np.stack([values.source(region, one)[0, 0] for one in layers]) if values.has_source else None
    return through_layers(values, [Samples(source, result)], along)


def means_by_layer(values: Values, region: Roi, along: int) -> Samples:
    def read_source(tile: Region, run: range) -> Floats:
        return np.stack([values.file(SOURCE, tile, layer) for layer in run])

    layers = _layers(values, along)
    result = layer_means(values.results, region, layers)
    if values.is_processed and values.has_source and values.pairs:
        return Samples(layer_means(read_source, values.pairs.ground(region), layers), result)
    return Samples(None if values.is_processed else result, result)


def through_layers(values: Values, samples: Sequence[Samples], along: int) -> Curves:
    axis = values.frame.descriptor.stack[along]
    places: dict[str, Sequence[Any]] = {"index": range(axis.size)}
    dates = axis.labels if axis.epoch else ()
    title = f"{axis.name} ({axis.full_unit})" if axis.placed and axis.unit else axis.name
    if dates:
        places[title], title = axis.positions.tolist(), axis.name
    elif len(axis.labels) == axis.size:
        places["label"] = axis.labels
    return replace(_curves(values, title, axis.positions, places, samples), dates=dates, axis=along)


def means_by_ring(values: Values, region: Roi) -> Samples:
    """About an aperture's centre, out through its annulus. About another region's centroid, inside it."""
    header = values.frame.descriptor
    shape: Shape
    if isinstance(region, Aperture):
        shape, centre = replace(region.annulus(header.extent.region()), inner=0), region.centre
    else:
        shape, centre = region, geometry(region, header.grid).centroid
    rings = Rings.over(shape.bounds, centre, header.grid, _ring_width(values)[0])
    result = ring_means(values.result, shape, rings)
    if values.is_processed and values.has_source and (pairs := values.pairs):
        seen = rings.seen_from(pairs.to_source.inverse)
        return Samples(ring_means(partial(values.file, SOURCE), pairs.ground(shape), seen), result)
    return Samples(None if values.is_processed else result, result)


def about_centres(values: Values, samples: Sequence[Samples]) -> Curves:
    """As far as the last ring that has a value."""
    filled = (
        np.flatnonzero(np.isfinite(side).any(axis=1)) for one in samples for side in one if side is not None
    )
    count = 1 + max(int(rings.max(initial=0)) for rings in filled)

    def fitted(means: Floats) -> Floats:
        return np.pad(means[:count], ((0, max(0, count - len(means))), (0, 0)), constant_values=np.nan)

    width, unit = _ring_width(values)
    samples = [
        Samples(None if one.source is None else fitted(one.source), fitted(one.result)) for one in samples
    ]
    return _curves(values, f"radius ({unit})", np.arange(count, dtype=np.float64) * width, {}, samples)


def write_csv(curves: Curves, path: Path) -> None:
    table: list[tuple[str, Any]] = [(curves.title, curves.dates or curves.along), *curves.places.items()]
    for side, values in (("source", curves.source), ("result", curves.result)):
        if values is not None:
            titles = (f"{side} {trace.title}".strip() for trace in curves.traces[side])
            table += zip(titles, values.T, strict=True)
    write_table(zip(*([title, *cells] for title, cells in table), strict=True), path)


def _layers(values: Values, along: int) -> range:
    stack = values.frame.extent.stack
    first, stride = first_along(stack, along, values.frame.layer), math.prod(stack[along + 1 :])
    return range(first, first + stride * stack[along], stride)


def _ring_width(values: Values) -> tuple[float, str]:
    """By the pixel in the middle, so that all regions have the same rings."""
    header = values.frame.descriptor
    return ring_width(header.grid, ((header.width - 1) / 2, (header.height - 1) / 2))


def _curves(
    values: Values,
    title: str,
    along: NDArray[np.float64],
    places: dict[str, Sequence[Any]],
    samples: Sequence[Samples],
) -> Curves:
    """With a curve for each channel of each mark."""
    frame, sources = values.frame, [one.source for one in samples if one.source is not None]
    traces = {
        side: of_regions(of_channels(values, first.shape[1], source=side == "source"), len(samples))
        for side, first in samples[0]._asdict().items()
        if first is not None
    }
    source, result = np.hstack(sources) if sources else None, np.hstack([one.result for one in samples])
    curves = Curves(title, along, places, source, result, traces, shares_scale(frame), values.is_processed)
    return replace(curves, units=units_of(frame))


def _largest(values: NDArray[Any]) -> float:
    return float(np.abs(values).max(where=np.isfinite(values), initial=0))


def _rescaled(values: NDArray[Any], shown: Prefixed) -> NDArray[Any]:
    return values if shown.size == 1 else values.astype(float) / float(shown.size)
