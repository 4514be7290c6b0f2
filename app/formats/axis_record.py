"""What an export says about its axes for Floatscope alone, as JSON.

A format's own fields are filled too, for other programs, but few have room for all of it: uneven coordinates,
a calendar, channel colours, or the origin and the way up of a specimen.
"""

import json
import math
import re
from dataclasses import replace
from typing import Any

from floatscope.gl import Axis, Descriptor

from ..data.coordinates import HEADINGS, ZERO, headings, zero_pixel
from .captions import image_name
from .dates import dated


def record(header: Descriptor, *, coordinates: bool = True) -> str:
    """Empty where there is nothing to say. Without `coordinates`, the format itself must hold those."""

    def fields(axis: Axis) -> dict[str, Any]:
        said = {name: getattr(axis, name) for name in Axis.__dataclass_fields__ if name != "picked"}
        left_out = ("labels",) * bool(axis.epoch) + ("coordinates", "step", "unit") * (not coordinates)
        return {name: value for name, value in said.items() if value and name not in left_out} | (
            {"unit": axis.unit} if axis.epoch else {}
        )

    said: dict[str, Any] = {}
    if any(axis.coordinates or axis.labels or axis.colours or axis.step for axis in header.stack):
        said["axes"] = [fields(axis) for axis in header.stack if axis.size > 1]
    if name := image_name(header):
        said["name"] = name
    calibrated = header.grid.pixel_size and not header.grid.transform and "fits" not in header.native
    if ZERO in header.native or (calibrated and any((*zero_pixel(header), *headings(header)))):
        said[ZERO] = zero_pixel(header)
        said |= {HEADINGS: turn} if (turn := headings(header)) else {}
    return json.dumps(said) if said else ""


def restored(header: Descriptor, text: str | bytes, notes: list[str]) -> Descriptor:
    """`header` as the format's own fields give it, with what a record adds."""
    try:
        said = json.loads(text or "{}")
        stack, records = list(header.stack), said.get("axes", [])
        places = [place for place, axis in enumerate(stack) if axis.size > 1]
        if [stack[place].size for place in places] == [fields["size"] for fields in records]:
            for place, fields in zip(places, records, strict=True):
                stack[place] = _axis(stack[place], fields, notes)
        names = header.band_names or ((str(said["name"]),) if "name" in said else ())
        native = dict(header.native)
        if ZERO in said:
            column, row = map(_number, said[ZERO])
            native[ZERO] = column, row
        if HEADINGS in said:
            a, d, b, e = native[HEADINGS] = tuple(map(_number, said[HEADINGS]))
            if not 1e-3 < abs(a * e - b * d) < 2:
                raise ValueError
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
        notes.append("Floatscope's record of its axes is damaged, and is not used.")
        return header
    return replace(header, stack=tuple(stack), band_names=names, native=native)


def _axis(found: Axis, fields: dict[str, Any], notes: list[str]) -> Axis:
    lists: dict[str, Any] = {
        name: tuple(map(kind, fields.get(name, ())))
        for name, kind in (("labels", str), ("colours", _colour), ("coordinates", _number))
    }
    if any(len(values) not in (0, found.size) for values in lists.values()):
        raise ValueError
    texts: dict[str, Any] = {name: str(fields.get(name, "")) for name in ("name", "epoch", "calendar")}
    axis = replace(found, **texts, labels=lists["labels"], colours=lists["colours"])
    if fields.keys() & {"step", "coordinates"}:
        step = _number(fields["step"]) if "step" in fields else None
        axis = replace(axis, step=step, coordinates=lists["coordinates"], unit="")
    axis = dated(replace(axis, unit=str(fields.get("unit", axis.unit))), notes)
    renamed = found.labels and found.labels != axis.captions  # by another program, since the export
    return replace(axis, labels=found.labels) if renamed else axis


def _number(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError
    return float(value)


def _colour(value: Any) -> str:
    if not re.fullmatch("#[0-9a-f]{6}", value):
        raise ValueError
    return str(value)
