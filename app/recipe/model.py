"""The recipe as an immutable value."""

from dataclasses import dataclass, field, replace
from typing import Any

from floatscope.gl import Display, MeshView, Step

from .rewiring import replaced


@dataclass(frozen=True)
class Recipe:
    steps: tuple[Step, ...] = ()
    display: Display = field(default_factory=Display)
    mesh: MeshView | None = None  # how a mesh becomes a raster; a raster takes no notice

    def has_stages_of(self, other: "Recipe") -> bool:
        """The same stages in the same order, whatever their values."""
        return [step.stage.name for step in self.steps] == [step.stage.name for step in other.steps]

    def with_step(self, index: int, step: Step) -> "Recipe":
        return replace(self, steps=replaced(self.steps, index, step))

    def with_display(self, **changes: Any) -> "Recipe":
        """Raises UsageError for a setting that Display refuses."""
        return replace(self, display=replace(self.display, **changes))
