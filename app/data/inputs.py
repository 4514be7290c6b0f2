"""The further datasets of a chain, by name, and the sources that they become."""

import functools
from collections.abc import Iterable, Mapping
from types import MappingProxyType

from floatscope.gl import SOURCE, Descriptor, Source

from .alignment import Unusable, attempt
from .dataset import Content, Dataset

Inputs = Mapping[str, Content]
NO_INPUTS: Inputs = MappingProxyType({})


def named_sources(
    first: Content, inputs: Inputs = NO_INPUTS, align: str = "", *, shared: bool, expected: Iterable[str] = ()
) -> dict[str, Source]:
    """A chain's sources, by their labels, with the inputs on the first's grid.

    It never raises: an input that cannot be aligned, or is `expected` and missing, fails the step that reads
    it. The notes on an alignment are among the notices of a plan that uses it.
    """
    source = first.by_pixel if align == "pixels" and isinstance(first, Dataset) else first
    given = {SOURCE: source, **{name: attempt(first, one, align).content for name, one in inputs.items()}}
    given |= {name: _missing(name) for name in expected if name not in given}
    return {name: one.shared_source if shared else one.source() for name, one in given.items()}


@functools.lru_cache(maxsize=64)
def _missing(name: str) -> Content:
    return Unusable(name, Descriptor(1, 1), f"The input '{name}' is missing.")
