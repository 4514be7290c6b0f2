"""The table of the objects that a chain's last labelling step has found."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from floatscope.gl import (
    INPUT,
    INTENSITIES,
    SOURCE,
    Axis,
    Descriptor,
    Intensities,
    Labels,
    Plan,
    Progress,
    Shapes,
    Step,
    UsageError,
)

from ..data import coordinates
from ..run.processor import Processor
from . import object_columns
from .object_columns import Columns, constant
from .provenance import Provenance

_CHANNELS = ("channel", "band")  # the axes along which each position has columns of its own
_ROWS = 4096  # that are turned into Python's numbers at a time


def labelling_step(steps: Sequence[Step]) -> int:
    """Its position. Raises UsageError where there is none."""
    for index, step in reversed(list(enumerate(steps))):
        if step.stage.gives_labels and not step.bypass:
            return index
    raise UsageError("A table of objects needs a 'label' stage, as the preset count_objects has.")


def _missed_corrections(plan: Plan, index: int) -> list[Step]:
    """The steps that the labels come from and the intensities do not, where that is seldom meant: any that
    removes drift and, unless the user has named the intensities, any that brings in an input's values."""
    wiring, step = plan.wiring, plan.steps[index]
    missed = wiring.needed([index]) - wiring.needed([wiring.labels[step.label(INTENSITIES)]])

    def corrects(position: int) -> bool:
        moves = any(
            one.operation and one.operation.kind == "drift" for one in plan.steps[position].stage.passes
        )
        taken = (tap for port, tap in wiring.inputs[position].items() if port != INPUT)
        mixes = any(isinstance(tap, str) and tap != SOURCE for tap in taken)
        return moves or (mixes and INTENSITIES not in step.links)

    return [plan.steps[position] for position in range(index) if position in missed and corrects(position)]


class Census:
    def __init__(self, plan: Plan, index: int) -> None:
        self.labels, self._name = Labels.of(plan, index), plan.steps[index].label(INTENSITIES)
        self.header: Descriptor = self.labels.node.descriptor
        self._missed = _missed_corrections(plan, index)

    @cached_property
    def note(self) -> str:
        """What the user must know of the intensities."""
        advice = f"Name a step that is treated as the labels' input is, with {INTENSITIES}=LABEL on 'label'."
        if self._pairs is None:
            return f"The table has no intensities: '{self._name}' does not lie as the labels do. {advice}"
        if lost := self._lost_axes:
            return f"The table has no intensities: the labels have no axis '{lost[0].name}'. {advice}"
        if self._missed:
            missed = " and ".join(f"'{step.name or step.stage.name}'" for step in self._missed)
            return f"The table's intensities are those of '{self._name}', from before {missed}. {advice}"
        interpolated = (
            f"The table's intensities are interpolated, since '{self._name}' has other pixels. {advice}"
        )
        return interpolated * self.labels.interpolated

    def tables(self, processor: Processor, layers: Sequence[int], progress: Progress) -> list[Columns]:
        """One for each of these layers of the labels. Only the sums take the engine's time."""
        works = (
            partial(self.labels.sums, layer=one, measured=dict(self._measured(one)).values())
            for one in layers
        )
        sums = processor.each(works, len(layers), progress)
        return [self._table(layer, *own) for layer, own in zip(layers, sums, strict=True)]

    def _table(self, layer: int, shapes: Shapes, intensities: Sequence[Intensities]) -> Columns:
        measured = dict(self._measured(layer))
        found = object_columns.of_place(shapes, self.header, self._world)
        for suffix, sums in zip(measured, intensities, strict=True):
            assert self.labels.values
            found |= object_columns.of_values(sums, self.labels.values.descriptor, suffix)
        found |= object_columns.of_shape(shapes, self.header)
        place = {name: constant(value, len(shapes.pixels)) for name, value in self._place(layer, found)}
        return place | found

    @cached_property
    def _world(self) -> coordinates.System | None:
        return coordinates.world(self.header)

    @cached_property
    def _pairs(self) -> Provenance | None:
        values = self.labels.values
        return Provenance.of(self.header, values.descriptor.on_grid_of(self.header)) if values else None

    @property
    def _lost_axes(self) -> list[Axis]:
        assert self._pairs
        axes = zip(self._pairs.source.stack, self._pairs.partners, strict=True)
        return [
            axis for axis, partner in axes if not partner and axis.size > 1 and axis.name not in _CHANNELS
        ]

    def _measured(self, layer: int) -> Iterator[tuple[str, int]]:
        """The end of each channel's columns' names, and its layer."""
        if self._pairs is None or self._lost_axes:
            return
        stack, sizes = self._pairs.source.stack, self._pairs.source.extent.stack or (1,)
        own = np.unravel_index(self._pairs.layer(layer), sizes)
        varied = [index for index, axis in enumerate(stack) if axis.name in _CHANNELS and axis.size > 1]
        for chosen in itertools.product(*(range(sizes[index]) for index in varied)):
            places = dict(enumerate(own)) | dict(zip(varied, chosen, strict=True))
            names = (_distinct_captions(stack[index])[int(places[index])] for index in varied)
            yield "".join(f"_{name}" for name in names), int(np.ravel_multi_index([*places.values()], sizes))

    def _place(self, layer: int, taken: Columns) -> Iterator[tuple[str, str | float]]:
        """The layer's number, and its name or coordinate along each axis."""
        if self.header.layers == 1:
            return
        yield "layer", layer
        names = {"file", "layer", *taken}
        for axis, index in zip(
            self.header.stack, np.unravel_index(layer, self.header.extent.stack), strict=True
        ):
            if axis.size > 1 and (axis.labels or axis.placed or len(self.header.stack) > 1 or axis.picked):
                name = f"{axis.name} ({axis.full_unit})" if axis.unit and not axis.labels else axis.name
                while name in names:
                    name += "_"
                names.add(name)
                position = axis.positions[index] if axis.placed else (axis.picked or range(axis.size))[index]
                yield name, axis.labels[index] if axis.labels else position


def _distinct_captions(axis: Axis) -> Sequence[str]:
    numbers = [str(number) for number in axis.picked or range(axis.size)]
    if not axis.labels:
        return numbers
    distinct = len(set(axis.labels)) == axis.size
    return axis.labels if distinct else [*map("_".join, zip(axis.labels, numbers, strict=True))]


def joined(tables: Sequence[Columns]) -> Columns:
    """Of tables with the same columns."""
    if len(tables) == 1:
        return tables[0]
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def rows(tables: Sequence[Columns]) -> Iterator[Iterable[Any]]:
    """The names of all their columns, and then each object, with NaN where its table lacks a column."""
    before = (itertools.takewhile("label".__ne__, table) for table in tables)  # the file and the layer
    names = [*dict.fromkeys(itertools.chain(*before, *tables))]
    yield names
    for table in tables:
        count = len(table["label"])
        for start in range(0, count, _ROWS):
            pieces = (table.get(name, constant(np.nan, count))[start : start + _ROWS] for name in names)
            # A float32 stays one, or it would be written with digits that it does not have.
            yield from zip(*(one if one.dtype == np.float32 else one.tolist() for one in pieces), strict=True)
