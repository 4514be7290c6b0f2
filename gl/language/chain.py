"""Stages with their values, wired into a chain."""

import re
import unicodedata
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ..errors import StepError, UsageError, unknown
from .clock import Clock
from .parameter import INPUT_FIGURES, Parameter, Value
from .stage import INPUT, INTENSITIES, OTHER, Stage

SOURCE = "source"
SECOND = "second"  # a second dataset


class Visible(NamedTuple):
    """The names around a step, which its formulas may use."""

    inputs: tuple[str, ...] = ()  # the further datasets that the user has named
    labels: tuple[str, ...] = ()  # SOURCE, SECOND and the earlier steps'
    later: tuple[str, ...] = ()  # its own label and the later steps'
    single: frozenset[str] = frozenset()  # those known to have one layer

    @classmethod
    def at(cls, index: int, steps: Sequence["Step"], sources: Collection[str]) -> "Visible":
        fixed = tuple(name for name in sources if name in (SOURCE, SECOND))
        earlier, later = (
            tuple(one.name for one in some if one.name) for some in (steps[:index], steps[index:])
        )
        return cls(tuple(name for name in sources if name not in fixed), fixed + earlier, later)


class Colormap(NamedTuple):
    name: str
    reverse: bool
    colours: bytes  # 256 of them, each three float32


@dataclass(frozen=True)
class Step:
    """One use of a stage. Change it through `with_values` or `dataclasses.replace`."""

    stage: Stage
    values: Mapping[str, Value] = field(default_factory=dict)  # only those that were set
    name: str = ""  # a label by which later steps can take this one
    links: Mapping[str, str] = field(default_factory=dict)  # by port, a label or a source; only those set
    bypass: bool = False
    axis: str = ""  # the name or the number of the axis that it works along; empty for the usual one
    channels: tuple[str, ...] = ()  # those that it changes, while the rest pass through; empty for all
    debug: str = ""  # the name of what it gives in place of its result; see insides.py
    colormap: Colormap | None = None  # its own or the display's, where it `takes_colormap`. A recipe sets it
    clock: Clock | None = None  # where it `takes_clock`. A recipe sets it
    tracks: Mapping[str, tuple[Value, Value]] = field(default_factory=dict)  # the ends of those that play
    visible: Visible = field(default=Visible(), compare=False)  # set only while it is planned

    def value(self, name: str) -> Value:
        return self.values.get(name, self.stage.parameters[name].default)

    @property
    def result_kind(self) -> str:
        """What its stage declares for these values, if anything."""
        kind, switch = self.stage.result_kind
        return "" if switch and self.value(switch) else kind

    def label(self, port: str) -> str:
        """What feeds a port. Unless it is linked, INPUT has "", which is the step before, OTHER has SOURCE,
        an optional port has "", which is nothing, and any other has its own name."""
        if port == INTENSITIES and port not in self.stage.ports:
            return self.links.get(port, SOURCE)
        unlinked = "" if port in self.stage.optional_ports else {INPUT: "", OTHER: SOURCE}.get(port, port)
        return self.links.get(port) or unlinked

    @property
    def ports(self) -> tuple[str, ...]:
        """Those of the stage that something is to feed."""
        return tuple(port for port in self.stage.ports if port == INPUT or self.label(port))

    def uses(self, parameter: Parameter) -> bool:
        """False where its `when` does not hold."""
        if not parameter.when:
            return True
        condition, *choice = parameter.when
        name = condition.removeprefix("!")
        value = self.value(name) if name in self.stage.parameters else self.label(name)
        return (value == choice[0] if choice else bool(value)) == (name == condition)

    def method(self, parameter: Parameter) -> str:
        """That finds its value in the data, or nothing."""
        chosen = parameter.by and str(self.value(parameter.by))
        return "" if not chosen or chosen == self.stage.parameters[parameter.by].choices[0] else chosen

    def with_links(self, links: Mapping[str, str]) -> "Step":
        """An empty label gives a port back its default."""
        return replace(self, links={port: label for port, label in {**self.links, **links}.items() if label})

    def with_values(self, values: Mapping[str, Any]) -> "Step":
        """Checks each value, and converts text. Raises UsageError.

        A level and a method that would find it take each other's place.
        """
        parameters = self.stage.parameters
        try:
            for name in values.keys() - parameters.keys():
                raise UsageError(unknown("parameter", name, parameters))
            checked = {name: parameters[name].check(value) for name, value in values.items()}
        except UsageError as error:
            raise UsageError(f"{self.stage.name}: {error}") from None
        step = replace(self, values={**self.values, **checked})
        for one in (one for one in parameters.values() if one.name in step.values and step.method(one)):
            if {one.name, one.by} <= checked.keys():
                raise UsageError(f"{self.stage.name}: {step.method(one)} finds the {one.name}, so give none.")
            typed = {one.by: parameters[one.by].choices[0]} if one.name in checked else {}
            kept = {name: value for name, value in step.values.items() if typed or name != one.name}
            step = replace(step, values=kept | typed)
        return step

    @property
    def takes_colormap(self) -> bool:
        """Whether it may call `colormap`: in its code, in a formula, or in what `debug` shows."""
        stage = self.stage
        if "colormap" in stage.supplied or any("colormap" in call.argument for call in stage.debug_calls):
            return True
        return stage.has_formulas and any("colormap" in str(value) for value in self.values.values())

    @property
    def follows_display(self) -> bool:
        """Whether the display's colormap changes its values."""
        return self.colormap is not None and not self.stage.own_colormap

    @property
    def takes_clock(self) -> bool:
        """Whether it may run in time: by its code, by a formula, or in what `debug` shows."""
        stage = self.stage
        texts = [call.argument for call in stage.debug_calls]
        texts += [str(value) for value in self.values.values()] if stage.has_formulas else []
        return stage.runs_in_time or any(re.search(r"\b(time|frame)\b", text) for text in texts)

    @property
    def unsettled(self) -> tuple[str, ...]:
        """The parameters whose defaults are still to be taken from the data."""
        parameters = (one for one in self.stage.parameters.values() if one.auto and not self.method(one))
        return tuple(one.name for one in parameters if one.name not in self.values)

    @property
    def needs_figures(self) -> bool:
        """Whether such a default takes a look at the input's values, and not only at its size."""
        formulas = (self.stage.parameters[name].auto for name in self.unsettled)
        return any(formula and formula.names & INPUT_FIGURES for formula in formulas)

    def settled(self, figures: Mapping[str, float]) -> "Step":
        """With numbers for those of them whose formulas need no more than these figures of the input."""
        values = {}
        for parameter in map(self.stage.parameters.__getitem__, self.unsettled):
            if parameter.auto and parameter.auto.names <= figures.keys():
                value = float(parameter.auto(figures))
                value = value if parameter.minimum is None else max(value, parameter.minimum)
                value = value if parameter.maximum is None else min(value, parameter.maximum)
                values[parameter.name] = round(value) if parameter.kind == "int" else value
        return self.with_values(values) if values else self


# A step's position in the chain, or the name of a source.
Tap = int | str


class Wiring:
    """What feeds each step. Raises StepError for a label that is missing, repeated or not yet computed."""

    def __init__(self, steps: Sequence[Step], sources: Collection[str] = (SOURCE,)) -> None:
        self.steps = tuple(steps)
        self.inputs: list[dict[str, Tap]] = []  # for each step, by port
        self.result: Tap = SOURCE  # the last step, or what it passes on if it is bypassed
        self.labels: dict[str, Tap] = {name: name for name in sources}
        for index, step in enumerate(steps):
            ports = [port for port in step.ports if port == INPUT or port in step.links or not step.bypass]
            measured = [INTENSITIES] * (INTENSITIES in step.links)
            if problem := self._problem(step, [*ports, *measured], steps[index:]):
                raise StepError(f"{step.stage.name}: {problem}", index)
            taps = {
                port: self.labels[label] if (label := step.label(port)) else self.result for port in ports
            }
            self.inputs.append(taps)
            self.result = taps[INPUT] if step.bypass else index
            if step.name:
                self.labels[step.name] = self.result
        carrying = [index for index, step in enumerate(steps) if step.stage.carries_on and not step.bypass]
        self.pinned = self.needed(carrying) if carrying else set()  # see `Use.pinned`

    def needed(self, taps: Iterable[Tap] = ()) -> set[Tap]:
        """The steps and the sources on which these depend, by default the result."""
        needed = set(taps) or {self.result}
        for index in reversed(range(len(self.inputs))):
            if index in needed:
                needed.update(self.inputs[index].values())
        return needed

    def used(self, taps: Iterable[Tap] = ()) -> set[Tap]:
        """Likewise, with what the object tables of those steps measure."""
        needed = self.needed(taps)
        labels = (self.steps[tap].links.get(INTENSITIES) for tap in needed if isinstance(tap, int))
        return self.needed({*needed, *(self.labels[label] for label in labels if label)})

    def _problem(self, step: Step, ports: Sequence[str], remaining: Sequence[Step]) -> str:
        for port in ports:
            if (label := step.label(port)) and label not in self.labels:
                if any(later.name == label for later in remaining):
                    return f"'{label}' must come before this step."
                if port not in step.links:
                    return (
                        f"Nothing feeds '{port}'. Give {port}=LABEL, with one of: {', '.join(self.labels)}."
                    )
                return f"Unknown input '{label}'. {listing(self.labels)}"
        return name_problem(step.name, self.labels)


def listing(names: Iterable[str]) -> str:
    """For a message about a name that is none of these."""
    return f"The inputs and labels here are: {', '.join(names)}."


def name_problem(name: str, taken: Container[str]) -> str:
    """Why a step cannot have this name, or nothing."""
    if name in taken:
        return f"The name '{name}' is taken."
    if name and not re.fullmatch(r"[\w.-]+", unicodedata.normalize("NFC", name)):
        return f"The name '{name}' may hold only letters, digits, '_', '-' and '.'."
    return ""
