"""OME-Zarr's pyramids: their axes, calibration and channels."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import Axis, Grid

from ..access.overviews import overview_region
from ..contract import StoredRaster
from ..units import canonical, in_unit
from .dimensions import image_plane
from .variables import Variable, variable_source

_NAMES = {"t": "time", "time": "time", "c": "channel", "channel": "channel"}


def pyramid_source(
    levels: Sequence[Variable], pyramid: Mapping[str, Any], said: Mapping[str, Any], notes: list[str]
) -> StoredRaster:
    """`levels` start with the largest. `said` are the attributes of the group that lists `pyramid`."""
    axes = _axes(levels[0].array.shape, pyramid, said.get("omero", {}).get("channels", ()))
    names = [axis.name for axis in axes]
    source, *reduced = (
        variable_source(replace(level, dimensions=names), lambda _: None, notes)
        for level in levels
        if len(level.array.shape) == len(names)
    )
    plane = image_plane(axes, [None] * len(axes))
    y, x = (axes[number] for number in plane)
    grid = Grid((x.step, in_unit(y.step, y.unit, x.unit)), x.unit) if x.step and y.step else Grid()
    stack = tuple(axis for number, axis in enumerate(axes) if number not in plane)
    source = source.described(grid=grid, flavour="ome")
    overviews = [one for one in reversed(reduced) if one.header.shape[:-2] == source.header.shape[:-2]]

    def fetch(layer: int, rows: slice, columns: slice) -> NDArray[Any]:
        for overview in overviews:
            if near := overview_region(source.header.shape[-2:], overview.header.shape[-2:], rows, columns):
                return overview.fetch(layer, *near.region)[near.picks]
        return source.fetch(layer, rows, columns)

    return replace(source, header=replace(source.header, stack=stack), fetch=fetch)


def _axes(shape: Sequence[int], pyramid: Mapping[str, Any], channels: Sequence[Any]) -> list[Axis]:
    listed = pyramid.get("axes", "tczyx"[-len(shape) :])
    steps, starts, scaled = np.ones(len(shape)), np.zeros(len(shape)), False
    for owner in (pyramid["datasets"][0], pyramid):
        for change in owner.get("coordinateTransformations", ()):
            steps *= np.abs(change.get("scale", 1))
            starts = starts * change.get("scale", 1) + change.get("translation", 0)
            scaled |= "scale" in change
    axes = []
    for entry, size, step, start in zip(listed, shape, steps.tolist(), starts.tolist(), strict=True):
        said = {"name": entry} if isinstance(entry, str) else entry
        axis = Axis(_NAMES.get(said.get("type", said["name"]).lower(), said["name"]), size)
        if axis.name == "channel":
            axis = _named(axis, channels)
        elif scaled and step:
            axis = axis.at(start + step * np.arange(size)) if start else axis
            axis = replace(axis, step=step, unit=canonical(said.get("unit")))
        axes.append(axis)
    return axes


def _named(axis: Axis, channels: Sequence[Any]) -> Axis:
    if len(channels) != axis.size:
        return axis
    labels = tuple(str(channel.get("label", "")) for channel in channels)
    colours = tuple("#" + str(channel.get("color")).lstrip("#").lower() for channel in channels)
    coloured = all(re.fullmatch("#[0-9a-f]{6}", colour) for colour in colours)
    return replace(axis, labels=labels if any(labels) else (), colours=colours if coloured else ())
