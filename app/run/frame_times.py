"""A computed frame's time, in the user's terms: by step and by phase."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from floatscope.gl import COMPILE, COMPUTE, READ, UPLOAD, Computed, Item, Measurement, Positions, Step

OTHER, PRESENT = "other", "present"
PHASES = (READ, UPLOAD, COMPILE, COMPUTE, OTHER)  # they make up a frame's time; presenting comes after it


def titles(steps: Sequence[Step]) -> list[str]:
    """Each step's label, or else its stage's name, with its number in the chain where that is not enough."""
    names = [step.name or step.stage.name for step in steps]
    uses = Counter(names)
    return [
        name if step.name or uses[name] == 1 else f"{name} #{number}"
        for number, (name, step) in enumerate(zip(names, steps, strict=True), 1)
    ]


def by_steps(figures: Iterable[tuple[Positions, float]]) -> dict[Positions, float]:
    """Sums, in the chain's order. Steps that share any kernel share one sum."""
    sums: dict[Positions, float] = {}
    for steps, figure in figures:
        joined, total = set(steps), figure
        for known in [known for known in sums if not joined.isdisjoint(known)]:
            total += sums.pop(known)
            joined.update(known)
        if joined:
            sums[tuple(sorted(joined))] = total
    return dict(sorted(sums.items()))


def step_seconds(work: Measurement) -> dict[Positions, float]:
    """On the device."""
    return by_steps((item.steps, seconds) for item, seconds in work.times.items() if item.phase == COMPUTE)


def engine_title(item: Item) -> str:
    """For computing that is no step's: rasterising, or else the range, zoom levels and joining tiles."""
    return "mesh" if item.label == "mesh" else "display"


def phase_seconds(work: Measurement) -> dict[str, float]:
    """A GPU computes while the host works, so the sum can exceed the frame's time. OTHER is then 0."""
    sums = dict.fromkeys(PHASES, 0.0)
    for item, seconds in work.times.items():
        sums[item.phase] += seconds
    sums[OTHER] = max(0.0, work.seconds - sum(sums.values()))
    return sums


@dataclass(eq=False)
class FrameTimes:
    computed: Computed
    own: int  # how many of the steps are the user's; the window adds any others, to compare with a reference
    presented: float | None = None  # when it reached the screen, if it did
    delay: float | None = None  # seconds from the user's change to then, for the first picture of a change

    @property
    def work(self) -> Measurement:
        return self.computed.work

    @property
    def present(self) -> float | None:
        return None if self.presented is None else self.presented - self.work.finished

    @property
    def interval(self) -> float:
        """By the clock, for how long it was awaited. In continuous mode that is since the frame before."""
        return self.work.finished - self.computed.due

    @cached_property
    def steps(self) -> dict[Positions, float]:
        """Those that are not the user's all have the position `own`."""
        return by_steps((self._folded(steps), seconds) for steps, seconds in step_seconds(self.work).items())

    @cached_property
    def phases(self) -> dict[str, float]:
        return phase_seconds(self.work)

    @property
    def lines(self) -> dict[str, float]:
        """All the computing, by title."""
        lines = {self.title(steps): seconds for steps, seconds in self.steps.items()}
        for item, seconds in self.work.times.items():
            if item.phase == COMPUTE and not item.steps:
                title = f"({engine_title(item)})"
                lines[title] = lines.get(title, 0.0) + seconds
        return lines

    def passes(self, steps: Positions) -> dict[str, float]:
        """By name, where these steps begin with a user's stage of several passes, and else none."""
        stage, found = self.computed.steps[steps[0]].stage, dict[str, float]()
        for item, seconds in self.work.times.items() if not stage.group and steps[0] < self.own else ():
            if item.phase == COMPUTE and item.steps[:1] == steps[:1]:
                own = re.findall(rf"(?:^| \+ ){re.escape(stage.name)}(?: \((\w+)\))?(?=$| \+ )", item.label)
                name = " + ".join(one or "process" for one in own) or item.label
                found[name] = found.get(name, 0.0) + seconds
        return found if len(stage.passes) > 1 else {}

    def title(self, steps: Positions) -> str:
        return " + ".join(self._titles[position] for position in dict.fromkeys(self._folded(steps)))

    @cached_property
    def _titles(self) -> list[str]:
        return [*titles(self.computed.steps[: self.own]), "(comparison)"]

    def _folded(self, steps: Positions) -> Positions:
        return tuple(min(position, self.own) for position in steps)
