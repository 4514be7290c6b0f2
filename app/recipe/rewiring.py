"""Changes to a chain that leave every label pointing at an earlier step."""

import itertools
import re
from dataclasses import replace
from typing import Literal

from floatscope.gl import SECOND, SOURCE, Stage, Step, StepError, Tap, UsageError, wire

Steps = tuple[Step, ...]
Port = Literal["input", "other"]


def has_other(stage: Stage) -> bool:
    """Whether the stage can take a second input. A formula may come to mention one."""
    return stage.takes_other or any(one.kind == "formula" for one in stage.parameters.values())


def dataset_labels(steps: Steps) -> set[str]:
    return {SOURCE} if any(step.name == SECOND for step in steps) else {SOURCE, SECOND}


def replaced(steps: Steps, index: int, step: Step) -> Steps:
    return (*steps[:index], step, *steps[index + 1 :])


def removed(steps: Steps, index: int) -> Steps:
    """Whatever took the step takes that step's input instead, as if it were bypassed."""
    gone, heir = steps[index], steps[index].input
    later = list(steps[index + 1 :])
    if later and not later[0].input:
        later[0] = replace(later[0], input=gone.input)
    if not heir and _is_taken(steps, gone.name):
        steps, heir = _labelled(steps, index - 1) if index else (steps, SOURCE)
    return steps[:index] + _relabelled(tuple(later), gone.name, heir)


def moved(steps: Steps, index: int, to: int) -> Steps:
    """A link that would point forwards goes back to its default."""
    order = list(steps)
    order.insert(to, order.pop(index))
    known = dataset_labels(steps)
    for position, step in enumerate(order):
        source, other = (label if label in known else "" for label in (step.input, step.other))
        order[position] = replace(step, input=source, other=other)
        known.add(step.name)
    return tuple(order)


def renamed(steps: Steps, index: int, name: str) -> Steps:
    """Links follow the name. Raises FloatscopeError for a name that cannot be used."""
    old = steps[index].name
    if not name and _is_taken(steps, old):
        raise UsageError(f"A later stage takes '{old}', so this one needs a name.")
    steps = _relabelled(_changed(steps, index, name=name), old, name)
    wire([Step(step.stage, name=step.name) for step in steps])
    return steps


def linked(steps: Steps, index: int, port: Port, tap: Tap) -> Steps:
    """Feeds a port from a label ("" is its default) or from an earlier step, which is named if need be."""
    steps, label = _labelled(steps, tap) if isinstance(tap, int) else (steps, tap)
    return _changed(steps, index, **{port: label})


def unused(steps: Steps) -> set[int]:
    """The steps that are switched on, but on which the result does not depend."""
    try:
        wiring = wire(steps, dataset_labels(steps))
    except StepError:
        return set()
    named = {step.name: wiring.outputs[index] for index, step in enumerate(steps) if step.name}
    needed = {wiring.result}
    for index in reversed(range(len(steps))):
        if index in needed:
            needed |= {wiring.inputs[index], named.get(steps[index].other, SOURCE)}
    return {index for index, step in enumerate(steps) if index not in needed and not step.bypass}


def _is_taken(steps: Steps, name: str) -> bool:
    return bool(name) and any(name in (step.input, step.other) for step in steps)


def _changed(steps: Steps, index: int, **labels: str) -> Steps:
    step = steps[index]
    name, source, other = (labels.get(word, getattr(step, word)) for word in ("name", "input", "other"))
    return replaced(steps, index, replace(step, name=name, input=source, other=other))


def _labelled(steps: Steps, index: int) -> tuple[Steps, str]:
    if steps[index].name:
        return steps, steps[index].name
    stem = re.sub(r"[^\w.-]", "_", steps[index].stage.name)
    taken = {SOURCE, SECOND, *(step.name for step in steps)}
    candidates = itertools.chain([stem], (f"{stem}{number}" for number in itertools.count(2)))
    name = next(candidate for candidate in candidates if candidate not in taken)
    return _changed(steps, index, name=name), name


def _relabelled(steps: Steps, old: str, new: str) -> Steps:
    swap = {old: new} if old else {}
    return tuple(
        replace(step, input=swap.get(step.input, step.input), other=swap.get(step.other, step.other))
        for step in steps
    )
