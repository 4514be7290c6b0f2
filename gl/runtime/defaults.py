"""Defaults that come from the data. The window, the command line and the API all get them here."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from ..geometry import Part
from ..graph import choices
from ..graph.nodes import Blame, Node
from ..graph.plan import Builder, blaming, wired
from ..graph.source import Source
from ..graph.steps import StepNodes, Use
from ..language.chain import Step
from ..language.library import built_in
from ..language.stage import INPUT
from ..work import Work
from .engine import Engine
from .materialise import hold
from .percentiles import percentiles, read_texel


def settle(
    engine: Engine,
    sources: Mapping[str, Source],
    steps: Sequence[Step],
    use: Use,
    progress: Callable[[float], None] | None = None,
) -> Work[tuple[Step, ...]]:
    """The steps with numbers for those defaults, each from all layers of its input at full resolution.

    An input that has been measured is held, so that no step is computed twice however long the chain.
    """
    steps, wiring = list(steps), wired(sources, steps)
    open_steps = {index for index, step in enumerate(steps) if step.unsettled and not step.bypass}
    if not open_steps:
        return tuple(steps)
    needed = wiring.needed(wiring.inputs[index][INPUT] for index in open_steps)
    last_reader = {
        tap: index
        for index in sorted({*open_steps, *(one for one in needed if isinstance(one, int))})
        for tap in wiring.inputs[index].values()
    }
    builder = Builder(sources, wiring, 0, use)
    for index, step in enumerate(steps):
        if index in open_steps:
            tap = wiring.inputs[index][INPUT]
            given = builder.node(tap)
            figures: dict[str, float] = {"width": given.extent.width, "height": given.extent.height}
            if step.needs_figures:
                held = yield from hold(engine, given, given.whole, progress)
                builder.nodes[tap] = given = replace(held, key=given.key)
                figures |= yield from _step_figures(engine, given, step, index)
            with blaming(index, step), builder.budget.in_force():
                steps[index] = step.settled(figures)
        if index in needed:
            builder.add(index, steps[index])
        for tap in wiring.inputs[index].values():
            if last_reader.get(tap) == index:
                builder.nodes.pop(tap, None)
    return tuple(steps)


def _step_figures(engine: Engine, given: Node, step: Step, index: int) -> Work[dict[str, float]]:
    """For a step that is limited to some channels, of the shortest even series that has those."""
    if not step.channels:
        return input_figures(engine, given, given.whole)
    with blaming(index, step):
        axis, positions = choices.channels(given.descriptor, step.channels)
    first, last = positions[0], positions[-1]
    if axis is None:
        return input_figures(engine, given, given.whole, range(first, last + 1))
    values = {"first": first, "last": last, "step": math.gcd(*(one - first for one in positions)) or 1}
    select = Step(built_in("select"), values, axis=choices.axis_names(given.descriptor)[axis])
    given = StepNodes(Blame(index, step.stage.name), select, {INPUT: given}, Use()).result
    return input_figures(engine, given, given.whole)


def input_figures(
    engine: Engine, root: Node, part: Part, channels: range | None = None
) -> Work[dict[str, float]]:
    """The parameter.INPUT_FIGURES of a result, in true values. Where nothing is finite, those of 0 to 1."""
    channels, encoding = channels or root.descriptor.measured_channels, root.encoding
    summary = (yield from engine.summary(root, part, channels)).mapped(encoding.scale, encoding.offset)
    if not summary.count:
        return {"low": 0.0, "high": 1.0, "mean": 0.5, "std": 0.25, "p2": 0.0, "p50": 0.5, "p98": 1.0}
    figures = {"low": summary.minimum, "high": summary.maximum, "mean": summary.mean, "std": summary.std}
    for pair in ((2, 98), (50, 100)):
        values = read_texel(engine, (yield from percentiles(engine, root, part, channels, *pair)))
        figures |= {
            f"p{percent}": float(encoding.restore(value))
            for percent, value in zip(pair, values, strict=False)
        }
    del figures["p100"]
    return figures
