"""Joins two passes of a stage into one dispatch, whose first result never leaves shared memory.

A separable filter with a short reach is bound by memory, and this spares it two thirds of its traffic.
The price is that each work group also computes the first pass for the second's halo.
"""

from dataclasses import replace

from floatscope.gl.geometry import PIXELS
from floatscope.gl.kernel import PREVIOUS, Member, Slot
from floatscope.gl.nodes import Dispatch, Input

MAX_HALO = 8  # of the second pass; a work group's 32 × 32 pixels then need 1.5 times the first pass
MAX_REACH = 16  # of both together, so that the two tiles fit into shared memory


def joined(second: Dispatch) -> tuple[Dispatch, Dispatch] | None:
    """The pass before `second`, and a node that does the work of both. Its one kernel is special."""
    inner = next((one for one in second.inputs if _is_own_pass(second, one)), None)
    if (
        inner is None
        or not isinstance(first := inner.node, Dispatch)
        or not (first.special and second.special)
    ):
        return None
    (outer,), near, far = first.inputs, inner.halo, first.special.slots[0].tile
    slots = (*first.special.slots, *second.special.slots)
    if not (near and far and second.special.slots[second.inputs.index(inner)].tile):
        return None
    halo = (near[0] + far[0], near[1] + far[1])
    size = second.whole.region
    if (
        (32 + 2 * near[0]) * (32 + 2 * near[1]) > 32 * (32 + 2 * MAX_HALO)
        or max(halo) > MAX_REACH
        or halo[0] >= size.width
        or halo[1] >= size.height
        or any(
            one.along or (one is not inner and (one.node, one.mapping) != (outer.node, outer.mapping))
            for one in second.inputs
        )
        or any(slot.around and not slot.tile for slot in slots)
        or first.statistics
        or second.statistics
    ):
        return None
    (before,), (after, *rest) = first.special.members, second.special.members
    if any(slot != PREVIOUS for member in rest for _, slot in member.slots):
        return None
    images = {image: 0 for image, _ in before.slots}
    images |= {image: int(second.inputs[slot] is inner) for image, slot in after.slots}
    function = replace(after.function, names=after.function.names | before.function.names)
    member = Member(
        after.stage, function, tuple(images.items()), tuple(dict(before.constants + after.constants).items())
    )
    both = (
        replace(first.special.slots[0], tile=halo),
        Slot(first.extent.channels, True, tile=near, computed=before.function.name),
    )
    kernel = replace(
        second.special,
        members=(member, *rest),
        slots=both,
        pixel_size=second.special.pixel_size or first.special.pixel_size,
    )
    own = {name: value for name, value in first.uniforms.items() if name.startswith("fs_slot0")}
    return first, replace(
        second,
        inputs=(replace(outer, halo=halo),),
        kernel=kernel,
        special=kernel,
        uniforms={**first.uniforms, **second.uniforms, **own},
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
