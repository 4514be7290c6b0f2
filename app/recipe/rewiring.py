"""Changes to a chain that leave every label pointing at an earlier step."""

import itertools
import re
from collections.abc import Collection, Iterable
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


def dataset_labels(steps: Steps, inputs: Iterable[str] = ()) -> list[str]:
    """The source, these inputs, and whatever else a port asks for that is no step."""
    asked = (label for step in steps for label in _labels(step).values())
    own = {"", *(step.name for step in steps)}
    return [SOURCE, *(name for name in dict.fromkeys((*inputs, *asked)) if name not in (*own, SOURCE))]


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
    known = set(dataset_labels(steps))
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
    if not (wiring := _wiring(steps)):
        return set()
    needed = wiring.needed()
    return {index for index, step in enumerate(steps) if index not in needed and not step.bypass}


def needed_inputs(steps: Steps, known: Iterable[str] = ()) -> tuple[str, ...]:
    """The inputs on which the result depends. Only a `known` one can be told from a formula's other names."""
    names = dataset_labels(steps, known)[1:]
    needed = wiring.needed() if (wiring := _wiring(steps, names)) else names
    return tuple(name for name in names if name in needed)


def idle_inputs(steps: Steps, inputs: Collection[str]) -> list[tuple[int, str]]:
    """Notices, as a plan's, for the inputs on which the result does not depend."""
    if not (inputs and (wiring := _wiring(steps, inputs))):
        return []
    needed, notices = wiring.needed(), list[tuple[int, str]]()
    unwired = [
        (index, step.stage.name)
        for index, step in enumerate(steps)
        if index in needed and OTHER in wiring.inputs[index] and OTHER not in step.links
    ]
    for name in (name for name in inputs if name not in needed):
        what, link = "second file" if name == SECOND else f"input '{name}'", f"{OTHER}={name}"
        notices += [
            (
                index,
                f"{stage}: Its '{OTHER}' is the source, and the {what} is not used. Give {link} to take it.",
            )
            for index, stage in unwired
        ] or [(-1, f"The {what} is not used: no stage that the result depends on names it, as {link} would.")]
    return notices


def _wiring(steps: Steps, inputs: Iterable[str] = ()) -> Wiring | None:
    try:
        return Wiring([with_formulas(step) for step in steps], dataset_labels(steps, inputs))
    except FloatscopeError:
        return None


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
    taken = {SECOND, *dataset_labels(steps), *(step.name for step in steps)}
    candidates = itertools.chain([stem], (f"{stem}{number}" for number in itertools.count(2)))
    name = next(candidate for candidate in candidates if candidate not in taken)
    return _named(steps, index, name), name


def _relabelled(steps: Steps, old: str, new: str) -> Steps:
    return tuple(
        step.with_links({port: new for port, label in _labels(step).items() if old and label == old})
        for step in steps
    )
