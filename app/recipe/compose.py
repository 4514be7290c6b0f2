"""A recipe from the options that the command line and the API share."""

import os
from collections.abc import Iterable, Sequence

from floatscope import colormaps
from floatscope.gl.chain import SECOND, SOURCE, wire
from floatscope.gl.display import Range
from floatscope.gl.errors import StepError, UsageError
from floatscope.recipe.files import load_recipe
from floatscope.recipe.model import Recipe
from floatscope.recipe.spec import parse_spec


def compose(
    base: str | os.PathLike[str] | None,
    specs: Iterable[str | os.PathLike[str]],
    *,
    colormap: str | None = None,
    stretch: str | None = None,
    range: str | Sequence[float] | None = None,
) -> Recipe:
    """The stages of `specs` follow those of `base`, and the display settings that are given replace its own."""
    recipe = Recipe() if base is None else load_recipe(base)
    for spec in specs:
        if not isinstance(spec, str | os.PathLike):
            raise UsageError(f"A stage is text such as 'gaussian:sigma=2', not a {type(spec).__name__}.")
        recipe = Recipe((*recipe.steps, parse_spec(os.fspath(spec))), recipe.display)
    try:
        wire(recipe.steps, {SOURCE, SECOND} - {step.name for step in recipe.steps if step.name == SECOND})
    except StepError as error:
        raise UsageError(str(error)) from None
    if colormap is not None:
        colormaps.table(colormap)
        recipe = recipe.with_display(colormap=colormap, reverse=False)
    if stretch is not None:
        recipe = recipe.with_display(stretch=stretch)
    if range is not None:
        recipe = recipe.with_display(
            range=Range.parse(range if isinstance(range, str) else ",".join(map(str, range)))
        )
    return recipe
