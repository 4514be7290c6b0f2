"""What a plan can take over from the one before, so that a drag pays only for the step that has changed."""

from collections.abc import Mapping
from dataclasses import fields
from typing import NamedTuple

from ..language.chain import Step
from .calls import Call
from .descriptor import Descriptor
from .encoding import PLAIN
from .nodes import Node

_SETTINGS = [one.name for one in fields(Call) if one.name not in ("key", "inputs", "numbers", "reads")]


class Planned(NamedTuple):
    """One step at one level."""

    step: Step
    inputs: Mapping[str, Node]  # by port
    result: Node
    notices: tuple[str, ...]
    cost: int  # of its formulas, which counts also when it is taken over

    def on(self, step: Step, inputs: Mapping[str, Node]) -> "Planned | None":
        """What planning `step` on these inputs would give, or None where that has to be done.

        A step's nodes depend on its inputs' descriptors. Their values only enter the keys.
        """
        if step is not self.step or inputs.keys() != self.inputs.keys():
            return None
        if inputs == self.inputs:
            return self
        nodes = {self.inputs[port]: node for port, node in inputs.items()}
        for port, old in self.inputs.items():
            if nodes[old] is not inputs[port] or not _alike(old.descriptor, inputs[port].descriptor):
                return None
        result = _rewired(self.result, nodes)
        return self._replace(inputs=inputs, result=result) if result else None


def _alike(a: Descriptor, b: Descriptor) -> bool:
    """A format's own record may hold anything, and equality passes over the spread, which matters only
    beside an offset or a scale."""
    spread_alike = a.encoding == PLAIN or a.encoding.spread == b.encoding.spread
    return a is b or (a.native is b.native and spread_alike and a == b)


def _rewired(result: Node, nodes: dict[Node, Node]) -> Node | None:
    """None for a step with loops or statistics, which refer to the inputs in other ways."""
    path = [result]
    while result not in nodes:
        call = path[-1]
        if type(call) is not Call or call.numbers:
            return None
        if waiting := next((one.node for one in call.inputs if one.node not in nodes), None):
            path.append(waiting)
            continue
        reads = {image: one._replace(node=nodes[one.node]) for image, one in call.reads.items()}
        settings = {name: getattr(call, name) for name in _SETTINGS}
        nodes[path.pop()] = Call.of(call.level, reads=reads, **settings)
    return nodes[result]
