"""Sorts DICOM frames into series, and a series into a stack."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from floatscope.gl import Axis

from . import axes
from .dicom_file import Frame, number_in, numbers_in

_SAME_PLACE = 1e-3  # mm
_EVEN = 0.02  # of the step: positions are written with few digits
_PARALLEL = 0.01  # the most by which direction cosines differ
_STORAGE = ("BitsAllocated", "PixelRepresentation", "PhotometricInterpretation")


def alike(one: Sequence[float], other: Sequence[float], tolerance: float) -> bool:
    return len(one) == len(other) and all(abs(a - b) <= tolerance for a, b in zip(one, other, strict=True))


def _stacks(found: Sequence[Frame]) -> Iterator[list[Frame]]:
    """A series is split by orientation and pixel size, since a scout is often filed with the scan after it.

    One file stays whole, and so do views that all differ, as those of a rotating projection do.
    """
    groups = defaultdict(list)
    for frame in found:
        file = frame.file
        groups[file.series, file.shape, *(str(file.header.get(key)) for key in _STORAGE)].append(frame)
    for frames in groups.values():
        parts: list[list[Frame]] = []
        for frame in frames if frames[0].file is not frames[-1].file else ():
            for part in parts:
                if alike(frame.orientation, part[0].orientation, _PARALLEL) and alike(
                    frame.spacing, part[0].spacing, 1e-4
                ):
                    part.append(frame)
                    break
            else:
                parts.append([frame])
        yield from parts if 0 < len(parts) < len(frames) else [frames]


def named_series(found: Sequence[Frame]) -> dict[str, list[Frame]]:
    """As "series 3 (CT)". The parts of a series, and series with one number, are 3.1, 3.2 and so on."""
    numbered = defaultdict(list)
    for frames in sorted(_stacks(found), key=lambda frames: min(frame.turn for frame in frames)):
        numbered[int(number_in(frames[0].file.header, "SeriesNumber"))].append(frames)
    named = {}
    for number, parts in sorted(numbered.items()):
        for index, frames in enumerate(parts, 1):
            modality = str(frames[0].file.header.get("Modality"))
            code = f" ({modality})" if re.fullmatch(r"[A-Z]{2,8}", modality) else ""
            named[f"series {number}{f'.{index}' * (len(parts) > 1)}{code}"] = frames
    return named


def arranged(frames: list[Frame], notes: list[str]) -> tuple[list[Frame], tuple[Axis, ...]]:
    """Along the normal to the slices. Where each place has as many frames, those are a further axis."""
    frames = sorted(frames, key=lambda frame: frame.turn)
    if len(frames) == 1:
        return frames, ()
    if not all(
        one.position and one.orientation and alike(one.orientation, frames[0].orientation, _PARALLEL)
        for one in frames
    ):
        return frames, (_unplaced(frames, notes),)
    normal = np.cross(frames[0].orientation[:3], frames[0].orientation[3:])
    normal /= np.linalg.norm(normal) or 1
    places: list[list[Frame]] = []
    depths: list[float] = []
    for depth, _, frame in sorted((float(normal @ one.position), n, one) for n, one in enumerate(frames)):
        if not depths or depth - depths[-1] > _SAME_PLACE:
            depths.append(depth)
            places.append([])
        places[-1].append(frame)
    places = [sorted(place, key=lambda frame: (frame.echo, frame.turn)) for place in places]
    if len({len(place) for place in places}) > 1:
        notes.append(
            "Some of its places have more images than others, so they are one stack, in spatial order."
        )
        return [frame for place in places for frame in place], (Axis("layer", len(frames)),)

    z = axes.measured("z", len(depths), "mm", None, [round(depth, 9) for depth in depths])
    if len(depths) > 1:
        step = (depths[-1] - depths[0]) / (len(depths) - 1)
        if np.abs(np.diff(depths) - step).max() < _EVEN * step:
            z = replace(z, step=float(f"{step:.9g}"))
        else:
            notes.append("Its slices are unevenly spaced, or some are missing.")
        run = np.subtract(places[-1][0].position, places[0][0].position)
        if (tilt := np.degrees(np.arctan2(np.linalg.norm(np.cross(run, normal)), run @ normal))) > 0.5:
            notes.append(
                f"Its slices are sheared by {tilt:.1f}°, as by a tilted gantry, and are not resampled."
            )
    echoes = [frame.echo for frame in places[0]]
    repeats = axes.measured("echo", len(echoes), "ms", None, echoes)
    repeats = repeats if repeats.placed else Axis("time" if len(set(echoes)) == 1 else "volume", len(echoes))
    ordered = [frame for volume in zip(*places, strict=True) for frame in volume]
    return ordered, tuple(axis for axis in (repeats, z) if axis.size > 1)


def _unplaced(frames: list[Frame], notes: list[str]) -> Axis:
    """A film, or slices that give at most their spacing."""
    header, size = frames[0].file.header, len(frames)
    if any(frame.file is not frames[0].file for frame in frames):
        notes.append("Its images are not parallel slices, so they are in the order of their numbers.")
        return Axis("layer", size)
    gaps = numbers_in(header, "FrameTimeVector", size)
    if (interval := number_in(header, "FrameTime")) or gaps:
        return axes.measured("time", size, "s", interval / 1000, (np.cumsum(gaps) / 1000).tolist())
    if (spacing := number_in(header, "SpacingBetweenSlices")) and number_in(header, "NumberOfSlices") == size:
        return axes.measured("z", size, "mm", spacing)
    return Axis("frame", size)
