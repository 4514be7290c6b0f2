"""A recipe from the options that the command line and the API share."""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from floatscope.gl import (
    SECOND,
    SOURCE,
    MeshView,
    Range,
    StepError,
    UsageError,
    Wiring,
    check_heights,
    inside_of,
    marking,
    name_problem,
    parse_settings,
)

from . import animation, colormaps, user_stages
from .files import load_recipe, presets
from .first_picture import DIVERGING, LABELS, is_difference, is_labels, open_settings
from .model import Recipe
from .rewiring import dataset_labels
from .spec import parse_spec


def compose(
    base: str | os.PathLike[str] | None,
    specs: Iterable[str | os.PathLike[str]],
    *,
    colormap: str | None = None,
    stretch: str | None = None,
    range: str | Sequence[float] | None = None,
    mesh: str | None = None,
    surface: str | bool | None = None,
    frame: int | None = None,
    resized: bool = False,
    inputs: Collection[str] = (),
    align: str | None = None,
    animate: Iterable[str] = (),
    frames: int | None = None,
    fps: float | None = None,
) -> Recipe:
    """The stages of `specs` follow those of `base`, and the display settings that are given replace its own.

    So do those in `mesh` and `surface`. `resized` says that the user gave a pixel size, which a mesh keeps.
    A SPEC may be the name of a preset.
    `inputs` are the names of the further datasets. Those that `base` asks for need not be among them yet.
    """
    given = {"colormap": colormap, "stretch": stretch, "range": range}
    recipe = Recipe() if base is None else load_recipe(base)
    recipe = replace(recipe, asked=tuple(name for name, value in given.items() if value is not None))
    asked, styled = dataset_labels(recipe.steps, recipe.inputs), base is not None
    for spec in specs:
        if not isinstance(spec, str | os.PathLike):
            raise UsageError(f"A stage is text such as 'gaussian:sigma=2', not a {type(spec).__name__}.")
        if preset := _preset(os.fspath(spec)):
            recipe, styled = recipe.followed_by(preset, inputs), True
            asked += dataset_labels(preset.steps, preset.inputs)
        else:
            recipe = replace(recipe, steps=(*recipe.steps, parse_spec(os.fspath(spec))))
    try:
        wiring = Wiring(recipe.steps, _datasets(recipe, asked, inputs))
    except StepError as error:
        raise UsageError(str(error)) from None
    if align is not None:
        recipe = replace(recipe, align=align)
    if frame is not None:
        if not any(step.takes_clock for step in recipe.steps):
            raise UsageError("A frame is for stages that run in time, and none does. A stack has layers.")
        recipe = replace(recipe, frame=frame)
    if resized and recipe.mesh:
        recipe = replace(recipe, mesh=replace(recipe.mesh, size=None, pixel_size=None))
    if mesh:
        settings = parse_settings(mesh)
        if resized and "size" in settings:
            raise UsageError("Give a mesh's raster a size or a pixel size, not both.")
        recipe = replace(recipe, mesh=(recipe.mesh or MeshView()).changed(settings))
    if surface is False or surface == "off":
        recipe = replace(recipe, surface=None)
    elif surface is not None:
        changes = {} if surface is True or surface == "on" else parse_settings(surface, "surface")
        check_heights(changes.get("heights", ""), list(wiring.labels))
        recipe = recipe.with_surface(**changes)
    last = recipe.steps[-1] if recipe.steps else None
    if last and last.debug and inside_of(last.stage, last.debug).kind == "faults":
        recipe = replace(recipe, display=marking(recipe.display))
    elif not styled:
        if is_labels(recipe.steps) and stretch is None and range is None:
            recipe = replace(recipe, display=LABELS)
        range = "symmetric" if range is None and is_difference(recipe.steps) else range
        colormap = DIVERGING if colormap is None and range == "symmetric" else colormap
        recipe = replace(recipe, unchosen=open_settings(colormap=colormap, stretch=stretch, range=range))
    if colormap is not None:
        colormaps.table(colormap)
        recipe = recipe.with_display(colormap=colormap, reverse=False)
    if stretch is not None:
        recipe = recipe.with_display(stretch=stretch)
    if range is not None:
        recipe = recipe.with_display(
            range=Range.parse(range if isinstance(range, str) else ",".join(map(str, range)))
        )
    pace = {name: value for name, value in (("frames", frames), ("fps", fps)) if value is not None}
    return animation.animated(recipe.with_playback(**pace), animate)


def _preset(spec: str) -> Recipe | None:
    """The one that a SPEC names. A stage of the same name comes first."""
    path = None if spec.partition(":")[0] in user_stages.names() else presets().get(spec.partition(":")[0])
    if path and ":" in spec:
        raise UsageError(f"'{path.stem}' is a preset, and takes no values. Give its stages one by one.")
    return load_recipe(path) if path else None


def _datasets(recipe: Recipe, asked: Iterable[str], inputs: Collection[str]) -> list[str]:
    labels = {step.name for step in recipe.steps}
    for name in inputs:
        if not (name and isinstance(name, str)):
            raise UsageError(f"An input's name is a word, not {name!r}.")
        if name in labels:
            raise UsageError(f"An input and a step are both called '{name}'. Give one of them another name.")
        if problem := name_problem(name, [SOURCE]):
            raise UsageError(problem)
    second = [SECOND] if SECOND in dataset_labels(recipe.steps) else []  # a window can open without it
    return [*dict.fromkeys((SOURCE, *inputs, *second, *(name for name in asked if name not in labels)))]
