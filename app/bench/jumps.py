"""Finds where the time between two neighbouring values changes by more than the work does."""

from floatscope.gl import Node, Part, Region

_TOLERANCE = 2  # times the change in the work


def work(root: Node) -> int:
    """The neighbourhoods of one value in all passes and rounds: what the plainest algorithm would read."""
    nodes, reads = root.order(), 0
    for node in nodes:
        if not node.key.rounds:  # a loop's footprint is that of all its rounds, whose last stands outside it
            layers, region = node.whole
            x, y, layer = region.width // 2, region.height // 2, len(layers) // 2
            middle = Part(range(layer, layer + 1), Region(x, y, x + 1, y + 1))
            reads += sum(one.needed(middle).pixels for one in node.inputs)
    return max(1, reads) * (1 + max(node.key.rounds for node in nodes))


def is_jump(before: float, after: float, growth: float, noise: float) -> bool:
    """Whether the time rose, or fell, by far more than the work, which grew by the factor `growth`."""
    rose = after > _TOLERANCE * max(1, growth) * before
    fell = before > _TOLERANCE * max(1, 1 / growth) * after
    return (rose or fell) and abs(after - before) > noise
