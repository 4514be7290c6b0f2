"""The display settings that suit a file and a chain, until the user chooses others."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from floatscope.gl import (
    INPUT,
    Descriptor,
    Display,
    Range,
    Step,
    channel_axis,
    channel_colours,
    channel_names,
    first_tints,
)

from .model import Recipe

DIVERGING = "RdBu_r"  # blue below zero, and red above
_UNIT = Range("fixed", 0, 1)
LABELS = Display("nipy_spectral", stretch="labels", reduction="max")
# Settings that are chosen together.
_GROUPS = (
    ("colormap", "reverse"),
    ("range",),
    ("stretch",),
    ("composite", "channel"),
    ("reduction",),
    ("alpha",),
)


def display_for(header: Descriptor, steps: Sequence[Step]) -> Display:
    """`header` is the source's."""
    maker = _maker(steps)
    kind = maker.result_kind if maker else ""
    display = Display()
    if maker and maker.stage.makes_colour:
        return display
    if is_labels(steps):
        return LABELS
    if (axis := channel_axis(header)) is not None and header.stack[axis].name == "channel":
        return Display(composite=first_tints(channel_names(header), channel_colours(header)), channel=0)
    if kind == "difference":
        return Display(DIVERGING, range=Range("symmetric"))
    if kind == "shade":
        return Display("gray")
    if kind == "spectrum":  # its peaks are single pixels
        return Display(stretch="log", range=Range("percentile", 1, 99.9), reduction="max")
    if header.palette and not maker:  # the mean of two classes would be a third
        colours = list(header.palette)
        while (
            len(colours) > 2 and colours[-1] == colours[-2]
        ):  # files pad it, and the bar would be mostly that
            colours.pop()
        return Display(",".join(colours), range=Range("fixed", 0, len(colours) - 1), reduction="max")
    if header.is_light:
        encoded = any(step.result_kind == "srgb" for step in _lineage(steps))
        return Display("gray", stretch="linear" if encoded else "srgb", range=_UNIT, alpha=header.has_alpha)
    if header.flavour == "fits":
        return Display("gray", stretch="sky", range=Range("percentile", 0.5, 99.99))
    return display


def is_difference(steps: Sequence[Step]) -> bool:
    """Whether the result is one, with its sign."""
    maker = _maker(steps)
    return bool(maker and maker.result_kind == "difference")


def is_labels(steps: Sequence[Step]) -> bool:
    maker = _maker(steps)
    return bool(maker and maker.stage.gives_labels)


def suited(recipe: Recipe, header: Descriptor) -> Recipe:
    """With the settings that were left open filled in."""
    if not recipe.unchosen:
        return recipe
    first = display_for(header, recipe.steps)
    # Those two need the colormap, the range and the stretch all to themselves.
    if (first.composite or first.is_palette) and not {"colormap", "range", "stretch"} <= recipe.unchosen:
        first = Display()
    return replace(recipe, unchosen=frozenset()).with_display(**_settings(first, recipe.unchosen))


def following(display: Display, before: Display, after: Display) -> Display:
    """What is still as it suited `before` becomes as it suits `after`."""
    kept = (group for group in _GROUPS if _settings(display, group) == _settings(before, group))
    return replace(display, **_settings(after, [name for group in kept for name in group]))


def open_settings(**given: object) -> frozenset[str]:
    """All but the groups of those that are given."""
    groups = (group for group in _GROUPS if given.get(group[0]) is None)
    return frozenset(name for group in groups for name in group)


def _settings(display: Display, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(display, name) for name in names}


def _maker(steps: Sequence[Step]) -> Step | None:
    """The last step that makes another quantity of its input."""
    changes = (
        step
        for step in _lineage(steps)
        if step.stage.offset != "keeps" or step.stage.makes_colour or step.result_kind
    )
    return next(changes, None)


def _lineage(steps: Sequence[Step]) -> Iterator[Step]:
    """The last step, the one that feeds its input, and so on."""
    wanted = ""
    for step in reversed(steps):
        if wanted in ("", step.name):
            wanted = step.label(INPUT)
            if not step.bypass:
                yield step
