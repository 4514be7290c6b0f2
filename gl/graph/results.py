"""What a step's result is, given what its inputs are."""

import math
from collections.abc import Mapping
from dataclasses import replace

from ..errors import FloatscopeError
from ..language.chain import Step
from ..language.stage import COMPONENTS, INPUT, Stage
from .descriptor import Descriptor
from .encoding import PLAIN, Encoding

_LEAST_NORMAL = 2.0**-126  # of float32


def encodings(stage: Stage, given: Encoding) -> tuple[Encoding, Encoding]:
    """The encoding in which the stage sees its input, and that of its result."""
    match stage.offset:
        case "keeps":
            return given, given
        case "removes":
            return given, Encoding(scale=given.scale)
        case "ignores":
            return replace(given, scale=1.0), PLAIN
        case "cancels":
            return given, PLAIN
    return PLAIN, PLAIN


def mapping(given: Encoding, seen: Encoding) -> tuple[float, float]:
    """The factor and the term that turn stored values into those that a stage sees."""
    return given.scale / seen.scale, (given.offset - seen.offset) / seen.scale


def lost_detail(given: Encoding, seen: Encoding) -> float:
    """The step in true values that the stage's view cannot resolve, where that matters, else 0."""
    shift = abs(given.offset - seen.offset) / seen.scale
    if shift > 3e38 or not _LEAST_NORMAL <= given.scale / seen.scale < 2.0**40:
        raise FloatscopeError("Its input lies beyond the range of float32, which this stage computes in.")
    step = math.ldexp(seen.scale, math.frexp(shift)[1] - 24) if shift else 0.0
    step = (
        max(step, _LEAST_NORMAL * seen.scale) if given.scale < seen.scale else step
    )  # devices flush less to 0
    return step if step > 2e-5 * given.spread > 0 else 0.0


def check_input(stage: Stage, given: Descriptor) -> None:
    if stage.takes_stack and not (given.stack if stage.selection else given.extent.depth > 1):
        raise FloatscopeError("This stage works across layers, and its input is a single image.")
    if stage.layers == "reduce" and stage.takes_statistics:
        raise FloatscopeError("A stage that reduces the layers cannot read its input's statistics.")


def channels(stage: Stage, inputs: list[Descriptor]) -> int:
    """Of the result of `process`. Colour gains no alpha from a further input."""
    returns = stage.passes[-1].returns
    if stage.packs:
        return len(stage.channel_names) or COMPONENTS[returns]
    if stage.channels == "rgb":
        return 3 + inputs[0].has_alpha
    counts = [one.channels for one in inputs[: 1 if inputs[0].channels > 1 else None]]
    return 1 if stage.channels == "1" else max(COMPONENTS[returns], *counts)


def _channel_names(stage: Stage, inputs: list[Descriptor], channels: int) -> tuple[str, ...]:
    if channels == 1 or stage.packs or stage.channels == "rgb" or stage.passes[-1].returns != "float":
        return stage.channel_names if channels > 1 else ()
    return next((one.channel_names for one in inputs if one.channels == channels), ())


def described(stage: Stage, inputs: list[Descriptor], channels: int, encoding: Encoding) -> Descriptor:
    """The result's descriptor, before any change of its shape but `layers: reduce`."""
    given = inputs[0]
    result = changed(
        given,
        channels=channels,
        channel_names=_channel_names(stage, inputs, channels),
        band_names=() if stage.packs else given.band_names,
        encoding=encoding,
        unit=_unit(stage, given),
        same_quantity=given.same_quantity and stage.offset == "keeps" and stage.unit in (None, "{value}"),
    )
    return result.without_axis(given.extent.axis) if stage.layers == "reduce" else result


def painted(stage: Stage, position: int, inputs: Mapping[str, Descriptor], channels: int) -> tuple[int, ...]:
    """Paint lasts through a stage that paints over it, and through one that only moves or mixes values."""
    given, ranged = inputs[INPUT], stage.legend and inputs.get(stage.legend.port or INPUT)
    if ranged and channels >= 3:
        under = (step for port, one in inputs.items() if port != INPUT for step in one.painted)
        return tuple(dict.fromkeys((*under, *(ranged.painted or (position,)))))
    reads = any(read.image == "at" for one in stage.passes for read in one.reads)
    return given.painted if reads and stage.offset == "keeps" and channels == given.channels else ()


def along_as_before(result: Descriptor, given: Descriptor, before: Descriptor) -> Descriptor:
    """Where a step has turned `before` to another axis, as `given`, the next step is not bound by that."""
    if given is before:
        return result
    dropped_earlier = len(result.stack) < len(given.stack) and given.extent.axis < before.extent.axis
    dropped_own = len(result.stack) < len(given.stack) and given.extent.axis == before.extent.axis
    return replace(result, along=0 if dropped_own else before.extent.axis - dropped_earlier)


def changed(descriptor: Descriptor, **fields: object) -> Descriptor:
    """The very same object where nothing changes, which spares planning its derived values again."""
    if all(getattr(descriptor, name) == value for name, value in fields.items()):
        return descriptor
    return replace(descriptor, **fields)  # type: ignore[arg-type]


def _unit(stage: Stage, given: Descriptor) -> str:
    """Nothing where it would be made of a unit that is not known."""
    if stage.unit is None:
        return given.unit if stage.offset in ("keeps", "removes") else ""
    units = {"value": given.unit, "ground": given.ground.unit}
    if any(f"{{{name}}}" in stage.unit and not unit for name, unit in units.items()):
        return ""
    if stage.unit == "{value}":
        return given.unit
    return stage.unit.format(
        **{name: unit if unit.isalpha() else f"({unit})" for name, unit in units.items()}
    )


def axis_notes(step: Step, given: Descriptor) -> tuple[str, ...]:
    """What is doubtful about the axis along which a step works."""
    stage, notes = step.stage, []
    names = stage.values_read.union(*(one.names for one in stage.passes))
    across = stage.takes_stack or stage.kernel_ports
    if step.axis and not (across or stage.plain or names & {"layer", "layer_count", "layer_step"}):
        notes.append(f"It takes each layer by itself, so axis={step.axis} changes nothing.")
    if given.extent.depth == 1:
        return tuple(notes)
    axis = given.stack[given.extent.axis]
    if stage.reads_layer_step and not axis.step:
        how = (
            "are unevenly spaced, so it takes their mean step"
            if axis.coordinates
            else "have no known step, so it takes 1"
        )
        notes.append(f"The layers along '{axis.name}' {how}.")
    if stage.reslice and given.grid.pixel_size and not given.layer_size:
        notes.append(f"'{axis.name}' has no even step in the pixels' unit, so the result has no pixel size.")
    return tuple(notes)
