"""Stages with their values, wired into a chain."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..errors import StepError, UsageError, unknown
from .parameter import Value
from .stage import Stage

SOURCE = "source"
SECOND = "second"  # a second dataset


@dataclass(frozen=True)
class Step:
    """One use of a stage. Change it through `with_values` or `dataclasses.replace`."""

    stage: Stage
    values: Mapping[str, Value] = field(default_factory=dict)  # only those that were set
    name: str = ""  # a label by which later steps can take this one
    input: str = ""  # a label or SOURCE; empty is the step before
    other: str = ""  # the second input, likewise; empty is SOURCE
    bypass: bool = False

    def value(self, name: str) -> Value:
        return self.values.get(name, self.stage.parameters[name].default)

    def with_values(self, values: Mapping[str, Any]) -> "Step":
        """Checks each value, and converts text. Raises UsageError."""
        parameters = self.stage.parameters
        try:
            for name in values.keys() - parameters.keys():
                raise UsageError(unknown("parameter", name, parameters))
            checked = {name: parameters[name].check(value) for name, value in values.items()}
        except UsageError as error:
            raise UsageError(f"{self.stage.name}: {error}") from None
        return replace(self, values={**self.values, **checked})

    @property
    def unsettled(self) -> tuple[str, ...]:
        """The parameters whose defaults are still to be taken from the data."""
        parameters = self.stage.parameters.values()
        return tuple(one.name for one in parameters if one.auto and one.name not in self.values)

    def settled(self, figures: Mapping[str, float]) -> "Step":
        """With numbers for those parameters, from the parameter.INPUT_FIGURES of the step's input."""
        values = {}
        for parameter in map(self.stage.parameters.__getitem__, self.unsettled):
            assert parameter.auto
            value = float(parameter.auto(figures))
            value = value if parameter.minimum is None else max(value, parameter.minimum)
            values[parameter.name] = value if parameter.maximum is None else min(value, parameter.maximum)
        return self.with_values(values)


# A step's position in the chain, or the name of a source.
Tap = int | str


@dataclass(frozen=True)
class Wiring:
    inputs: tuple[Tap, ...]  # for each step
    others: tuple[Tap, ...]
    outputs: tuple[Tap, ...]  # the step itself, or its input where it is bypassed

    @property
    def result(self) -> Tap:
        return self.outputs[-1] if self.outputs else SOURCE


def wire(steps: Sequence[Step], sources: Collection[str] = (SOURCE,)) -> Wiring:
    """Resolves labels. Raises StepError for one that is missing, repeated or not yet computed."""
    labels: dict[str, Tap] = {name: name for name in sources}
    inputs: list[Tap] = []
    others: list[Tap] = []
    outputs: list[Tap] = []
    for index, step in enumerate(steps):
        wanted = (step.input, step.other if step.stage.takes_other else "")
        if problem := _label_problem(step, wanted, labels, [later.name for later in steps[index:]]):
            raise StepError(f"{step.stage.name}: {problem}", index)
        inputs.append(labels[step.input] if step.input else outputs[-1] if outputs else SOURCE)
        others.append(labels[wanted[1] or SOURCE])
        outputs.append(inputs[-1] if step.bypass else index)
        if step.name:
            labels[step.name] = outputs[-1]
    return Wiring(tuple(inputs), tuple(others), tuple(outputs))


def _label_problem(step: Step, wanted: Sequence[str], labels: Collection[str], later: Collection[str]) -> str:
    for label in wanted:
        if label and label not in labels:
            return (
                f"'{label}' must come before this step."
                if label in later
                else unknown("input", label, labels)
            )
    if step.name in labels:
        return f"The name '{step.name}' is taken."
    if step.name and not re.fullmatch(r"[\w.-]+", step.name):
        return f"The name '{step.name}' may hold only letters, digits, '_', '-' and '.'."
    return ""
