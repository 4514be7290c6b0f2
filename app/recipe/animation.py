"""A recipe's animation: the tracks that it plays, and what it is at each frame."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from floatscope.gl import UsageError

from . import tracks
from .model import Ends, Recipe
from .tracks import Owner, Track

NONE = "none"  # in place of a track, it takes away those of the recipe
_FRAMES, LAYERS_A_SECOND = 100, 10.0  # unless the recipe says otherwise


def played(recipe: Recipe) -> list[Track]:
    """A track rests while its view is off, or while an edit of its stage has left it no parameter to fit."""
    found = []
    for owner in tracks.owners(recipe):
        known = tracks.parameters(recipe, owner)
        for name, ends in _own(recipe, owner).items():
            with suppress(UsageError, KeyError):
                found.append(Track.of(owner, known[name], ends))
    return found


def plays(recipe: Recipe) -> bool:
    """Whether it has tracks, or steps that run in time."""
    return bool(recipe.timed_steps or played(recipe))


def frame_count(recipe: Recipe) -> int:
    return recipe.playback.frames or _FRAMES


def frame_rate(recipe: Recipe) -> float:
    return recipe.clock.rate


def at_frame(recipe: Recipe, frame: int) -> Recipe:
    count, recipe = frame_count(recipe), replace(recipe, frame=frame) if recipe.timed_steps else recipe
    for track in played(recipe):
        recipe = tracks.with_value(recipe, *track.key, track.value(frame, count))
    return recipe


def caption(recipe: Recipe, frame: int) -> str:
    """Such as "azimuth = 120°"."""
    every = played(recipe)
    named = zip(every, names(recipe, every), strict=True)
    parts = [f"{name} = {track.text(frame, frame_count(recipe))}" for track, name in named]
    return ", ".join([f"frame {frame}"] * bool(recipe.timed_steps) + parts)


def names(recipe: Recipe, some: Sequence[Track]) -> list[str]:
    """Each one's parameter, with its step where two would otherwise be called alike."""
    short = [track.parameter.name for track in some]
    return [
        name if short.count(name) == 1 else tracks.address(recipe, *track.key)
        for name, track in zip(short, some, strict=True)
    ]


def with_track(recipe: Recipe, track: Track) -> Recipe:
    """In place of any that the parameter has. It switches a view on."""
    owner, name = track.key
    if owner not in tracks.owners(recipe):
        recipe = tracks.with_value(recipe, owner, name, track.start)
    return _with_own(recipe, owner, _own(recipe, owner) | {name: (track.start, track.stop)})


def without_track(recipe: Recipe, owner: Owner, name: str) -> Recipe:
    return _with_own(recipe, owner, {key: ends for key, ends in _own(recipe, owner).items() if key != name})


def animated(recipe: Recipe, texts: Iterable[str]) -> Recipe:
    """With these tracks besides its own, each as STEP.PARAMETER=FROM:TO. Raises UsageError."""
    for text in texts:
        if text == NONE:
            for track in played(recipe):
                recipe = without_track(recipe, *track.key)
        else:
            recipe = with_track(recipe, tracks.parse(recipe, text)[0])
    return recipe


def _own(recipe: Recipe, owner: Owner) -> dict[str, Ends]:
    return dict(
        recipe.steps[owner].tracks if isinstance(owner, int) else recipe.playback.views.get(owner, {})
    )


def _with_own(recipe: Recipe, owner: Owner, own: dict[str, Ends]) -> Recipe:
    if isinstance(owner, int):
        return recipe.with_step(owner, replace(recipe.steps[owner], tracks=own))
    views = {name: one for name, one in {**recipe.playback.views, owner: own}.items() if one}
    return recipe.with_playback(views=views)
