"""Defaults that come from the data. The window, the command line and the API all get them here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from ..geometry import Part
from ..graph.nodes import Node
from ..graph.plan import Builder, blaming, wired
from ..graph.source import Source
from ..graph.steps import Use
from ..language.chain import Step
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
                figures |= yield from input_figures(engine, given, given.whole)
            with blaming(index, step), builder.budget.in_force():
                steps[index] = step.settled(figures)
        if index in needed:
            builder.add(index, steps[index])
        for tap in wiring.inputs[index].values():
            if last_reader.get(tap) == index:
                builder.nodes.pop(tap, None)
    return tuple(steps)


def input_figures(engine: Engine, root: Node, part: Part) -> Work[dict[str, float]]:
    """The parameter.INPUT_FIGURES of a result, in true values. Where nothing is finite, those of 0 to 1."""
    channels, encoding = root.descriptor.measured_channels, root.encoding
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
