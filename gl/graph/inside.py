"""The nodes of a step whose `debug` asks for something other than its result."""

from collections.abc import Mapping
from dataclasses import replace

from ..errors import FloatscopeError
from ..language.chain import Step
from ..language.insides import Inside, inside_of, recording
from ..language.library import inner_stage
from ..language.stage import COMPONENTS, INPUT, OTHER, Pass, Stage
from .calls import Call
from .components import Components
from .encoding import PLAIN
from .nodes import Blame, Node
from .steps import StepNodes, Use


def as_wired(step: Step) -> Step:
    """A call of `debug` may read an input that the result does not. The step's formulas are in place."""
    call = inside_of(step.stage, step.debug).call
    return replace(step, stage=recording(step.stage, call).stage) if call else step


def nodes(blame: Blame, step: Step, inputs: Mapping[str, Node], use: Use) -> tuple[Node, list[str]]:
    """What is shown, and the notices on it."""
    whole = StepNodes(blame, step, inputs, use)
    inside = inside_of(whole.stage, step.debug)
    notices = [f"This is {inside}, and not the result.", *whole.notices]
    if inside.kind == "faults":
        return _faults(blame, step, inputs, use, whole.result), notices
    if (seen := whole.seen) != PLAIN:
        notices.append(f"The shader has its input as (value − {seen.offset!r}) / {seen.scale!r}.")
    return _value(blame, step, inputs, use, whole, inside), notices


def _value(
    blame: Blame, step: Step, inputs: Mapping[str, Node], use: Use, whole: StepNodes, inside: Inside
) -> Node:
    if inside.call is None:
        call = whole.last_round(inside.name)
        reader = next(one for one in whole.stage.passes if one.name == inside.name)
    else:
        made = recording(whole.stage, inside.call)
        if made.stage.plain:
            stages = (recording(whole.stage, inside.call, index).stage for index in range(made.width))
            parts = [StepNodes(blame, step, inputs, use, stage=stage).main for stage in stages]
            return Components.of(parts, 1, by_channel=False, keep=use.interactive)
        whole = StepNodes(blame, step, inputs, use, stage=made.stage)
        found = next(filter(None, map(made.reader, reversed(whole.passes))), None)
        if found is None:
            raise FloatscopeError(f"With these values, no pass gets to {inside}.")
        call, reader = whole.last_round(found.name, found), found
    function = call.function if isinstance(call, Call) else reader
    width, by_channel = COMPONENTS[function.returns], _by_channel(whole.stage, function)
    return Components.of([call], width, by_channel=by_channel, keep=use.interactive)


def _by_channel(stage: Stage, function: Pass) -> bool:
    """Whether the pass can give each channel another value."""
    passes = {one.name: one for one in stage.passes}
    own = {f"at{form}" for form in ("", "_run", "_hold")} | {"channel"}
    return (
        bool(function.operation)
        or not own.isdisjoint(function.names)
        or any(
            _by_channel(stage, passes[read.image]) if read.image in passes else read.image != "at"
            for read in function.reads
        )
    )


def _faults(blame: Blame, step: Step, inputs: Mapping[str, Node], use: Use, result: Node) -> Node:
    """The step also runs on inputs without holes, which tells the NaN that it makes from what spreads."""
    fill = Step(inner_stage("fill"))
    filled = {port: StepNodes(blame, fill, {INPUT: node}, use).result for port, node in inputs.items()}
    given = {f"given{index}": node for index, node in enumerate(inputs.values()) if _lies_under(node, result)}
    stage = inner_stage(
        "faults",
        ports="\n".join(f"// input: {port}" for port in given),
        given=" && ".join(f"valid({port}_at(p))" for port in given) or "true",
        channels=str(max(node.extent.channels for node in (result, *given.values()))),
    )
    ports = {INPUT: result, OTHER: StepNodes(blame, step, filled, use).result, **given}
    return StepNodes(blame, Step(stage), ports, use).result


def _lies_under(node: Node, result: Node) -> bool:
    """Whether each pixel of the result has its own pixel in this input."""
    given, made = node.descriptor, result.descriptor
    counts = {given.channels, made.channels} - {1}
    return (
        (given.layers == 1 or given.stack == made.stack)
        and (made.pixels_in(given) is not None or (given.width, given.height) == (made.width, made.height))
        and (len(counts) < 2 or counts == {3, 4})
    )
