"""The step that gives a surface its heights, on the grid of the picture that is draped over them."""

from collections.abc import Iterator
from functools import partial

from ..display.composite import result_layers
from ..errors import FloatscopeError, UsageError
from ..graph.descriptor import Descriptor
from ..graph.nodes import Blame, Node
from ..graph.pairing import onto_grid
from ..graph.plan import Plan
from ..graph.steps import StepNodes, Use
from ..language.chain import Step, listing
from ..language.library import inner_stage
from ..language.stage import INPUT
from .settings import RESULT


def heights_plan(plan: Plan, heights: str, use: Use, earlier: Plan | None = None) -> Plan:
    """Its root has the heights for `plan`'s picture. With no name, they are the source's, or those of the
    first step whose layers and plane are the result's, as after a projection."""
    picture = plan.result.descriptor
    for steps in _chains(plan, heights):
        found = Plan(plan.sources, steps, use, partial(_on_grid, picture, use), earlier)
        own = found.root().descriptor
        if (own.width, own.height) == (picture.width, picture.height) and own.layers in (1, picture.layers):
            return found
    raise FloatscopeError(
        f"The heights '{heights}' are {own.extent}, so the picture, which is {picture.extent}, cannot be "
        "draped over them. Take those of a later step."
    )


def heights_layer(heights: Node, shown: Node, layer: int) -> int:
    """The one that lies under this layer of what is shown. Under a composite it is the first channel's."""
    return 0 if heights.extent.layers == 1 else result_layers(shown, layer)[0]


def check_heights(heights: str, labels: list[str]) -> None:
    if heights not in ("", RESULT, *labels):
        raise UsageError(f"Unknown heights '{heights}'. {listing([*labels, RESULT])}")


def tapped(steps: tuple[Step, ...], label: str) -> tuple[Step, ...]:
    """The chain whose result is the step or the input of this name."""
    return *steps, Step(inner_stage("copy"), links={INPUT: label}, bypass=True)


def _chains(plan: Plan, heights: str) -> Iterator[tuple[Step, ...]]:
    check_heights(heights, list(plan.wiring.labels))
    if heights in plan.wiring.labels:
        yield tapped(plan.steps, heights)
    elif heights:
        yield plan.steps
    else:
        yield from (plan.steps[:count] for count in range(len(plan.steps) + 1))


def _on_grid(picture: Descriptor, use: Use, node: Node) -> Node:
    own = node.descriptor
    if own.lattice == picture.lattice or not (to_own := picture.pixels_in(own)):
        return node
    step = onto_grid(picture, to_own.on_lattice(max(picture.width, picture.height)) or to_own)
    return StepNodes(Blame(-1, "heights"), step, {INPUT: node}, use).result
