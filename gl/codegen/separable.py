"""Joins a pass along the rows and one down the columns, so that the first result never leaves shared memory.

A separable filter with a short reach is bound by memory, and this spares it two thirds of its traffic.
"""

from dataclasses import replace

from ..device.work_groups import Block
from ..geometry import PIXELS
from ..graph.nodes import Dispatch, Input
from . import shared_memory
from .dispatches import slot_uniforms
from .kernel import PREVIOUS, Member, Slot

MAX_REACH = 16  # of either pass, which bounds the joined kernel's tiles in shared memory


def joined(second: Dispatch) -> tuple[Dispatch, Dispatch] | None:
    """The pass before `second`, and a node that does the work of both. Its one kernel is special."""
    inner = next((one for one in second.inputs if _is_own_pass(second, one)), None)
    if not (inner and isinstance(first := inner.node, Dispatch) and first.special and second.special):
        return None
    slots = dict(zip(second.inputs, second.special.slots, strict=True))
    (outer,), across, down = first.inputs, first.special.slots[0].tile, slots[inner].tile
    if not (across and down) or across[1] or down[0]:
        return None
    halo, size = (across[0], down[1]), second.whole.region
    same = [one for one in second.inputs if (one.node, one.mapping) == (outer.node, outer.mapping)]
    others = [one for one in second.inputs if one is not inner and one not in same]
    (before,), (after, *rest) = first.special.members, second.special.members
    if (
        max(halo) > MAX_REACH
        or halo[0] >= size.width
        or halo[1] >= size.height
        or any(one.along for one in second.inputs)
        or any(slots[one].around for one in (*same, *others))
        or any(member.function.sees_colour for member in (after, *rest))
        or first.statistics
        or second.statistics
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
    )
    kernel = replace(
        second.special,
        members=(member, *map(moved, rest)),
        slots=(
            first.special.slots[0],
            *(slots[one] for one in others),
            Slot(first.extent.channels, around=True, tile=down),
        ),
        pixel_size=second.special.pixel_size or first.special.pixel_size,
        inner=before.function.name,
    )
    if len(shared_memory.tiles(kernel, Block())) < 2:
        return None
    inputs = (replace(outer, halo=halo), *others)
    return first, replace(
        second,
        inputs=inputs,
        kernel=kernel,
        special=kernel,
        uniforms={**first.uniforms, **second.uniforms, **slot_uniforms(inputs)},
        tables={**first.tables, **second.tables},
        pace=(first.pace, second.pace),
        taps=first.taps + second.taps,
    )


def _is_own_pass(second: Dispatch, one: Input) -> bool:
    first = one.node
    return (
        isinstance(first, Dispatch)
        and first.steps[0] == second.steps[0]
        and first.kernel.members[0].function.name != "process"
        and len(first.inputs) == 1
        and first.cells == second.cells == PIXELS
        and first.extent == second.extent
        and not first.keep
    )
