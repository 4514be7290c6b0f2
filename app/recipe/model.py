"""The recipe as an immutable value."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from floatscope.gl import Display, MeshView, Step, UsageError, unknown

from ..data.alignment import ALIGNMENTS
from .rewiring import needed_inputs, replaced, repointed


@dataclass(frozen=True)
class Recipe:
    steps: tuple[Step, ...] = ()
    display: Display = field(default_factory=Display)
    mesh: MeshView | None = None  # how a mesh becomes a raster; a raster takes no notice
    align: str = ""  # how inputs are paired: one of ALIGNMENTS, or empty to go by what they have
    inputs: tuple[str, ...] = ()  # the names of those that it took when it was stored

    def __post_init__(self) -> None:
        if self.align and self.align not in ALIGNMENTS:
            raise UsageError(unknown("alignment", str(self.align), ALIGNMENTS))

    def needed_inputs(self, given: Iterable[str] = ()) -> tuple[str, ...]:
        """The inputs on which the result depends, whether or not they are among those `given`."""
        return needed_inputs(self.steps, (*self.inputs, *given))

    def taking(self, given: Iterable[str]) -> "Recipe":
        """As it is to be stored, so that a replay can ask for the inputs that its formulas name."""
        return replace(self, inputs=self.needed_inputs(given))

    def with_input_renamed(self, old: str, new: str, given: Collection[str]) -> "Recipe":
        """Links and formulas follow, unless a step has either name. Raises UsageError."""
        if any(step.name in (old, new) for step in self.steps):
            return self
        names = tuple(dict.fromkeys(new if name == old else name for name in self.inputs))
        return replace(self, steps=repointed(self.steps, old, new, given, None), inputs=names)

    def has_stages_of(self, other: "Recipe") -> bool:
        """The same stages in the same order, whatever their values."""
        return [step.stage.name for step in self.steps] == [step.stage.name for step in other.steps]

    def with_step(self, index: int, step: Step) -> "Recipe":
        return replace(self, steps=replaced(self.steps, index, step))

    def with_display(self, **changes: Any) -> "Recipe":
        """Raises UsageError for a setting that Display refuses."""
        return replace(self, display=replace(self.display, **changes))
