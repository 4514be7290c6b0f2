"""Joins a pass along the rows and one down the columns, so that the first result never leaves shared memory.

A separable filter with a short reach is bound by memory, and this spares it two thirds of its traffic.
"""

from dataclasses import dataclass, replace
from typing import Self

from ..device.image import Image
from ..device.texels import TexelFormat
from ..device.work_groups import Block
from ..geometry import PIXELS, Part
from ..graph.footprints import OWN_LAYERS, Broadcast, Halo
from ..graph.nodes import Context, Input, Node
from ..work import Work
from . import shared_memory
from .dispatch import Dispatch, slot_uniforms
from .kernel import PREVIOUS, Member, Slot, interned
from .variants import Variants

MAX_REACH = 16  # of either pass, which bounds the joined kernel's tiles in shared memory


@dataclass(eq=False, kw_only=True)
class Separable(Node):
    """It runs the two passes one after the other where the joined kernel is not to be had, or not yet."""

    rows: Dispatch
    columns: Dispatch
    both: Dispatch
    places: tuple[int | None, ...]  # among this node's inputs, of each that `columns` has; None is `rows`

    @property
    def format(self) -> TexelFormat:
        return self.columns.format

    def in_round(self, iteration: int) -> Self:
        return self.varied(
            rows=self.rows.in_round(iteration),
            columns=self.columns.in_round(iteration),
            both=self.both.in_round(iteration),
        )

    def cost(self, context: Context, part: Part) -> float:
        return self.rows.cost(context, self._between(part)) + self.columns.cost(context, part)

    def scratch(self, context: Context, part: Part) -> int:
        return self._between(part).pixels * self.rows.extent.channels * self.rows.format.bytes

    def run(self, context: Context, target: Image, inputs: list[Image]) -> Work[None]:
        kernels = self.both.kernels
        # On software GL an invocation computes one value of a user's loops, to keep within the driver's
        # limit.
        possible = context.passes.compute and not (context.info.software and kernels.general.loops_freely)
        if possible and context.state(Variants).specialised(kernels, 0):
            yield from self.both.run(context, target, inputs)
            return
        between = Image.blank(
            context.pool, self._between(target.part), self.rows.extent.channels, self.rows.format
        )
        yield from self.rows.run(context, between, inputs[:1])
        yield from self.columns.run(
            context, target, [between if at is None else inputs[at] for at in self.places]
        )

    def _between(self, part: Part) -> Part:
        return self.columns.inputs[self.places.index(None)].needed(part)


def joined(second: Dispatch, inner: Input) -> Separable | None:
    """`second` with the pass that gives its input `inner`, which nothing else may read."""
    first = inner.node
    if not (
        isinstance(first, Dispatch) and _is_own_pass(first, second) and second.kernels.worth_specialising
    ):
        return None
    along_rows, down_columns = first.kernels.specialised, second.kernels.specialised
    if not (along_rows and down_columns):
        return None
    slots = dict(zip(second.inputs, down_columns.slots, strict=True))
    (outer,), across, down = first.inputs, along_rows.slots[0].tile, slots[inner].tile
    if not (across and down) or across[1] or down[0]:
        return None
    halo, size = (across[0], down[1]), second.whole.region
    same = [one for one in second.inputs if (one.node, one.mapping) == (outer.node, outer.mapping)]
    others = [one for one in second.inputs if one is not inner and one not in same]
    (before,), (after, *rest) = along_rows.members, down_columns.members
    if (
        max(halo) > MAX_REACH
        or halo[0] >= size.width
        or halo[1] >= size.height
        or any(one.along not in (OWN_LAYERS, Broadcast()) for one in second.inputs)
        or any(slots[one].around for one in (*same, *others))
        or any(member.function.sees_colour for member in (after, *rest))
        or first.statistics
        or second.statistics
        or first.found
        or second.found
    ):
        return None
    order = [outer, *others, inner]

    def moved(member: Member) -> Member:
        places = {PREVIOUS: PREVIOUS}
        places |= {slot: 0 if one in same else order.index(one) for slot, one in enumerate(second.inputs)}
        return replace(member, slots=tuple((image, places[slot]) for image, slot in member.slots))

    member = Member(
        after.stage,
        replace(
            after.function,
            names=after.function.names | before.function.names,
            loops=max(after.function.loops, before.function.loops),
            relative=after.function.relative and before.function.relative,
        ),
        tuple(dict(before.slots + moved(after).slots).items()),
        tuple(dict(before.constants + after.constants).items()),
        after.keeps_alpha,
    )
    kernel = replace(
        down_columns,
        members=(member, *map(moved, rest)),
        slots=(
            along_rows.slots[0],
            *(slots[one] for one in others),
            Slot(first.extent.channels, around=True, tile=down),
        ),
        pixel_size=down_columns.pixel_size or along_rows.pixel_size,
        inner=before.function.name,
    )
    kernel = interned(kernel)
    if len(shared_memory.tiles(kernel, Block())) < 2:
        return None
    inputs, tables = (outer._replace(across=Halo(*halo)), *others), {**first.tables, **second.tables}
    both = replace(
        second,
        inputs=inputs,
        kernels=second.kernels._replace(
            general=kernel,
            specialised=kernel,
            has_values=first.kernels.has_values or second.kernels.has_values,
            entries=sum(map(len, tables.values())),
            cost_key=(first.kernels.cost_key, second.kernels.cost_key),
            taps=first.kernels.taps + second.kernels.taps,
        ),
        uniforms={**first.uniforms, **second.uniforms, **slot_uniforms(inputs)},
        tables=tables,
    )
    return Separable(
        key=second.key,
        descriptor=second.descriptor,
        keep=second.keep,
        inputs=inputs,
        blame=second.blame,
        rows=first,
        columns=second,
        both=both,
        places=tuple(
            None if one is inner else 0 if one in same else order.index(one) for one in second.inputs
        ),
    )


def _is_own_pass(first: Dispatch, second: Dispatch) -> bool:
    return (
        first.steps[0] == second.steps[0]
        and not first.kernels.general.members[0].stage.has_forms
        and first.kernels.general.members[0].function.name != "process"
        and first.kernels.general.members[0].stage.edge != "wrap"
        and len(first.inputs) == 1
        and first.cells == second.cells == PIXELS
        and first.extent == second.extent
    )
