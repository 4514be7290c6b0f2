"""The scheduling pass: from a plan's calls to the nodes that run them, fused to save memory traffic."""

from collections import Counter

from ..codegen.dispatch import Dispatch
from ..codegen.lowering import dispatch
from ..codegen.separable import joined
from ..graph.calls import Call
from ..graph.footprints import OWN_LAYERS, OWN_PIXELS
from ..graph.nodes import Input, Node
from ..language.stage import OWN_IMAGES
from ..standalone.shader import PlainShader

MAX_FUSED = 10
MAX_TEXTURES = 15  # a shader can count on 16, and one is for statistics


def schedule(root: Node, *, apart: bool = False) -> Node:
    """A graph with the same values and keys. A node that can run as it is, inputs and all, stays itself.

    `apart` puts no two steps into one kernel, so that each can be timed.
    """
    order = root.order()
    readers = Counter(given for node in order for given in {one.node for one in node.inputs})
    groups: dict[Node, list[Call]] = {}  # by the last call of each, or empty for another kind of node
    for node in order:
        if not isinstance(node, Call) or node.stage.plain:
            groups[node] = []
            continue
        given = next((node.reads[image].node for image in OWN_IMAGES if image in node.reads), None)
        joins = given and readers[given] == 1 and groups.get(given) and _fuses(groups[given], node)
        joins = joins and not (apart and given and given.blame != node.blame)
        groups[node] = [*groups.pop(given), node] if given and joins else [node]

    nodes: dict[Node, Node] = {}
    for node, calls in groups.items():
        if calls:
            made = dispatch(calls, nodes)
            private = {nodes.get(one.node) for one in calls[0].inputs if readers[one.node] == 1}
            nodes[node] = _separable(made, private) or made
        else:
            nodes[node] = PlainShader.of(node, nodes) if isinstance(node, Call) else node.rewired(nodes)
    return nodes[root]


def _fuses(calls: list[Call], call: Call) -> bool:
    """Whether `call` can take its input from the registers of the kernel that runs `calls`."""
    first, last = calls[0], calls[-1]
    textures = sum(map(_textures, (*calls, call)))
    direct = Input(last, OWN_PIXELS, OWN_LAYERS)
    return (
        _is_per_pixel(call)
        and not last.pinned
        and (_is_per_pixel(first) or _can_lead(first, call))
        and call.extent == last.extent
        and not last.descriptor.packed
        and not call.function.packs
        and _stacking(call) == _stacking(first)
        and (call.ground == first.ground or not call.measures_ground)
        and all(one == direct for one in call.inputs if one.node is last)
        and len({one.binding.colormap for one in (*calls, call)} - {None}) < 2
        and len(calls) < MAX_FUSED
        and textures <= MAX_TEXTURES
    )


def _textures(call: Call) -> int:
    return len(call.inputs) + len(call.stage.derived) + bool(call.binding.colormap)


def _stacking(call: Call) -> object:
    """What `layer` and its kin mean, which is one thing for a whole kernel."""
    return call.given.extent.stack, call.given.extent.axis, call.given.layer_step


def _is_per_pixel(call: Call) -> bool:
    stage = call.stage
    return stage.kind == "per pixel" and len(stage.passes) == 1 and not (stage.repeat or stage.has_forms)


def _can_lead(first: Call, call: Call) -> bool:
    """A window keeps such a pass apart, so that the sliders of later stages do not run it again. A stage that
    sees colour would have it computed once for every channel."""
    return (
        not first.interactive
        and first.function.name == "process"
        and not first.stage.has_forms
        and first.round.iterations == 1
        and first.extent.stack == first.given.extent.stack
        and first.extent.channels == first.given.extent.channels
        and not call.function.sees_colour
    )


def _separable(second: Dispatch, private: set[Node | None]) -> Node | None:
    """`private` are those of its inputs that nothing else reads."""
    candidates = (joined(second, one) for one in second.inputs if one.node in private)
    return next(filter(None, candidates), None)
