"""What a step's result is, given what its inputs are."""

import math
from dataclasses import replace

from ..errors import FloatscopeError
from ..language.stage import Stage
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
    least = 3 if stage.passes[-1].returns == "vec3" else 1
    counts = [one.channels for one in inputs[: 1 if inputs[0].channels > 1 else None]]
    return 1 if stage.channels == "1" else max(least, *counts)


def described(stage: Stage, given: Descriptor, channels: int, encoding: Encoding) -> Descriptor:
    """The result's descriptor, before any `result region`."""
    result = changed(
        given,
        channels=channels,
        encoding=encoding,
        unit=_unit(stage, given),
        same_quantity=given.same_quantity and stage.offset == "keeps" and stage.unit in (None, "{value}"),
    )
    return result.without_axis(given.extent.axis) if stage.layers == "reduce" else result


def along_as_before(result: Descriptor, given: Descriptor, before: Descriptor) -> Descriptor:
    """Where a step has turned `before` to another axis, as `given`, the next step is not bound by that."""
    if given is before:
        return result
    dropped_earlier = len(result.stack) < len(given.stack) and given.extent.axis < before.extent.axis
    return replace(result, along=before.extent.axis - dropped_earlier)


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
