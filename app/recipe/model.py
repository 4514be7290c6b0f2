"""The recipe as an immutable value."""

from dataclasses import dataclass, field, replace
from typing import Any

from floatscope.gl.chain import Step
from floatscope.gl.display import Display
from floatscope.gl.mesh.view import MeshView


@dataclass(frozen=True)
class Recipe:
    steps: tuple[Step, ...] = ()
    display: Display = field(default_factory=Display)
    mesh: MeshView | None = None  # how a mesh becomes a raster; a raster takes no notice

    def with_step(self, index: int, step: Step) -> "Recipe":
        return replace(self, steps=(*self.steps[:index], step, *self.steps[index + 1 :]))

    def with_display(self, **changes: Any) -> "Recipe":
        """Raises UsageError for a setting that Display refuses."""
        return replace(self, display=replace(self.display, **changes))
