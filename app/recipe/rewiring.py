"""Changes to a chain that leave every label pointing at an earlier step."""

import itertools
import re
from dataclasses import replace

from floatscope.gl import (
    INPUT,
    OTHER,
    SECOND,
    SOURCE,
    FloatscopeError,
    Step,
    Tap,
    UsageError,
    Wiring,
    name_problem,
    with_formulas,
)

Steps = tuple[Step, ...]


def dataset_labels(steps: Steps) -> set[str]:
    return {SOURCE} if any(step.name == SECOND for step in steps) else {SOURCE, SECOND}


def replaced(steps: Steps, index: int, step: Step) -> Steps:
    return (*steps[:index], step, *steps[index + 1 :])


def removed(steps: Steps, index: int) -> Steps:
    """Whatever took the step takes that step's input instead, as if it were bypassed."""
    gone, heir = steps[index], steps[index].label(INPUT)
    later = list(steps[index + 1 :])
    if later and not later[0].label(INPUT):
        later[0] = later[0].with_links({INPUT: heir})
    if not heir and _is_taken(steps, gone.name):
        steps, heir = _labelled(steps, index - 1) if index else (steps, SOURCE)
    return steps[:index] + _relabelled(tuple(later), gone.name, heir)


def moved(steps: Steps, index: int, to: int) -> Steps:
    """A link that would point forwards goes back to its default."""
    order = list(steps)
    order.insert(to, order.pop(index))
    known = dataset_labels(steps)
    for position, step in enumerate(order):
        order[position] = step.with_links(
            {port: "" for port, label in step.links.items() if label not in known}
        )
        known.add(step.name)
    return tuple(order)


def renamed(steps: Steps, index: int, name: str) -> Steps:
    """Links follow the name. Raises FloatscopeError for a name that cannot be used."""
    old = steps[index].name
    if not name and _is_taken(steps, old):
        raise UsageError(f"A later stage takes '{old}', so this one needs a name.")
    if problem := name_problem(name, {SOURCE, *(step.name for step in steps if step.name not in ("", old))}):
        raise UsageError(problem)
    return _relabelled(_named(steps, index, name), old, name)


def linked(steps: Steps, index: int, port: str, tap: Tap) -> Steps:
    """Feeds a port from a label ("" is its default) or from an earlier step, which is named if need be."""
    steps, label = _labelled(steps, tap) if isinstance(tap, int) else (steps, tap)
    return replaced(steps, index, steps[index].with_links({port: label}))


def unused(steps: Steps) -> set[int]:
    """The steps that are switched on, but on which the result does not depend."""
    try:
        needed = Wiring([with_formulas(step) for step in steps], dataset_labels(steps)).needed()
    except FloatscopeError:
        return set()
    return {index for index, step in enumerate(steps) if index not in needed and not step.bypass}


def idle_second(steps: Steps) -> list[tuple[int, str]]:
    """Notices, as a plan's, for a second dataset on which the result does not depend."""
    try:
        wiring = Wiring([with_formulas(step) for step in steps], dataset_labels(steps))
    except FloatscopeError:
        return []
    if SECOND in (needed := wiring.needed()):
        return []
    advice = f"Give {OTHER}={SECOND} to take it."
    return [
        (index, f"{step.stage.name}: Its '{OTHER}' is the source, and the second file is not used. {advice}")
        for index, step in enumerate(steps)
        if index in needed and OTHER in wiring.inputs[index] and OTHER not in step.links
    ] or [(-1, f"The second file is not used: no stage that the result depends on has {OTHER}={SECOND}.")]


def _labels(step: Step) -> dict[str, str]:
    return {port: step.label(port) for port in (*step.stage.ports, *step.links)}


def _is_taken(steps: Steps, name: str) -> bool:
    return bool(name) and any(name in _labels(step).values() for step in steps)


def _named(steps: Steps, index: int, name: str) -> Steps:
    return replaced(steps, index, replace(steps[index], name=name))


def _labelled(steps: Steps, index: int) -> tuple[Steps, str]:
    if steps[index].name:
        return steps, steps[index].name
    stem = re.sub(r"[^\w.-]", "_", steps[index].stage.name)
    taken = {SOURCE, SECOND, *(step.name for step in steps)}
    candidates = itertools.chain([stem], (f"{stem}{number}" for number in itertools.count(2)))
    name = next(candidate for candidate in candidates if candidate not in taken)
    return _named(steps, index, name), name


def _relabelled(steps: Steps, old: str, new: str) -> Steps:
    return tuple(
        step.with_links({port: new for port, label in _labels(step).items() if old and label == old})
        for step in steps
    )
