"""Changes to a chain that leave every label pointing at an earlier step."""

import itertools
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from floatscope.gl import (
    INPUT,
    INTENSITIES,
    OTHER,
    SECOND,
    SOURCE,
    Descriptor,
    FloatscopeError,
    Step,
    Tap,
    UsageError,
    Visible,
    Wiring,
    formula_names,
    formulas_renamed,
    name_problem,
    wired,
)

Steps = tuple[Step, ...]


def dataset_labels(steps: Steps, inputs: Iterable[str] = ()) -> list[str]:
    """The source, these inputs, and whatever else a port asks for that is no step."""
    asked = (label for step in steps for label in _labels(step).values())
    own = {"", *(step.name for step in steps)}
    return [SOURCE, *(name for name in dict.fromkeys((*inputs, *asked)) if name not in (*own, SOURCE))]


def replaced(steps: Steps, index: int, step: Step) -> Steps:
    return (*steps[:index], step, *steps[index + 1 :])


def removed(steps: Steps, index: int, inputs: Collection[str] = (), first: Descriptor | None = None) -> Steps:
    """Whatever took the step takes that step's input instead, as if it were bypassed.

    `inputs` and the bands of `first` tell a formula's other names from labels.
    """
    around, gone = _Around(inputs, first), steps[index].name
    heir, readers = steps[index].label(INPUT), around.readers(steps, gone)
    heir_index = next(
        (i for i, step in enumerate(steps) if heir and step.name == heir), None if heir else index - 1
    )
    if readers and heir_index is not None and heir_index >= 0:
        steps = around.readable(steps, heir_index, gone)
        heir = steps[heir_index].name
    later = list(steps[index + 1 :])
    if later and not later[0].label(INPUT):
        later[0] = later[0].with_links({INPUT: steps[index].label(INPUT)})
    if not heir and (readers or _is_taken(steps, gone)):
        steps, heir = labelled(steps, index - 1, inputs) if index else (steps, SOURCE)
    steps = _relabelled((*steps[: index + 1], *later), gone, heir, readers)
    return steps[:index] + steps[index + 1 :]


def duplicated(steps: Steps, index: int, inputs: Collection[str] = ()) -> Steps:
    """The copy follows the step. Whatever takes the step by its label still does."""
    copy = steps[index]
    if copy.name:
        taken = {*dataset_labels(steps, inputs), *(step.name for step in steps)}
        names = (f"{copy.name.rstrip('0123456789')}{number}" for number in itertools.count(2))
        copy = replace(copy, name=next(name for name in names if name not in taken))
    return (*steps[: index + 1], copy, *steps[index + 1 :])


def moved(steps: Steps, index: int, to: int) -> Steps:
    """A link that would point forwards goes back to its default. A formula has none, so it stays as it is
    written, and the plan says which step must come first."""
    order = list(steps)
    order.insert(to, order.pop(index))
    known = set(dataset_labels(steps))
    for position, step in enumerate(order):
        order[position] = step.with_links(
            {port: "" for port, label in step.links.items() if label not in known}
        )
        known.add(step.name)
    return tuple(order)


def renamed(
    steps: Steps, index: int, name: str, inputs: Collection[str] = (), first: Descriptor | None = None
) -> Steps:
    """Links and formulas follow the name. Raises FloatscopeError for a name that cannot be used."""
    around, old = _Around(inputs, first), steps[index].name
    readers = around.readers(steps, old)
    if not name and (readers or _is_taken(steps, old)):
        raise UsageError(f"A later stage takes '{old}', so this one needs a name.")
    taken = {SOURCE, *inputs, *(step.name for step in steps)} - {"", old}
    if problem := name_problem(name, taken):
        raise UsageError(problem)
    if not around.can_stand_for(steps, old, name):
        raise UsageError(f"A formula reads this step, and there '{name}' would mean something else.")
    return _relabelled(_named(steps, index, name), old, name, readers)


def repointed(steps: Steps, old: str, new: str, inputs: Collection[str], first: Descriptor | None) -> Steps:
    """Links and formulas take another dataset. Raises UsageError for a name that a formula cannot hold."""
    return _relabelled(steps, old, new, _Around(inputs, first).readers(steps, old))


def joined(steps: Steps, more: Steps, inputs: Collection[str] = ()) -> Steps:
    """`more` follow, and take the last step wherever they took the source. A label of theirs that is in use
    gets a number."""
    taken = {*inputs, *(step.name for step in steps)} - {""}
    for index in [index for index, step in enumerate(more) if step.name in taken]:
        more = renamed(more, index, next(_free_names(more, index, taken)))
    wiring = wiring_of(more, inputs)
    if not (steps and more):
        return (*steps, *more)
    measuring = (
        step.with_links({INTENSITIES: step.label(INTENSITIES)}) if step.stage.gives_labels else step
        for step in more
    )
    whole, last = (*steps, *measuring), len(steps) - 1
    whole = _Around(inputs, None).readable(whole, last, SOURCE)
    # A port that nothing reads stays unlinked, or a formula's card would show it.
    idle = [
        {OTHER: ""} if wiring and not step.bypass and OTHER not in wiring.inputs[index] else {}
        for index, step in enumerate(more)
    ]
    later = repointed(whole[len(steps) :], SOURCE, whole[last].name, inputs, None)
    return (*whole[: len(steps)], *map(Step.with_links, later, idle))


def linked(steps: Steps, index: int, port: str, tap: Tap, inputs: Collection[str] = ()) -> Steps:
    """Feeds a port from a label ("" is its default) or from an earlier step, which is named if need be."""
    steps, label = labelled(steps, tap, inputs) if isinstance(tap, int) else (steps, tap)
    return replaced(steps, index, steps[index].with_links({port: label}))


def unused(steps: Steps) -> set[int]:
    """The steps that are switched on, but on which the result does not depend."""
    if not (wiring := wiring_of(steps)):
        return set()
    needed = wiring.used()
    return {index for index, step in enumerate(steps) if index not in needed and not step.bypass}


def needed_inputs(steps: Steps, known: Iterable[str] = ()) -> tuple[str, ...]:
    """The inputs on which the result depends. Only a `known` one can be told from a formula's other names."""
    names = dataset_labels(steps, known)[1:]
    needed = wiring.used() if (wiring := wiring_of(steps, names)) else names
    return tuple(name for name in names if name in needed)


def idle_inputs(steps: Steps, inputs: Collection[str], used: Iterable[str] = ()) -> list[tuple[int, str]]:
    """Notices, as a plan's, for the inputs on which the result does not depend, but for those `used`."""
    if not (inputs and (wiring := wiring_of(steps, inputs))):
        return []
    needed, notices = {*wiring.used(), *used}, list[tuple[int, str]]()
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


def wiring_of(steps: Steps, inputs: Iterable[str] = ()) -> Wiring | None:
    """None for a chain that cannot be wired."""
    try:
        return wired(dataset_labels(steps, inputs), steps)
    except FloatscopeError:
        return None


def _labels(step: Step) -> dict[str, str]:
    return {port: step.label(port) for port in (*step.stage.ports, *step.links)}


def _is_taken(steps: Steps, name: str) -> bool:
    return bool(name) and any(name in _labels(step).values() for step in steps)


def _named(steps: Steps, index: int, name: str) -> Steps:
    return replaced(steps, index, replace(steps[index], name=name))


def labelled(steps: Steps, index: int, inputs: Collection[str]) -> tuple[Steps, str]:
    """With a name for that step, unless it has one."""
    name = steps[index].name or next(_free_names(steps, index, inputs))
    return _named(steps, index, name), name


def _free_names(steps: Steps, index: int, inputs: Collection[str]) -> Iterator[str]:
    """Each is fit for a formula, as far as its letters go."""
    stem = re.sub(r"\W", "_", steps[index].name or steps[index].stage.name, flags=re.ASCII)
    stem = stem if stem[0].isalpha() and not re.fullmatch(r"b\d*", stem) else "step"
    taken = {SECOND, *dataset_labels(steps, inputs), *(step.name for step in steps)}
    candidates = itertools.chain([stem], (f"{stem}{number}" for number in itertools.count(2)))
    return (candidate for candidate in candidates if candidate not in taken)


def _relabelled(steps: Steps, old: str, new: str, readers: Collection[int]) -> Steps:
    """`readers` are the steps whose formulas have the old label."""
    return tuple(
        (formulas_renamed(step, old, new) if index in readers else step).with_links(
            {port: new for port, label in _labels(step).items() if old and label == old}
        )
        for index, step in enumerate(steps)
    )


class _Around(NamedTuple):
    """What a formula can name besides steps."""

    inputs: Collection[str]
    first: Descriptor | None

    def readers(self, steps: Steps, label: str) -> list[int]:
        """The steps whose formulas read a label, also where it has come to lie after them."""
        visible = Visible(tuple(self.inputs), (label,))
        return [
            index for index, step in enumerate(steps) if label in formula_names(step, visible, self.first)
        ]

    def can_stand_for(self, steps: Steps, old: str, new: str) -> bool:
        """Whether every formula that reads one label would read the other in its place."""
        try:
            changed = tuple(formulas_renamed(steps[index], old, new) for index in self.readers(steps, old))
        except UsageError:  # a formula cannot hold its letters
            return False
        return len(self.readers(changed, new)) == len(changed)

    def readable(self, steps: Steps, index: int, instead_of: str) -> Steps:
        """With a label on one step that formulas can have instead of another."""
        own = steps[index].name
        names = itertools.chain([own] if own else [], _free_names(steps, index, self.inputs))
        name = next(name for name in names if self.can_stand_for(steps, instead_of, name))
        return _relabelled(_named(steps, index, name), own, name, self.readers(steps, own))
