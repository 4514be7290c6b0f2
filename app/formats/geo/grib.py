"""GRIB's messages as named layers, from which `--select` takes one, or all of one quantity."""

import datetime
import io
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from floatscope.gl import Axis, FloatscopeError

from ..contract import ReadRequest, StoredRaster
from ..failures import logged_by, silencing_stderr
from . import gdal

Tags = Mapping[str, str]

_ALL = "all messages"
_UNITS = {"C": "°C", "-": ""}  # GDAL converts kelvin
_TAIL_BYTES = 1 << 16  # messages may be padded to whole records
_EPOCH = datetime.datetime(1970, 1, 1)


def by_message(source: StoredRaster, file: Any, request: ReadRequest) -> StoredRaster:
    messages = gdal.band_tags(file)
    times = [_time(tags) for tags in messages]
    labels = [
        f"{_element(tags)} {_level(tags)}" + (f", {time:%Y-%m-%d %H:%M}" if len(set(times)) > 1 else "")
        for tags, time in zip(messages, times, strict=True)
    ]
    elements = defaultdict(list)
    for index, tags in enumerate(messages):
        elements[_element(tags)].append(index)
    picks = {_ALL: list(range(len(messages)))}
    picks |= {name: found for name, found in elements.items() if 1 < len(found) < len(messages)}
    aliases: dict[str, tuple[str, ...]] = dict.fromkeys(picks, ()) | {
        _ALL: ("all", *elements)[: 1 + (len(elements) == 1)]
    }
    for index, label in enumerate(labels):  # numbered from 1, as wgrib2, ecCodes and GDAL do
        picks[name := f"{index + 1}: {label}"] = [index]
        aliases[name] = (str(index + 1), label, _element(messages[index]))
    choice = request.choose(aliases)
    picked = picks[choice.name]
    chosen = [messages[index] for index in picked]
    misfits: set[int] = set()

    def fetch(layer: int, rows: slice, columns: slice) -> NDArray[Any]:
        with logged_by("rasterio") as heard, silencing_stderr():
            values = source.fetch(index := picked[layer], rows, columns)
        if any("Georeferencing of band" in line for line in heard):  # said only once, while it is decoded
            misfits.add(index)
        if index in misfits:
            raise FloatscopeError(
                f"its message {index + 1} lies on another grid than its first: split it, as grib_copy does"
            )
        return values

    units = {tags.get("GRIB_UNIT", "").strip("[]") for tags in chosen}
    unit = units.pop() if len(units) == 1 else ""
    names = tuple(labels[index] for index in picked)
    header = replace(
        source.header,
        stack=(_axis(chosen, names),),
        unit=_UNITS.get(unit, unit),
        band_names=names if len(picked) == 1 else (),
    )
    metadata = {
        f"{index + 1}/{key}" if len(picked) > 1 else key: value
        for index in picked
        for key, value in messages[index].items()
    }
    return StoredRaster(
        header,
        fetch,
        source.dtype,
        (len(picked), header.height, header.width),
        tuple(source.packings[index] for index in picked),
        choice if len(messages) > 1 else replace(choice, name="", names=()),
        metadata,
    )


def _axis(messages: Sequence[Tags], labels: tuple[str, ...]) -> Axis:
    """Time, where the messages differ in nothing else."""
    times = [_time(tags) for tags in messages]
    if len({(_element(tags), _level(tags)) for tags in messages}) > 1 or not 1 < len(set(times)) == len(
        times
    ):
        return Axis("band", len(messages), labels=labels)
    dates = tuple(f"{time:%Y-%m-%d %H:%M}" for time in times)
    axis = Axis("time", len(times), unit="hours", labels=dates, epoch=f"{times[0]:%Y-%m-%d %H:%M:%S}")
    return axis.at((time - times[0]).total_seconds() / 3600 for time in times)


def _element(tags: Tags) -> str:
    return tags.get("GRIB_ELEMENT", "unknown")


def _level(tags: Tags) -> str:
    return tags.get("GRIB_SHORT_NAME", "")


def _time(tags: Tags) -> datetime.datetime:
    return _EPOCH + datetime.timedelta(seconds=int(tags.get("GRIB_VALID_TIME", "0").split()[0]))


def check_end(path: Path) -> None:
    """Refuses a file whose last message is cut short."""
    with path.open("rb") as file:
        file.seek(max(0, file.seek(0, io.SEEK_END) - _TAIL_BYTES))
        _, end, after = file.read().rpartition(b"7777")
    if not end or b"GRIB" in after:
        raise FloatscopeError("it is truncated: its last message has no end")
