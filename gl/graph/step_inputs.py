"""What each step of a chain is given, for the controls that depend on it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from ..errors import FloatscopeError, StepError
from ..language.chain import Step, Wiring
from ..language.stage import INPUT
from ..work import Work
from .descriptor import Descriptor
from .plan import INTERACTIVE, Builder, before, wired
from .source import Source


def step_inputs(sources: Mapping[str, Source], steps: Sequence[Step]) -> Work[dict[int, Descriptor]]:
    """By position. A step that fails has its input here, since its card must offer a way out."""
    wiring, found = _wired_until_failure(sources, steps), {}
    builder = Builder(sources, wiring, 0, INTERACTIVE)
    for index, taps in enumerate(wiring.inputs):
        known = [isinstance(tap, str) or tap in builder.nodes for tap in taps.values()]
        with suppress(FloatscopeError):
            if known[0]:
                found[index] = builder.node(taps[INPUT]).descriptor
            if all(known) and not wiring.steps[index].bypass and index < len(steps) - 1:
                builder.add(index, steps[index])
        yield
    return found


def _wired_until_failure(sources: Mapping[str, Source], steps: Sequence[Step]) -> Wiring:
    try:
        return wired(sources, steps)
    except StepError as error:
        index = error.index
    try:
        return wired(sources, before(steps, index))
    except StepError:
        return _wired_until_failure(sources, steps[:index])
