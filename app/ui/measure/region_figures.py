"""What is measured in a region, for source and result, and the tables that are made of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from floatscope.gl import SOURCE

from ...data.coordinates import System
from ...measure.geometry import Geometry, geometry
from ...measure.region import Figures, figures, less_background
from ...measure.shapes import Aperture, Roi, kind_of
from ..bridge.values import Values, units_of
from .mark_field import as_text

NAMES = ("Count", "No data", "Infinite", "Min", "Max", "Mean", "Std dev", "Median", "Sum")
OF_APERTURES = ("Background", "Net sum")
SIDES = ("Source", "Result")


@dataclass(frozen=True)
class RegionFigures:
    region: Roi
    geometry: Geometry
    source: Figures | None
    result: Figures
    photometry: tuple[tuple[float, ...], ...]  # the source's and the result's OF_APERTURES, or nothing
    processed: bool  # False where the result is the source itself
    dtype: np.dtype[Any]
    channels: str  # those that count, where there are several
    units: tuple[str, str]  # the source's and the result's

    def numbers(self, side: str) -> dict[str, float]:
        """By name. Empty for a source that has no values of its own here."""
        if (found := self.source if side == "Source" else self.result) is None:
            return {}
        summary = found.summary
        rest = (summary.minimum, summary.maximum, summary.mean, summary.std, found.median, found.sum)
        numbers = (summary.count, summary.holes, summary.infinite, *map(float, rest))
        photometry = self.photometry[SIDES.index(side)]
        return dict(zip(NAMES + OF_APERTURES, numbers + photometry, strict=False))


def measured(values: Values, region: Roi) -> RegionFigures:
    header, read = values.frame.descriptor, values.shown(values.result)
    annulus = region.annulus(header.extent.region()) if isinstance(region, Aperture) else None
    result, net = figures(read, region), less_background(read, region, annulus) if annulus else ()
    source, source_net = (None, ()) if values.is_processed else (result, net)
    if source is None and values.has_source and (pairs := values.pairs):
        read, ground = values.shown(partial(values.file, SOURCE)), pairs.ground(region)
        source = figures(read, ground)
        source_net = less_background(read, ground, pairs.ground(annulus)) if annulus else ()
    counted = values.counted(header.channels)
    names = ", ".join(channel.name for channel in header.roles[counted.start : counted.stop])
    return RegionFigures(
        region,
        geometry(region, header.grid),
        source,
        result,
        (source_net, net),
        values.is_processed,
        header.dtype,
        "RGB" if header.is_colour and len(counted) > 1 else names if header.channels > 1 else "",
        units_of(values.frame),
    )


def names_in(found: Sequence[RegionFigures]) -> tuple[str, ...]:
    return NAMES + OF_APERTURES * any(isinstance(one.region, Aperture) for one in found)


def square(unit: str) -> str:
    return unit if unit == "px" else f"{unit}²"


def by_figure(found: Sequence[RegionFigures], world: System | None) -> list[list[Any]]:
    """A row for each figure, and two columns for each region."""
    sides = [(number, one, side) for number, one in enumerate(found, 1) for side in SIDES]
    columns = [
        one.numbers(side) | (_whereabouts(one, world) if side == "Result" else {}) for _, one, side in sides
    ]
    titles = [f"{side} {number}" if len(found) > 1 else side for number, _, side in sides]
    names = (*names_in(found), *_whereabouts(found[0], world))
    return [["", *titles], *([name, *(column.get(name, "") for column in columns)] for name in names)]


def by_region(found: Sequence[RegionFigures], world: System | None) -> list[list[Any]]:
    """A row for each region's result, and one for its source where that differs."""
    rows = [
        {"region": number, "shape": kind_of(one.region), "place": as_text(one.region)}
        | _whereabouts(one, world)
        | {"values": side.lower(), "channels": one.channels * (side == "Result"), "unit": unit}
        | {name: numbers.get(name, "") for name in names_in(found)}
        for number, one in enumerate(found, 1)
        for side, unit in zip(SIDES, one.units, strict=True)
        if (numbers := one.numbers(side)) and (one.processed or side == "Result")
    ]
    titles = [title[0].lower() + title[1:] for title in rows[0]]
    return [titles, *([*row.values()] for row in rows)]


def _whereabouts(found: RegionFigures, world: System | None) -> dict[str, Any]:
    area, unit, centroid = found.geometry
    numbers = {f"Area ({square(unit)})": area, "Centroid column": centroid[0], "Centroid row": centroid[1]}
    if world:
        for name, place in zip(world.names, world.places(*centroid), strict=True):
            numbers[f"Centroid {name}" + f" ({world.unit})" * bool(world.unit)] = float(place)
    return numbers
