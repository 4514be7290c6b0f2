"""Which sliders are swept, and through which values."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from floatscope.gl import SOURCE, Parameter, Stage, Step

from ..recipe import Recipe
from ..ui.controls.scale import Figures, Scale, scale_for

_STOPS, _FEW_STOPS = 7, 3  # along a span, with both ends
_NUDGE = 2**-20  # float32 still tells such neighbours apart

_SQUARES, _RAYS = (31, 201), (10, 20, 28)
# Values that the manual and other libraries quote, by stage and parameter. They are swept besides the span.
_QUOTED: Mapping[tuple[str, str], tuple[float, ...]] = {
    ("gaussian", "sigma"): (1, 4, 16, 64),
    ("median", "size"): (5, 7, 9, 21),
    ("opening", "size"): _SQUARES,
    ("box", "size"): (15, *_SQUARES),
    ("local_std", "size"): _SQUARES,
    ("sky_view", "radius"): _RAYS,
    ("openness", "radius"): _RAYS,
    ("shadow", "altitude"): (1, 5, 20),
    ("bilateral", "sigma_spatial"): (2, 8),
}
# Sweeps with a second parameter away from its default: that one's value, the slider, and its values.
_COMBINED: Mapping[str, tuple[Mapping[str, float], str, tuple[float, ...]]] = {
    "sky_view": ({"directions": 32}, "radius", (50, 100)),
    "openness": ({"directions": 32}, "radius", (50, 100)),
    "deconvolve": ({"num_iter": 50}, "sigma", (2.5, 5)),
}


@dataclass(frozen=True)
class Slider:
    step: Step  # with the values of the other parameters
    parameter: Parameter
    scale: Scale
    values: tuple[float, ...]  # ascending
    fixed: Mapping[str, float]  # the other parameters that are not at their defaults

    def at(self, value: float) -> Step:
        return self.step.with_values({self.parameter.name: value})


def numeric(stage: Stage) -> list[Parameter]:
    return [one for one in stage.parameters.values() if one.kind in ("float", "int")]


def sets_the_work(parameter: Parameter) -> bool:
    """Whether it is a length or a count, with which the work may grow."""
    return parameter.unit in ("px", "layers") or (parameter.kind == "int" and not parameter.unit)


def of_stage(stage: Stage, figures: Figures, *, few: bool) -> Iterator[Slider]:
    """With the spans that the window gives them on an input with these figures."""
    images = set(stage.optional_ports).difference(stage.kernel_ports, stage.true_ports)  # no PSF or mask
    wired = Step(stage).with_links(dict.fromkeys(images, SOURCE))
    (step,) = Recipe((wired.settled(figures),)).steps  # which gives it a colormap
    for parameter in numeric(stage):
        scale = scale_for(parameter, figures)
        if few or not sets_the_work(parameter):
            values = _spread(scale, _FEW_STOPS, () if few else _QUOTED.get((stage.name, parameter.name), ()))
        else:
            named = [
                *_QUOTED.get((stage.name, parameter.name), ()),
                parameter.check(step.value(parameter.name)),
            ]
            beyond = [parameter.maximum] if parameter.unit == "px" and parameter.maximum else []
            values = _spread(
                scale, _STOPS, tuple(one for one in (*named, *beyond) if isinstance(one, int | float))
            )
        yield Slider(step, parameter, scale, values, {})
    if stage.group and stage.name in _COMBINED and not few:
        fixed, name, values = _COMBINED[stage.name]
        parameter = stage.parameters[name]
        yield Slider(step.with_values(fixed), parameter, scale_for(parameter, figures), values, fixed)


def _spread(scale: Scale, stops: int, named: tuple[float, ...]) -> tuple[float, ...]:
    """Evenly along the slider, but for stops that nearly repeat a named value."""
    low, *inner, high = (scale.value(round(stop * scale.last / (stops - 1))) for stop in range(stops))
    apart = [one for one in inner if not any(math.isclose(one, other, rel_tol=0.15) for other in named)]
    return tuple(sorted({int(one) if scale.stride else float(one) for one in (low, *apart, high, *named)}))


def nearby(scale: Scale, value: float) -> Iterator[float]:
    """What a drag around `value` gives: never one value twice in a row, and never the same float twice.

    Whole numbers take turns with their neighbour, starting there.
    """
    direction = -1 if value > scale.low else 1
    if scale.stride:
        return itertools.cycle((value + direction * scale.stride, value))
    size = abs(value) if scale.log else max(abs(value), scale.high - scale.low)
    return (value + direction * count * size * _NUDGE for count in itertools.count(1))
