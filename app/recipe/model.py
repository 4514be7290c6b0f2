"""The recipe as an immutable value."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from floatscope.gl import (
    DEFAULT_RATE,
    Clock,
    Colormap,
    Display,
    MeshView,
    Parameter,
    Step,
    Surface,
    Tap,
    UsageError,
    Value,
    Wiring,
    tapped,
    unknown,
)

from ..data.alignment import ALIGNMENTS
from . import colormaps
from .rewiring import idle_inputs, joined, needed_inputs, replaced, repointed

LAST_FRAME = 100_000
_FRAME = Parameter("frame", "int", 0, 0, LAST_FRAME)
Ends = tuple[Value, Value]
FRAMES = Parameter("frames", "int", 2, 2, 100_000)
FPS = Parameter("fps", "float", 1.0, 0.01, 240)


@dataclass(frozen=True)
class Playback:
    """How an animation is played. See animation.py."""

    frames: int | None = None
    fps: float | None = None
    views: Mapping[str, Mapping[str, Ends]] = field(default_factory=dict)  # as Step.tracks, for each view

    def __post_init__(self) -> None:
        for parameter in (FRAMES, FPS):
            if (value := getattr(self, parameter.name)) is not None:
                object.__setattr__(self, parameter.name, parameter.check(value))


@dataclass(frozen=True)
class Recipe:
    steps: tuple[Step, ...] = ()
    display: Display = field(default_factory=Display)
    mesh: MeshView | None = None  # how a mesh becomes a raster; a raster takes no notice
    align: str = ""  # how inputs are paired: one of ALIGNMENTS, or empty to go by what they have
    inputs: tuple[str, ...] = ()  # the names of those that it took when it was stored
    surface: Surface | None = None  # with one, the picture is seen in 3-D
    frame: int = 0  # of the stages that run in time; without any, it is 0
    playback: Playback = field(default_factory=Playback)
    export: Mapping[str, Any] = field(default_factory=dict)  # the options of the export that stored it
    # The display's settings that nobody has chosen, which a window suits to the file. They are not stored.
    unchosen: frozenset[str] = field(default=frozenset(), compare=False)
    # The settings that a caller has asked for by name, and so is told of if they have no effect.
    asked: tuple[str, ...] = field(default=(), compare=False)

    def __post_init__(self) -> None:
        if self.align and self.align not in ALIGNMENTS:
            raise UsageError(unknown("alignment", str(self.align), ALIGNMENTS))
        if any(step.colormap or step.takes_colormap for step in self.steps):
            object.__setattr__(self, "steps", tuple(map(self._with_colormap, self.steps)))
        timed = any(step.takes_clock for step in self.steps)
        object.__setattr__(self, "frame", _FRAME.check(self.frame) if timed else 0)
        if timed or any(step.clock for step in self.steps):
            object.__setattr__(self, "steps", tuple(map(self._with_clock, self.steps)))

    @property
    def clock(self) -> Clock:
        return Clock(self.frame, self.playback.fps or DEFAULT_RATE)

    @property
    def timed_steps(self) -> list[int]:
        """Those that may run in time. Only a plan can tell whether a formula's `time` is the clock's."""
        return [index for index, step in enumerate(self.steps) if step.clock and not step.bypass]

    @classmethod
    def of_steps(cls, steps: tuple[Step, ...], **rest: Any) -> "Recipe":
        """One that gives the same values as the recipe that these steps come from."""
        name, reverse, _ = next(
            (step.colormap for step in steps if step.colormap and step.follows_display),
            (Display.colormap, False, 0),
        )
        clock = next((step.clock for step in steps if step.clock), Clock())
        return cls(
            steps,
            Display(name, reverse),
            frame=clock.frame,
            playback=Playback(fps=None if clock.rate == DEFAULT_RATE else clock.rate),
            **rest,
        )

    def _with_clock(self, step: Step) -> Step:
        wanted = self.clock if step.takes_clock else None
        return step if step.clock == wanted else replace(step, clock=wanted)

    def _with_colormap(self, step: Step) -> Step:
        """The steps alone then say all that the values depend on."""
        own = step.stage.own_colormap
        key = (str(step.value(own.name)), False) if own else (self.display.colormap, self.display.reverse)
        wanted = Colormap(*key, colormaps.table(*key).tobytes()) if step.takes_colormap else None
        return step if step.colormap == wanted else replace(step, colormap=wanted)

    def needed_inputs(self, given: Iterable[str] = ()) -> tuple[str, ...]:
        """The inputs on which the result depends, whether or not they are among those `given`."""
        known = (*self.inputs, *given)
        return tuple(dict.fromkeys((*needed_inputs(self.steps, known), *self._under_surface(known))))

    def needed_steps(self, wiring: Wiring) -> set[Tap]:
        """Those of its steps and sources on which the picture depends, a surface's heights included."""
        heights = self.surface.heights if self.surface else ""
        return wiring.used((wiring.result, wiring.labels.get(heights, wiring.result)))

    def idle_inputs(self, given: Collection[str]) -> list[tuple[int, str]]:
        """Notices, as a plan's, for the inputs that nothing uses."""
        return idle_inputs(self.steps, given, self._under_surface(given))

    def _under_surface(self, known: Collection[str]) -> tuple[str, ...]:
        """The inputs on which a surface's heights depend."""
        heights = self.surface.heights if self.surface else ""
        named = heights and heights in (*known, *(step.name for step in self.steps))
        return needed_inputs(tapped(self.steps, heights), known) if named else ()

    def taking(self, given: Iterable[str]) -> "Recipe":
        """As it is to be stored, so that a replay can ask for the inputs that its formulas name."""
        return replace(self, inputs=self.needed_inputs(given))

    def with_input_renamed(self, old: str, new: str, given: Collection[str]) -> "Recipe":
        """Links and formulas follow, unless a step has either name. Raises UsageError."""
        if any(step.name in (old, new) for step in self.steps):
            return self
        names = tuple(dict.fromkeys(new if name == old else name for name in self.inputs))
        renamed = replace(self, steps=repointed(self.steps, old, new, given, None), inputs=names)
        return renamed.with_surface(heights=new) if self.surface and self.surface.heights == old else renamed

    def has_stages_of(self, other: "Recipe") -> bool:
        """The same stages in the same order, whatever their values."""
        return [step.stage.name for step in self.steps] == [step.stage.name for step in other.steps]

    def with_steps(self, steps: tuple[Step, ...]) -> "Recipe":
        """A surface's heights follow a step that is renamed, and go back to the source if it is gone."""
        changed, heights = replace(self, steps=steps), self.surface.heights if self.surface else ""
        old, new = ([step.name for step in one] for one in (self.steps, steps))
        if not heights or heights not in old or heights in new:
            return changed
        if changed.has_stages_of(self) and (renamed := new[old.index(heights)]):
            return changed.with_surface(heights=renamed)
        return changed.with_surface(heights="", exaggeration=None, z=None)

    def followed_by(self, preset: "Recipe", given: Collection[str]) -> "Recipe":
        """The preset works on this one's result, and brings its display. Raises UsageError."""
        names = tuple(dict.fromkeys((*self.inputs, *preset.inputs)))
        steps = joined(self.steps, preset.steps, (*names, *given))
        return replace(
            self.with_steps(steps[: len(self.steps)]), steps=steps, display=preset.display, inputs=names
        )

    def with_step(self, index: int, step: Step) -> "Recipe":
        return replace(self, steps=replaced(self.steps, index, step))

    def with_surface(self, **changes: Any) -> "Recipe":
        """Raises UsageError for a setting that Surface refuses."""
        return replace(self, surface=(self.surface or Surface()).changed(changes))

    def with_playback(self, **changes: Any) -> "Recipe":
        """Raises UsageError for a setting that Playback refuses."""
        return replace(self, playback=replace(self.playback, **changes))

    def with_display(self, **changes: Any) -> "Recipe":
        """Raises UsageError for a setting that Display refuses."""
        return replace(self, display=replace(self.display, **changes))
