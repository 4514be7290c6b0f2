"""Turns a chain into a graph: one node for each pass, with nothing fused."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ..errors import FloatscopeError, StepError
from ..language.chain import SOURCE, Step, Tap, Visible, Wiring
from ..language.expression import Budget, spend
from ..language.stage import INPUT
from . import inside
from .calls import Call, timed_calls
from .formulas import with_formulas
from .ground_notes import ground_note
from .kept import Kept
from .nodes import Blame, Node
from .operations.spectra import Thinned
from .ranged import Ends, Level, Paint
from .replanning import Planned
from .source import Source
from .steps import StepNodes, Use

BATCH, INTERACTIVE = Use(), Use(interactive=True)
TRUE_VALUES = "It computes on true values in float32"


class Plan:
    """A chain on its sources, at any level. Raises StepError where a step cannot take its input."""

    def __init__(
        self,
        sources: Mapping[str, Source],
        steps: Sequence[Step],
        use: Use = BATCH,
        then: Callable[[Node], Node] = lambda node: node,
        earlier: "Plan | None" = None,
    ) -> None:
        """`then` makes the root out of the chain's result. An `earlier` plan only makes this quicker."""
        self.sources, self.steps, self.use, self._then = sources, tuple(steps), use, then
        self.wiring = wired(sources, steps)
        self._levels: dict[int, tuple[Builder, Node]] = {}
        # By level, the latest that is known of each step.
        self._known: dict[int, Mapping[int, Planned]] = {}
        self._uploads: dict[int, dict[str, Node]] = {}
        alike = earlier and (earlier.use, earlier.wiring.pinned) == (use, self.wiring.pinned)
        if earlier and alike and _alike(earlier.sources, sources):
            self._known = dict(earlier._known)
            self._uploads = {
                level: {tap: node for tap, node in nodes.items() if earlier.sources[tap] is sources[tap]}
                for level, nodes in earlier._uploads.items()
            }
        before = self._known.get(0, {})
        self.root()
        # A step that is as it was, with all before it, is so at every level.
        same = {index for index, planned in self._known[0].items() if planned is before.get(index)}
        self._known = {
            level: {index: one for index, one in known.items() if level == 0 or index in same}
            for level, known in self._known.items()
        }

    def root(self, level: int = 0) -> Node:
        if level not in self._levels:
            full = self._levels[0][0] if level else None
            builder, needed = Builder(self.sources, self.wiring, level, self.use, full), self.wiring.needed()
            builder.nodes.update(self._uploads.get(level, {}).items())
            known = self._known.get(level, {})
            self._known[level] = {
                index: builder.add(index, step, known.get(index))
                for index, step in enumerate(self.steps)
                if index in needed
            }
            self._levels[level] = builder, self._then(builder.node(self.wiring.result))
            self._uploads[level] = {tap: node for tap, node in builder.nodes.items() if isinstance(tap, str)}
        return self._levels[level][1]

    def digests(self) -> set[bytes]:
        """Of the results that it may ask for, as far as they are known without planning a further level."""
        return {
            *(source.digest for source in self.sources.values()),
            *(node.key.digest for _, root in self._levels.values() for node in root.order()),
            *(one.result.key.digest for known in self._known.values() for one in known.values()),
        }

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
        of_steps = (
            (index, f"{one.step.stage.name}: {text}")
            for index, one in self._known[0].items()
            for text in one.notices
        )
        return (*of_sources, *of_steps)

    def paints(self, level: int = 0) -> tuple[Paint, ...]:
        """Those that show in the root, from the bottom up. Lines stand for no quantity, and are left out."""
        return tuple(
            filter(None, (self._paint(index, level) for index in self.root(level).descriptor.painted))
        )

    def _paint(self, index: int, level: int) -> Paint | None:
        planned = self._known[level][index]
        assert planned.step.stage.legend
        port = planned.step.stage.legend.port or INPUT
        tap = self.wiring.inputs[index][port]
        if isinstance(tap, int) and self.steps[tap].result_kind == "lines":
            return None
        return Paint(self._title(tap), planned.step, planned.inputs[port])

    def _title(self, tap: Tap) -> str:
        if isinstance(tap, str):
            return "" if tap == SOURCE else tap
        return self.steps[tap].name or self.steps[tap].stage.name

    @property
    def runs_in_time(self) -> bool:
        """Whether its result depends on the frame."""
        return any(step.clock for step in self.steps) and bool(timed_calls(self.result))

    @property
    def ranges(self) -> dict[tuple[int, str], Ends]:
        """The range parameters that come from the data, at level 0, by the step's position and their name."""
        return {place: numbers for place, numbers in _found(self.result) if isinstance(numbers, Ends)}

    def levels(self, level: int) -> dict[tuple[int, str], Level]:
        """Likewise, the parameters that a method finds."""
        return {place: numbers for place, numbers in _found(self.root(level)) if isinstance(numbers, Level)}

    def labels(self, level: int) -> dict[int, Node]:
        """The results of the steps that label objects, by their positions."""
        self.root(level)
        planned = self._known[level].items()
        return {
            index: one.result for index, one in planned if one.step.stage.gives_labels and not one.step.debug
        }

    def of_tap(self, tap: Tap) -> Node:
        """A step's result or a source, at level 0, whether or not this plan's result needs it."""
        if isinstance(tap, str) or tap in self._known[0]:
            return self._levels[0][0].node(tap)
        return Plan(self.sources, self.steps[: tap + 1], self.use, earlier=self).result

    @property
    def buffered(self) -> dict[int, Call]:
        """The shaders that leave something in buffers, at level 0, by the position of the step."""
        calls = (node for node in self.result.order() if isinstance(node, Call))
        return {
            call.blame.step: call
            for call in calls
            if call.stage.plain and any(block.written for block in call.stage.plain.blocks)
        }


def _found(root: Node) -> Iterator[tuple[tuple[int, str], object]]:
    calls = (node for node in root.order() if isinstance(node, Call))
    return (((call.blame.step, one.name), one.numbers) for call in calls for one in call.found)


def _alike(old: Mapping[str, Source], new: Mapping[str, Source]) -> bool:
    """They may differ in their values, as a stream's frames do."""
    return old.keys() == new.keys() and all(old[name].header is new[name].header for name in new)


def before(steps: Sequence[Step], index: int) -> tuple[Step, ...]:
    """The chain whose result is the input of step `index`."""
    return *steps[:index], replace(steps[index], bypass=True)


def wired(sources: Collection[str], steps: Sequence[Step]) -> Wiring:
    """Which ports a step reads depends on its formulas."""
    complete = []
    for index, step in enumerate(steps):
        with blaming(index, step):
            plain = step.bypass or not step.stage.has_formulas
            filled = step if plain else with_formulas(step, Visible.at(index, steps, sources))
            complete.append(inside.as_wired(filled) if step.debug and not step.bypass else filled)
    return Wiring(complete, sources)


@contextmanager
def blaming(index: int, step: Step) -> Iterator[None]:
    try:
        yield
    except FloatscopeError as error:
        raise StepError(f"{step.stage.name}: {error}", index) from None


class Builder:
    """Makes the nodes of one level, step by step."""

    def __init__(
        self,
        sources: Mapping[str, Source],
        wiring: Wiring,
        level: int,
        use: Use,
        full: "Builder | None" = None,
    ) -> None:
        """`full` has made the nodes of level 0, where this is another."""
        self._full = full
        self.nodes: dict[Tap, Node] = {}  # later steps read whatever stands here
        self.budget = Budget()  # for the formulas of all the steps
        self._sources, self._wiring, self._level, self._use = sources, wiring, level, use

    def node(self, tap: Tap) -> Node:
        if isinstance(tap, str) and tap not in self.nodes:
            keep = self._use.interactive or tap in self._use.kept
            self.nodes[tap] = self._sources[tap].node(self._level, keep=keep)
        return self.nodes[tap]

    def add(self, index: int, step: Step, before: Planned | None = None) -> Planned:
        """`before` is what an earlier plan of the same sources had in this place."""
        with blaming(index, step), self.budget.in_force():
            inputs = {
                port: self._kernel(tap) if port in step.stage.kernel_ports else self.node(tap)
                for port, tap in self._wiring.inputs[index].items()
            }
            if planned := before and before.on(step, inputs):
                spend(planned.cost)
            else:
                planned = self._plan(index, step, inputs)
        self.nodes[index] = Kept.of(planned.result) if index in self._use.kept else planned.result
        return planned

    def _kernel(self, tap: Tap) -> Node:
        """With all its pixels, and as its file has them: a kernel's place on a map means nothing."""
        if self._full:
            return self._full._kernel(tap)
        unaligned = self._sources[tap].unaligned if isinstance(tap, str) else None
        return unaligned.node(0) if unaligned else self.node(tap)

    def _in_place(self, index: int, step: Step, inputs: Mapping[str, Node]) -> Step:
        """With the names that its formulas may use."""
        if not step.stage.has_formulas:
            return step
        wired = self._wiring.steps[index]
        single = frozenset(wired.label(port) for port, node in inputs.items() if node.extent.layers == 1)
        return replace(step, visible=wired.visible._replace(single=single))

    def _plan(self, index: int, step: Step, inputs: Mapping[str, Node]) -> Planned:
        exact = self._full.nodes[index] if self._full else None
        if exact and exact.descriptor.is_spectrum and not inputs[INPUT].descriptor.is_spectrum:
            return Planned(step, inputs, Thinned.of(exact, self._level), (), 0)
        left, notices = self.budget.left, list[str]()
        blame, placed = Blame(index, step.stage.name), self._in_place(index, step, inputs)
        use = replace(self._use, pinned=True) if index in self._wiring.pinned else self._use
        if step.debug:
            shown, notices = inside.nodes(blame, placed, inputs, use)
            return Planned(step, inputs, shown, tuple(notices), left - self.budget.left)
        made = StepNodes(blame, placed, inputs, use)
        if isinstance(call := made.main, Call) and any(
            "pixel_size" in one.names for one in step.stage.passes
        ):
            sources = (source.header for source in self._sources.values())
            if text := ground_note(call.given, call.binding.values.get("z_factor"), sources):
                notices.append(text)
        notices += made.notices
        if made.lost_detail:
            notices.append(f"{TRUE_VALUES}, so detail finer than {made.lost_detail:.2g} is lost.")
        return Planned(step, inputs, made.result, tuple(notices), left - self.budget.left)
