"""A sweep as text and as JSON, in milliseconds."""

from collections.abc import Iterator
from typing import Any

from .sweep import Point, Swept

_COLUMNS = {  # by heading: the field of a Point, and its key in JSON
    "first": ("first", "first_ms"),
    "drag": ("drag", "drag_ms"),
    "device": ("drag_device", "drag_device_ms"),
    "holes": ("holes_device", "drag_device_ms_with_holes"),
    "rest": ("rest", "rest_ms"),
}
_ALIKE = 1.25  # times within this factor of each other may share a line


def heading(size: int) -> str:
    return (
        f"Sliders at {size}², in ms a frame. first: the first call, with any compiling. drag: a new plan\n"
        "for a new value. device: the device's share of that. holes: its share with 1% holes. rest: one\n"
        "plan, again. A range shows its slowest times. ! marks a jump that the work does not explain.\n\n"
        f"{'slider':32}{'value':>17}" + "".join(f"{name:>9}" for name in _COLUMNS)
    )


def as_json(swept: Swept) -> dict[str, Any]:
    points = [
        {
            "value": point.value,
            **{key: 1e3 * getattr(point, field) for field, key in _COLUMNS.values()},
            "drag_ms_with_holes": 1e3 * point.holes,
            "work": point.work,
            "jumps": list(point.jumps),
        }
        for point in swept.points
    ]
    return {
        "stage": swept.slider.step.stage.name,
        "parameter": swept.slider.parameter.name,
        "fixed": dict(swept.slider.fixed),
        "shape": list(swept.shape),
        "points": points,
    }


def lines(swept: Swept, *, compact: bool) -> Iterator[str]:
    slider = swept.slider
    name = f"{slider.step.stage.name} {slider.parameter.name}"
    name += "".join(f", {other}={value:g}" for other, value in slider.fixed.items())
    for run in _runs(swept.points) if compact else ([point] for point in swept.points):
        values = " to ".join(dict.fromkeys(f"{point.value:g}" for point in (run[0], run[-1])))
        times = (1e3 * max(getattr(point, field) for point in run) for field, _ in _COLUMNS.values())
        figures = "".join(f"{ms:9.{2 if ms < 100 else 0}f}" for ms in times)
        mark = f"  ! {', '.join(run[0].jumps)}" if run[0].jumps else ""
        yield f"{name:32}{values:>17}{figures}{mark}"
        name = ""


def _runs(points: list[Point]) -> list[list[Point]]:
    """Neighbours that take the device about the same time."""
    runs: list[list[Point]] = []
    for point in points:
        times = [one.drag_device for one in (*(runs[-1] if runs else ()), point)]
        if runs and not point.jumps and max(times) <= _ALIKE * min(times):
            runs[-1].append(point)
        else:
            runs.append([point])
    return runs
