"""The node for the rounds of a stage that repeats. Planning it costs the same for any number of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from ..device.image import Image
from ..device.passes import engine_shader
from ..device.texels import R32F
from ..geometry import PIXELS, Extent, Part
from ..work import Work
from . import tiling
from .cache import Cache, Key
from .footprints import OWN_LAYERS, Across, Along, Broadcast, Everywhere, Halo, Near, Positions
from .nodes import Context, Given, Held, Input, Node, Task

_CHECK_EVERY = 16  # rounds, at the least, between two looks for convergence
_STATES_KEPT = 3  # in the cache, besides the one that was resumed


class _Reach(NamedTuple):
    """A bound on how far one value depends on an image. None is all of it."""

    pixels: tuple[int, int] | None = (0, 0)
    layers: int | None = 0

    def then(self, other: "_Reach", times: int = 1) -> "_Reach":
        if not times:
            return self
        a, b = self.pixels, other.pixels
        return _Reach(
            a and b and (a[0] + times * b[0], a[1] + times * b[1]),
            None if self.layers is None or other.layers is None else self.layers + times * other.layers,
        )

    def widest(self, other: "_Reach") -> "_Reach":
        a, b = self.pixels, other.pixels
        return _Reach(
            a and b and (max(a[0], b[0]), max(a[1], b[1])),
            None if self.layers is None or other.layers is None else max(self.layers, other.layers),
        )

    @classmethod
    def of(cls, one: Input) -> "_Reach":
        halo, cells = one.across, one.node.cells
        slack = (0, 0) if cells == PIXELS else cells[:2]  # whole cells are computed
        along = OWN_LAYERS if isinstance(one.along, Broadcast) else one.along
        return cls(
            (halo.x + slack[0], halo.y + slack[1]) if isinstance(halo, Halo) else None,
            along.reach if isinstance(along, Near) else None,
        )

    def footprint(self, given: Extent, layers: int) -> tuple[Across, Along]:
        """On an input, for a reader with this many layers."""
        across = Halo(*self.pixels) if self.pixels else Everywhere()
        if given.layers < layers:
            return across, Broadcast()
        return across, Positions(0, given.depth - 1) if self.layers is None else Near(self.layers)


@dataclass(eq=False, kw_only=True)
class Loop(Node):
    """The state after the rounds from `first` up to `key.rounds`. Two textures take turns at holding it."""

    body: Node  # one round
    state: Given  # stands in the body for the round before
    constants: tuple[Given, ...]  # stand in the body for the last of `inputs`
    reaches: Mapping[Node, _Reach]  # of one round, into each of those stand-ins
    first: int
    steady: bool  # all rounds do the same, so once one changes nothing, no later one will
    entire: bool = False  # it always computes whole layers
    start: Sequence[Image] = ()  # the state before `first`, in pieces; else it is the first input
    _last_tasks: list[Task] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        body: Node,
        state: Given,
        initial: Node,
        constants: Mapping[Given, Node],
        rounds: range,
        *,
        steady: bool,
        keep: bool,
        endless: bool = False,
    ) -> "Loop":
        """An `endless` one is resumed for ever more rounds. If it looks around, a tile would soon need the
        whole image, and could not be resumed without it."""
        reaches = {body: _Reach()}
        for node in reversed(body.order()):
            for one in node.inputs:
                reach = reaches[node].then(_Reach.of(one))
                reaches[one.node] = reach.widest(reaches.get(one.node, reach))
        entire = endless and reaches.get(state, _Reach()).pixels != (0, 0)
        reaches = {node: one._replace(pixels=None) if entire else one for node, one in reaches.items()}
        used = {given: node for given, node in constants.items() if given in reaches}
        loop = cls(
            key=Key.of((body.key, initial.key, rounds.start), body.level)._replace(rounds=rounds.stop),
            descriptor=body.descriptor,
            keep=keep,
            numbers=tuple(dict.fromkeys(numbers for node in body.order() for numbers in node.numbers)),
            blame=body.blame,
            body=body,
            state=state,
            constants=tuple(used),
            reaches={given: reaches.get(given, _Reach()) for given in (state, *used)},
            first=rounds.start,
            steady=steady,
            entire=entire,
        )
        loop.inputs = (
            loop._on_state(initial, len(rounds)),
            *loop._on_constants([*used.values()], len(rounds)),
        )
        return loop

    def covering(self, part: Part, *, kept: bool) -> Part:
        return Part(part.layers, self.whole.region) if self.entire else part

    def resumed(self, cache: Cache, part: Part) -> Self:
        part = self.covering(part, kept=self.keep)
        for key in sorted(cache.states(self.key), reverse=True) if self.keep else ():
            left = self.key.rounds - key.rounds
            if left >= 0 and (pieces := cache.find_pieces(key, self._before(part, left))):
                inputs = self._on_constants([one.node for one in self.inputs[1:]], left)
                return replace(self, first=key.rounds, start=pieces, inputs=inputs if left else ())
        return self

    def run(self, context: Context, target: Image, inputs: list[Image]) -> Work[None]:
        stop, channels = self.key.rounds, self.extent.channels
        state = (yield from self._assembled(context, target.part)) if self.start else inputs[0]
        images = dict(zip(reversed(self.constants), reversed(inputs), strict=False))
        spares: list[Image] = []
        check_at = self.first + _CHECK_EVERY
        for iteration in range(self.first, stop):
            left = stop - 1 - iteration
            part = self._before(target.part, left)
            tasks = self._tasks(context, part)
            if left and len(spares) < 2:
                spares.append(Image.blank(context.pool, part, channels, self.format))
            spares.reverse()
            into = spares[0].view(part) if left else target
            before, images[self.state] = state, state
            state = yield from context.perform([_in_round(task, iteration, images) for task in tasks], into)
            if self.steady and iteration >= check_at and left >= _CHECK_EVERY:
                check_at = iteration + max(_CHECK_EVERY, iteration // 4)
                if not (yield from self._differ(context, before, state)):
                    break
            yield
        if state is not target:
            yield from context.passes.copy(state, target, "copies")
        if self.keep:
            self._drop_far_states(context.cache)

    def cost(self, context: Context, part: Part) -> float:
        rounds = self.key.rounds - self.first
        tasks = self._tasks(context, self._before(part, rounds // 2))
        return rounds * sum(task.runner.cost(context, task.part) for task in tasks)

    def scratch(self, context: Context, part: Part) -> int:
        rounds = self.key.rounds - self.first
        tasks = self._tasks(context, self._before(part, max(0, rounds - 1)))
        # The body's peak includes its target, which is one of the two textures, or with one round the loop's
        # own.
        return tiling.peak(context, tasks) + tiling.size(tasks[-1]) * (min(rounds, 3) - 2)

    def _drop_far_states(self, cache: Cache) -> None:
        """A drag through the rounds would otherwise fill the device with them."""
        for key in sorted(cache.states(self.key), key=lambda key: abs(key.rounds - self.key.rounds))[
            _STATES_KEPT:
        ]:
            if key.rounds != self.first:
                cache.drop(key)

    def _on_state(self, node: Node, rounds: int) -> Input:
        reach = _Reach().then(self.reaches[self.state], rounds)
        return self._input(node, reach)

    def _on_constants(self, nodes: Sequence[Node], rounds: int) -> tuple[Input, ...]:
        reaches = (self.reaches[one].then(self.reaches[self.state], rounds - 1) for one in self.constants)
        return tuple(map(self._input, nodes, reaches))

    def _input(self, node: Node, reach: _Reach) -> Input:
        """Along the step's axis, which need not be the node's own."""
        same = node.extent.stack == self.extent.stack
        across, along = reach.footprint(self.extent if same else node.extent, self.extent.layers)
        return Input(node, across, along, axis=self.extent.axis if same else None)

    def _before(self, part: Part, rounds: int) -> Part:
        """What `part` needs of the state this many rounds earlier."""
        return self._on_state(self.state, rounds).needed(part) if rounds else part

    def _tasks(self, context: Context, part: Part) -> list[Task]:
        """Of one round. They are the same for all rounds of a whole image."""
        if not self._last_tasks or self._last_tasks[-1].part != part:
            self._last_tasks[:] = context.tasks(self.body, part, lambda node, _: node)
        return self._last_tasks

    def _assembled(self, context: Context, part: Part) -> Work[Image]:
        if len(self.start) == 1:
            return self.start[0]
        needed = self._before(part, self.key.rounds - self.first)
        state = Image.blank(context.pool, needed, self.extent.channels, self.format)
        for piece in self.start:
            yield from context.passes.copy(piece, state.view(piece.part), "copies")
        return state

    def _differ(self, context: Context, before: Image, after: Image) -> Work[bool]:
        """In any bit, within the part of `after`."""
        flags = Image.blank(context.pool, after.part, after.channels, R32F)
        uniforms = {"first": before.texture, "first_place": before.place}
        uniforms |= {"second": after.texture, "second_place": after.place}
        shader, fold = engine_shader("differ"), before.fold or after.fold
        yield from context.passes.run(shader, uniforms, flags, "convergence", shader.key, 4, fold)
        held = Held(key=Key.unique(self.level), descriptor=replace(self.descriptor, packed=0), image=flags)
        summary = yield from context.summary(held, flags.part, range(flags.channels))
        return summary.maximum > 0


def _in_round(task: Task, iteration: int, images: Mapping[Given, Image]) -> Task:
    node = task.node
    return Task(
        node,
        node.varied(image=images[node]) if isinstance(node, Given) else node.in_round(iteration),
        task.part,
        False,
    )
