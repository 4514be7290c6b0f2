"""A recipe from the options that the command line and the API share."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace

from floatscope.gl import SECOND, SOURCE, MeshView, Range, StepError, UsageError, Wiring, parse_settings

from . import colormaps
from .files import load_recipe
from .model import Recipe
from .spec import parse_spec


def compose(
    base: str | os.PathLike[str] | None,
    specs: Iterable[str | os.PathLike[str]],
    *,
    colormap: str | None = None,
    stretch: str | None = None,
    range: str | Sequence[float] | None = None,
    mesh: str | None = None,
    resized: bool = False,
) -> Recipe:
    """The stages of `specs` follow those of `base`, and the display settings that are given replace its own.

    So do those in `mesh`. `resized` says that the user gave a pixel size, which a mesh then keeps.
    """
    recipe = Recipe() if base is None else load_recipe(base)
    for spec in specs:
        if not isinstance(spec, str | os.PathLike):
            raise UsageError(f"A stage is text such as 'gaussian:sigma=2', not a {type(spec).__name__}.")
        recipe = replace(recipe, steps=(*recipe.steps, parse_spec(os.fspath(spec))))
    try:
        Wiring(recipe.steps, [SOURCE, *[SECOND] * all(step.name != SECOND for step in recipe.steps)])
    except StepError as error:
        raise UsageError(str(error)) from None
    if resized and recipe.mesh:
        recipe = replace(recipe, mesh=replace(recipe.mesh, size=None, pixel_size=None))
    if mesh:
        settings = parse_settings(mesh)
        if resized and "size" in settings:
            raise UsageError("Give a mesh's raster a size or a pixel size, not both.")
        recipe = replace(recipe, mesh=(recipe.mesh or MeshView()).changed(settings))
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
