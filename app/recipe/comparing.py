"""Puts a reference through the same steps as the source, so that like is compared with like."""

import itertools
import re
from collections.abc import Collection

from floatscope.gl import INPUT, OTHER, SOURCE, Descriptor, Step, Visible, before, formula_names, library

from .rewiring import Steps, dataset_labels, linked, needed_inputs, renamed, repointed


def for_reference(steps: Steps, reference: str, inputs: Collection[str], first: Descriptor) -> Steps:
    """The same chain with an input in the source's place, and with labels that the chain does not have."""
    taken = {*dataset_labels(steps, inputs), *(step.name for step in steps)}
    for index, step in enumerate(steps):
        if step.name:
            stem = re.sub(r"\W", "_", f"{step.name}_reference", flags=re.ASCII)
            taken.add(name := free_name(stem, taken))
            steps = renamed(steps, index, name, inputs, first)
    visible = Visible(tuple(inputs), (SOURCE,))
    if not steps or any(formula_names(step, visible, first) & {SOURCE} for step in steps):
        # A step that is switched off passes the input on, under a label that is safe in any formula.
        alias = Step(library.built_in("scale"), name=free_name("reference", taken), bypass=True)
        return alias.with_links({INPUT: reference}), *repointed(steps, SOURCE, alias.name, inputs, first)
    head, *rest = repointed(steps, SOURCE, reference, inputs, first)
    return head.with_links({INPUT: head.label(INPUT) or reference}), *rest


def with_difference(steps: Steps, reference: str, inputs: Collection[str], first: Descriptor) -> Steps:
    """The chain, its twin for the reference, and a last step that subtracts the twin's result."""
    difference = Step(library.built_in("difference"))
    if not steps:
        return (difference.with_links({OTHER: reference}),)
    whole = (*steps, *for_reference(steps, reference, inputs, first), difference)
    last = len(whole) - 1
    return linked(linked(whole, last, INPUT, len(steps) - 1, inputs), last, OTHER, last - 1, inputs)


def before_reading(steps: Steps, name: str, inputs: Collection[str]) -> Steps:
    """The chain up to the first step that takes an input."""
    if name not in needed_inputs(steps, inputs):
        return steps
    index = next(i for i in range(len(steps)) if name in needed_inputs(steps[: i + 1], inputs))
    return before(steps, index)


def free_name(stem: str, taken: Collection[str]) -> str:
    candidates = itertools.chain([stem], (f"{stem}{number}" for number in itertools.count(2)))
    return next(name for name in candidates if name not in taken)
