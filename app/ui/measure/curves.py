"""Source and result along a line or through the layers, for the plot and as CSV."""

import csv
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import SOURCE, Floats, members

from ...data import coordinates
from ...data.prefixes import Prefixed, prefixed
from ...formats.access.atomic import replacing
from ...formats.failures import explaining
from ...measure.profile import profile, stations
from ...measure.shapes import Pixel, Transect
from ..bridge.values import Values, shares_scale, units_of

_LAYERS_A_READ = 64


@dataclass(frozen=True, eq=False)
class Curves:
    title: str  # of `along`, with its unit
    along: NDArray[np.float64]
    places: dict[str, Sequence[Any]]  # more that says where each sample is
    source: Floats | None  # (sample, channel)
    result: Floats
    one_scale: bool
    processed: bool  # False where the result is the source itself
    dates: Sequence[str] = ()  # of the samples, where `along` counts time from an epoch
    units: tuple[str, str] = ("", "")  # the source's and the result's
    names: tuple[str, ...] = ()  # of the result's channels, where a stage has named them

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
    return _curves(
        values, f"distance ({unit})", distances, places, source, profile(values.result, image, line)
    )


def through_layers(values: Values, pixel: Pixel, along: int) -> Curves:
    """Along one axis of the picture's stack, where the others stay as they are."""
    stack, region = values.frame.extent.stack, pixel.bounds
    axis, stride = values.frame.descriptor.stack[along], math.prod(stack[along + 1 :])
    layer = values.frame.layer
    layers = members(stack, along, layer // (stride * axis.size) * stride + layer % stride)
    run = _LAYERS_A_READ if stride == 1 else 1
    runs = (range(first, min(first + run, layers[-1] + 1)) for first in layers[::run])
    result = np.concatenate([values.results(region, one) for one in runs])[:, 0, 0]
    source = np.stack([values.source(region, one)[0, 0] for one in layers]) if values.has_source else None
    places: dict[str, Sequence[Any]] = {"index": range(axis.size)}
    dates = axis.labels if axis.epoch else ()
    title = f"{axis.name} ({axis.full_unit})" if axis.placed and axis.unit else axis.name
    if dates:
        places[title], title = axis.positions.tolist(), axis.name
    elif len(axis.labels) == axis.size:
        places["label"] = axis.labels
    return replace(_curves(values, title, axis.positions, places, source, result), dates=dates)


def write_csv(curves: Curves, path: Path) -> None:
    """With every digit. A hole is an empty cell."""
    table: list[tuple[str, Any]] = [(curves.title, curves.dates or curves.along), *curves.places.items()]
    for name, values in (("source", curves.source), ("result", curves.result)):
        if values is not None:
            channels = (name == "result" and curves.names) or range(values.shape[1])
            titles = [f"{name} {one}" for one in channels] if len(channels) > 1 else [name]
            table += zip(titles, values.T, strict=True)
    with (
        explaining("write", path),
        replacing(path) as temporary,
        temporary.open("w", newline="", encoding="utf-8") as file,
    ):
        rows = zip(*([title, *cells] for title, cells in table), strict=True)
        csv.writer(file).writerows([_cell(value) for value in row] for row in rows)


def _curves(
    values: Values,
    title: str,
    along: NDArray[np.float64],
    places: dict[str, Sequence[Any]],
    source: Floats | None,
    result: Floats,
) -> Curves:
    frame = values.frame
    curves = Curves(title, along, places, source, result, shares_scale(frame), values.is_processed)
    return replace(curves, units=units_of(frame), names=values.names)


def _largest(values: NDArray[Any]) -> float:
    return float(np.abs(values).max(where=np.isfinite(values), initial=0))


def _rescaled(values: NDArray[Any], shown: Prefixed) -> NDArray[Any]:
    return values if shown.size == 1 else values.astype(float) / float(shown.size)


def _cell(value: Any) -> str:
    if isinstance(value, str):  # from a file, and a spreadsheet would run it as a formula
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return "" if math.isnan(value) else str(value)
