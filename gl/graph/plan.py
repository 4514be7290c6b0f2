"""Turns a chain into a graph: one node for each pass, with nothing fused."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ..errors import FloatscopeError, StepError
from ..language.chain import SOURCE, Step, Tap, Wiring
from ..language.expression import Budget
from .calls import Call
from .formulas import with_formulas
from .ground_notes import ground_note
from .nodes import Node
from .source import Source
from .steps import StepNodes, Use

BATCH, INTERACTIVE = Use(), Use(interactive=True)


class Plan:
    """A chain on its sources, at any level. Raises StepError where a step cannot take its input."""

    def __init__(
        self,
        sources: Mapping[str, Source],
        steps: Sequence[Step],
        use: Use = BATCH,
        then: Callable[[Node], Node] = lambda node: node,
    ) -> None:
        """`then` makes the root out of the chain's result."""
        self.sources, self.steps, self._use, self._then = sources, tuple(steps), use, then
        self.wiring = wired(sources, steps)
        self._levels: dict[int, tuple[Builder, Node]] = {}
        self.root()

    def root(self, level: int = 0) -> Node:
        if level not in self._levels:
            builder, needed = Builder(self.sources, self.wiring, level, self._use), self.wiring.needed()
            for index, step in enumerate(self.steps):
                if index in needed:
                    builder.add(index, step)
            self._levels[level] = builder, self._then(builder.node(self.wiring.result))
        return self._levels[level][1]

    @property
    def result(self) -> Node:
        """Of the chain itself, at level 0."""
        return self._levels[0][0].node(self.wiring.result)

    @property
    def notices(self) -> tuple[tuple[int, str], ...]:
        """What the user must know to trust the result, by the position of the step. A source's is -1.

        Those of sources cover what has been computed so far.
        """
        of_sources = (
            (-1, text if name == SOURCE else f"{name}: {text}")
            for name, source in self.sources.items()
            for text in source.notices
        )
        return (*of_sources, *self._levels[0][0].notices)

    @property
    def buffered(self) -> dict[int, Call]:
        """The shaders that leave something in buffers, at level 0, by the position of the step."""
        calls = (node for node in self.result.order() if isinstance(node, Call))
        return {
            call.blame.step: call
            for call in calls
            if call.stage.plain and any(block.written for block in call.stage.plain.blocks)
        }


def before(steps: Sequence[Step], index: int) -> tuple[Step, ...]:
    """The chain whose result is the input of step `index`."""
    return *steps[:index], replace(steps[index], bypass=True)


def wired(sources: Mapping[str, Source], steps: Sequence[Step]) -> Wiring:
    """Which ports a step reads depends on its formulas."""
    complete = []
    for index, step in enumerate(steps):
        with blaming(index, step):
            complete.append(step if step.bypass else with_formulas(step))
    return Wiring(complete, sources)


@contextmanager
def blaming(index: int, step: Step) -> Iterator[None]:
    try:
        yield
    except FloatscopeError as error:
        raise StepError(f"{step.stage.name}: {error}", index) from None


class Builder:
    """Makes the nodes of one level, step by step."""

    def __init__(self, sources: Mapping[str, Source], wiring: Wiring, level: int, use: Use) -> None:
        self.nodes: dict[Tap, Node] = {}  # later steps read whatever stands here
        self.notices: list[tuple[int, str]] = []
        self.budget = Budget()  # for the formulas of all the steps
        self._sources, self._wiring, self._level, self._use = sources, wiring, level, use

    def node(self, tap: Tap) -> Node:
        if isinstance(tap, str) and tap not in self.nodes:
            self.nodes[tap] = self._sources[tap].node(self._level, keep=self._use.interactive)
        return self.nodes[tap]

    def add(self, index: int, step: Step) -> None:
        with blaming(index, step), self.budget.in_force():
            inputs = {port: self.node(tap) for port, tap in self._wiring.inputs[index].items()}
            made = StepNodes(index, step, inputs, self._use)
        self.nodes[index] = made.result
        if isinstance(call := made.result, Call) and any(
            "pixel_size" in one.names for one in step.stage.passes
        ):
            sources = (source.header for source in self._sources.values())
            if text := ground_note(call.given, call.binding.values.get("z_factor"), sources):
                self.notices.append((index, f"{step.stage.name}: {text}"))
        self.notices += [(index, f"{step.stage.name}: {text}") for text in made.notices]
        if made.lost_detail:
            text = (
                f"It computes on true values in float32, so detail finer than {made.lost_detail:.2g} is lost."
            )
            self.notices.append((index, f"{step.stage.name}: {text}"))
