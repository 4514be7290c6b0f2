"""What the window shows. Widgets read it and edit it, and never tell each other of a change."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from weakref import WeakSet

from PySide6.QtCore import QObject, Signal

from floatscope.gl import (
    SECOND,
    Display,
    Extent,
    FloatscopeError,
    Frame,
    Range,
    Request,
    Step,
    channel_colours,
    channel_names,
    first_tints,
    library,
)

from ..data.alignment import Aligned, Unusable, aligned
from ..data.dataset import Content
from ..data.inputs import Inputs
from ..recipe import Recipe, comparing, first_picture
from ..recipe.inside import Look
from .history import History

HISTORY = 1000  # steps that can be undone


@dataclass(frozen=True, eq=False)
class Subject(Request):
    """A request, with what of the document it was made from."""

    dataset: Content
    recipe: Recipe
    inputs: Inputs
    raster: Content  # the dataset; for a mesh, what the recipe's view makes of it


def subject_of(frame: Frame) -> Subject:
    assert isinstance(frame.request, Subject)
    return frame.request


class Document(QObject):
    """A dataset and further inputs, the layer on view, and a recipe with its history."""

    dataset_changed = Signal()
    recipe_changed = Signal()
    layer_changed = Signal()
    inspected_changed = Signal()  # or the look inside a step
    inputs_changed = Signal()  # or which of them is the reference
    described = Signal()  # a frame has brought news of the result's channels or layers
    changed = Signal()  # once for each change, after the signals above
    released = Signal()  # a drag has ended

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.dataset: Content | None = None
        self.edition = object()  # it stays while the dataset only gets new values
        self._earlier = WeakSet[Content]()  # of this edition
        self.recipe = Recipe()
        self.layer = 0  # of the result, whose stack may have fewer axes than the dataset's
        self.inputs: Inputs = {}  # replaced whole, never changed in place
        self.reference = ""  # the input with which the dataset is compared
        self.subtracting = False  # what is shown is the result less that of the reference
        self.inspected: int | None = None  # the step whose output is shown in the result's place
        self.look: Look | None = None  # what is shown of a step's inside, in the place of either
        self.continuous = False  # the whole chain is recomputed for every frame, to measure it
        self.pictured = Extent(1, 1)  # of the last picture, in which a composite has made channels of an axis
        self.channel_names: tuple[str, ...] = ()  # of those that a composite of it has, or would have
        self.shows_paint = False  # the last picture was painted colours, to which no range applies
        self._channel_colours: tuple[str, ...] = ()  # those that the file gives them
        self.edited = False  # the user has changed the recipe
        self._history = History(HISTORY)
        self._before_drag: Recipe | None = None
        self._range_locked = False
        self._looked: tuple[Recipe, Look | None, Recipe] = (self.recipe, None, self.recipe)
        self._shown: tuple[object, Recipe] = (None, self.recipe)

    def open(self, dataset: Content, recipe: Recipe | None = None, layer: int = 0) -> None:
        """Without a recipe the current one stays, less the settings that suited only the last dataset."""
        if recipe is None:
            recipe = self._carried_over(dataset)
        else:
            self._range_locked = recipe.display.range.mode == "fixed"
            recipe = first_picture.suited(recipe, dataset.header)
        if self.dataset is not None and recipe != self.recipe:
            self._history.remember(self.recipe)
        self.dataset, self.layer = dataset, layer
        self._take(recipe)
        self.swap(dataset)

    def swap(self, dataset: Content) -> None:
        """Another dataset, with the very same recipe and layer."""
        self.dataset, self.edition = dataset, object()
        self._earlier.clear()
        for signal in (self.dataset_changed, self.recipe_changed, self.layer_changed, self.changed):
            signal.emit()

    def renew(self, dataset: Content) -> None:
        """A dataset that differs only in its values. That is quick enough for every frame of a stream."""
        assert self.dataset
        self._earlier.add(self.dataset)
        self.dataset = dataset
        self.changed.emit()

    def has_had(self, dataset: Content) -> bool:
        """Whether it is the dataset, with its present values or earlier ones."""
        return dataset is self.dataset or dataset in self._earlier

    def is_renewal(self, old: Subject, new: Subject) -> bool:
        """Whether the two differ in the dataset's values, and in nothing else."""
        alike = (old.recipe, old.inputs, old.layer) == (new.recipe, new.inputs, new.layer)
        return alike and old.dataset is not new.dataset and old.dataset in self._earlier

    def is_trailed_by(self, frame: Frame) -> bool:
        """Whether the frame would show it, but that newer values have come."""
        subject = subject_of(frame)
        asked = subject.recipe, subject.inputs, frame.layer
        return subject.dataset in self._earlier and asked == (self.shown, self.inputs, self.layer)

    def set_inputs(self, inputs: Inputs) -> None:
        """A new one called `second` becomes the reference, unless there is one."""
        if inputs == self.inputs:
            return
        if any(name in self.inputs and name not in inputs for name in self.needed_inputs):
            self.recipe = self.recipe.taking(self.inputs)  # or it could not ask for one that a formula names
        if self.reference not in inputs:
            new = SECOND in inputs and SECOND not in self.inputs
            self._set_subtracting(False)
            self.reference = SECOND * new
        self.inputs = dict(inputs)
        self._announce_inputs()

    def rename_input(self, old: str, new: str) -> None:
        """In the history too, which would otherwise ask for the old name. Raises UsageError."""
        renamed = partial(Recipe.with_input_renamed, old=old, new=new, given=self.inputs)
        self.recipe = renamed(self.recipe)
        self._history.rewrite(renamed)
        self.inputs = {new if name == old else name: one for name, one in self.inputs.items()}
        self.reference = new if self.reference == old else self.reference
        self.recipe_changed.emit()
        self._announce_inputs()

    def edit_alignment(self, align: str) -> None:
        self.edit(replace(self.recipe, align=align))

    @property
    def needed_inputs(self) -> tuple[str, ...]:
        return self.recipe.needed_inputs(self.inputs)

    @property
    def missing_inputs(self) -> tuple[str, ...]:
        return tuple(name for name in self.needed_inputs if name not in self.inputs)

    def pairing(self, name: str) -> Aligned:
        """Raises FloatscopeError for an input that cannot be brought onto the dataset's grid."""
        assert self.dataset
        paired = aligned(self.dataset.viewed(self.recipe.mesh), self.inputs[name], self.recipe.align)
        if isinstance(paired.content, Unusable):
            raise FloatscopeError(paired.content.reason)
        return paired

    def compare_with(self, name: str) -> None:
        """An empty name leaves no reference."""
        self._set_subtracting(self.subtracting and bool(name))
        self.reference = name
        self._announce_inputs()

    @property
    def can_compare(self) -> bool:
        with suppress(FloatscopeError):
            return bool(self.dataset and self.reference and self.pairing(self.reference))
        return False

    def subtract(self, subtracting: bool) -> None:
        """Raises FloatscopeError where the reference cannot be paired."""
        self._set_subtracting(subtracting and bool(self.reference and self.pairing(self.reference)))
        self._announce_inputs()

    def inspect(self, index: int | None) -> None:
        """None, or the last step, shows the result."""
        index = None if index == len(self.recipe.steps) - 1 else index
        if index != self.inspected or self.look:
            self.inspected, self.look = index, None
            self.inspected_changed.emit()
            self.changed.emit()

    def look_inside(self, look: Look | None) -> None:
        if look != self.look:
            self.look = look
            self.inspected_changed.emit()
            self.changed.emit()

    @property
    def processing(self) -> Recipe:
        """The recipe as far as the step that is inspected, or looked into."""
        if self.look:
            if self._looked[0] is not self.recipe or self._looked[1] is not self.look:
                self._looked = self.recipe, self.look, self.look.applied(self.recipe)
            return self._looked[2]
        if self.inspected is None:
            return self.recipe
        return self.recipe.with_steps(self.recipe.steps[: self.inspected + 1])

    @property
    def shown(self) -> Recipe:
        """What gives the picture. Any steps after those of `processing` have no card."""
        if not self.subtracting:
            return self.processing
        if (state := (self.processing, self.reference, self.inputs, self.dataset)) != self._shown[0]:
            self._shown = state, self._subtracted(self.processing)
        return self._shown[1]

    @property
    def exported(self) -> Recipe:
        """What `shown` is when no step is looked into, so that a forgotten `debug` call reaches no file."""
        end = None if self.inspected is None else self.inspected + 1
        recipe = self.recipe.with_steps(self.recipe.steps[:end])
        return self._subtracted(recipe) if self.subtracting else recipe

    @property
    def stored(self) -> Recipe:
        """As it is saved: it replays the result, and asks for the inputs that that takes."""
        return (self._subtracted(self.recipe) if self.subtracting else self.recipe).taking(self.inputs)

    def is_shown_by(self, frame: Frame) -> bool:
        return self.matches(subject_of(frame), frame.layer)

    def matches(self, subject: Subject, layer: int) -> bool:
        asked = (subject.dataset, subject.recipe, subject.inputs, layer)
        return asked == (self.dataset, self.shown, self.inputs, self.layer)

    def describe(self, frame: Frame) -> None:
        """Only the engine knows what the steps make of the dataset."""
        self._channel_colours = channel_colours(frame.plan.result.descriptor)
        painted = frame.request.display.takes_as_painted(frame.descriptor)
        news = frame.extent, channel_names(frame.plan.result.descriptor), painted
        if news != (self.pictured, self.channel_names, self.shows_paint):
            self.pictured, self.channel_names, self.shows_paint = news
            self.described.emit()

    def set_continuous(self, continuous: bool) -> None:
        self.continuous = continuous
        self.changed.emit()

    def set_layer(self, layer: int) -> None:
        if layer != self.layer:
            self.layer = layer
            self.layer_changed.emit()
            self.changed.emit()

    def edit(self, recipe: Recipe) -> None:
        """One step of the history, or a part of the drag in progress."""
        if recipe != self.recipe:
            self.edited = True
            if not self.dragging:
                self._history.remember(self.recipe)
            self.amend(recipe)

    def edit_steps(self, steps: tuple[Step, ...]) -> None:
        self.edit(self._following(self.recipe.with_steps(steps), self.dataset, self.subtracting))

    def edit_display(self, **changes: Any) -> None:
        self.edit(self.recipe.with_display(**changes))

    @property
    def range(self) -> Range:
        """In a composite, the chosen channel's."""
        return self.recipe.display.alone(self.pictured.channels).range

    def edit_range(self, range: Range) -> None:
        self.edit(replace(self.recipe, display=self.recipe.display.with_range(self.pictured.channels, range)))

    @property
    def is_composite(self) -> bool:
        return bool(self.recipe.display.composite and self.channel_names)

    def edit_composite(self, composite: bool) -> None:
        tints = first_tints(self.channel_names, self._channel_colours) if composite else ()
        self.edit_display(composite=tints, channel=0 if tints else None)

    def channel_choices(self) -> list[tuple[str, int | None]]:
        """What the display's `channel` can be, each with its name."""
        channels = [(name, index) for index, name in enumerate(self.channel_names)]
        return (
            [*channels]
            if self.is_composite
            else [("Colour", None), *(channels if self.pictured.channels > 1 else ())]
        )

    def adopt(self, recipe: Recipe) -> None:
        """Takes a whole recipe from elsewhere. Numbers in its range were meant, so they are locked."""
        self._range_locked = recipe.display.range.mode == "fixed"
        surface = recipe.surface or self.recipe.with_steps(recipe.steps).surface
        self.edit(replace(recipe, mesh=recipe.mesh or self.recipe.mesh, surface=surface))

    def amend(self, recipe: Recipe) -> None:
        """Changes the recipe without a step in the history."""
        self._take(recipe)
        self._range_locked &= recipe.display.range.mode == "fixed"
        self.recipe_changed.emit()
        self.changed.emit()

    @property
    def range_locked(self) -> bool:
        """Whether the range's numbers also apply to the next file."""
        return self._range_locked

    def lock_range(self, limits: tuple[float, float] | None) -> None:
        """None lets the range follow the data again."""
        self._range_locked = limits is not None
        self.edit_display(range=Range("fixed", *limits) if limits else Range())
        self.recipe_changed.emit()  # the numbers may have been there already

    @property
    def dragging(self) -> bool:
        return self._before_drag is not None

    def set_dragging(self, dragging: bool) -> None:
        """All edits from True to False make one step of the history."""
        if dragging == self.dragging:
            return
        before, self._before_drag = self._before_drag, self.recipe if dragging else None
        if before is not None:
            if before != self.recipe:
                self._history.remember(before)
            self.released.emit()

    @property
    def can_undo(self) -> bool:
        return bool(self._history.past)

    @property
    def can_redo(self) -> bool:
        return bool(self._history.future)

    def undo(self) -> None:
        if self.can_undo and not self.dragging:
            self.amend(self._history.back_from(self.recipe))

    def redo(self) -> None:
        if self.can_redo and not self.dragging:
            self.amend(self._history.on_from(self.recipe))

    def _subtracted(self, recipe: Recipe) -> Recipe:
        assert self.dataset
        steps = comparing.with_difference(recipe.steps, self.reference, self.inputs, self.dataset.header)
        return replace(recipe, steps=steps)

    def _set_subtracting(self, subtracting: bool) -> None:
        """The caller announces the change."""
        recipe, self.subtracting = self._following(self.recipe, self.dataset, subtracting), subtracting
        if recipe != self.recipe:
            self.recipe = recipe
            self.recipe_changed.emit()

    def _following(self, recipe: Recipe, dataset: Content | None, subtracting: bool) -> Recipe:
        """With the display's settings that suit this state, wherever they suit the present one."""

        def suiting(steps: tuple[Step, ...], dataset: Content | None, subtracting: bool) -> Display:
            last = (Step(library.built_in("difference")),) * subtracting
            return first_picture.display_for(dataset.header, (*steps, *last)) if dataset else Display()

        before = suiting(self.recipe.steps, self.dataset, self.subtracting)
        after = suiting(recipe.steps, dataset, subtracting)
        if before == after:
            return recipe
        display = first_picture.following(recipe.display, before, after)
        return replace(
            recipe, display=replace(display, range=recipe.display.range) if self._range_locked else display
        )

    def _announce_inputs(self) -> None:
        self.inputs_changed.emit()
        self.changed.emit()

    def _take(self, recipe: Recipe) -> None:
        before, self.recipe = self.recipe, recipe
        if self.look and not (recipe.has_stages_of(before) and self.look.fits(recipe)):
            self.look = None
            self.inspected_changed.emit()
        if self.inspected is not None and not recipe.has_stages_of(before):
            self.inspected = None
            self.inspected_changed.emit()

    def _carried_over(self, dataset: Content) -> Recipe:
        surface = self.recipe.surface and self.recipe.surface.for_other_data()
        recipe, channels = replace(self.recipe, mesh=None, surface=surface, frame=0), dataset.header.channels
        recipe = self._following(recipe, dataset, self.subtracting)
        if recipe.display.range.mode == "fixed" and not self._range_locked:
            recipe = recipe.with_display(range=first_picture.display_for(dataset.header, recipe.steps).range)
        if tints := recipe.display.composite:
            return recipe.with_display(composite=tuple(tint.unfixed() for tint in tints))
        if channels == 1 or (recipe.display.channel or 0) >= channels:
            recipe = recipe.with_display(channel=None)
        return recipe
