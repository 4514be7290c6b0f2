"""A look inside one step. It is the window's own state, so it is in no saved recipe and in no export."""

from dataclasses import replace
from typing import NamedTuple

from floatscope.gl import Display, Range, insides, marking

from .model import Recipe


class Look(NamedTuple):
    step: int  # its position in the chain
    name: str  # as for Step.debug
    display: Display  # as it was when the look began

    def fits(self, recipe: Recipe) -> bool:
        steps = recipe.steps[self.step : self.step + 1]
        return any(not step.bypass and self.name in insides(step.stage) for step in steps)

    def applied(self, recipe: Recipe) -> Recipe:
        """The chain up to that step. Settings that were chosen for the result give way, until they change."""
        step, display = replace(recipe.steps[self.step], debug=self.name), recipe.display
        if display.range == self.display.range and display.range.mode == "fixed":
            display = replace(display, range=Range())
        if display.composite and display.composite == self.display.composite:
            display = replace(display, composite=(), channel=None)
        if any(one.picked_on == self.name for one in step.stage.parameters.values()):
            display = replace(display, reduction="max")  # a spot must show however far out the view is
        if insides(step.stage)[self.name].kind == "faults":
            display = marking(display)
        return replace(recipe.with_steps((*recipe.steps[: self.step], step)), display=display)
