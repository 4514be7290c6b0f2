"""The axes of a microscope's stack, from the numbers that its file gives."""

import math
from collections.abc import Sequence
from dataclasses import replace

from floatscope.gl import Axis, Grid


def number(value: object) -> float | None:
    """None unless it is, or spells, a finite number."""
    try:
        found = float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None
    return found if math.isfinite(found) else None


def converted(value: float, factor: float) -> float:
    """In another unit, without the rounding error that would turn 0.32 into 0.31999999999999995."""
    exact, short = value * factor, float(f"{value * factor:.12g}")
    return short if math.isclose(exact, short, rel_tol=1e-15) else exact


def pixel_grid(x: float | None, y: float | None, unit: str) -> Grid:
    """Instruments write 0 for a size that they do not know."""
    return Grid((abs(x), abs(y)), unit) if x and y else Grid()


def measured(name: str, size: int, unit: str, step: float | None, places: Sequence[float] = ()) -> Axis:
    """`places` count where there is one for each layer. A stated `step` still holds where they jitter."""
    axis = Axis(name, size, step or None)
    if len(set(places)) == len(places) == size > 1 and all(map(math.isfinite, places)):
        axis = axis.at(places)
        mean = (places[-1] - places[0]) / (size - 1)
        if step and not axis.step and abs(mean - step) < 0.1 * abs(step):
            axis = replace(axis, step=step)
    return replace(axis, unit=unit) if axis.placed else axis


def channels(size: int, names: Sequence[str], colours: Sequence[str]) -> Axis:
    """Names and colours count where there is one for each channel. Names that repeat are numbered."""
    labels = [
        name if name and names.count(name) == 1 else f"{name or 'channel'} {index + 1}"
        for index, name in enumerate(names)
    ]
    return Axis(
        "channel",
        size,
        labels=tuple(labels) if len(names) == size and any(names) else (),
        colours=tuple(colours) if len(colours) == size and all(colours) else (),
    )


def single_name(stack: Sequence[Axis]) -> tuple[str, ...]:
    """As Descriptor.band_names: the name of a lone channel, whose axis is dropped."""
    lone = all(axis.size == 1 for axis in stack)
    return next((axis.labels for axis in stack if axis.name == "channel" and lone), ())
