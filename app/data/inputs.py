"""The further datasets of a chain, by name, and the sources that they become."""

from collections.abc import Mapping
from types import MappingProxyType

from floatscope.gl import SOURCE, Source

from .alignment import aligned
from .dataset import Content

Inputs = Mapping[str, Content]
NO_INPUTS: Inputs = MappingProxyType({})


def named_sources(
    first: Content, inputs: Inputs = NO_INPUTS, align: str = "", *, shared: bool
) -> dict[str, Source]:
    """A chain's sources, by their labels, with the inputs on the first's grid.

    It never raises: an input that cannot be aligned fails the step that reads it. The notes on an alignment
    are among the notices of a plan that uses it.
    """
    given = {SOURCE: first, **{name: aligned(first, one, align).content for name, one in inputs.items()}}
    return {name: one.shared_source if shared else one.source() for name, one in given.items()}
