"""Which layer of an input goes with each layer of the first dataset."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import Axis, metres_in

_TOLERANCE = 0.01  # of the least gap between two layers
_KINDS = {"z", "time", "channel"}  # names that say what an axis is, as "band" and "layer" do not


class LayerPairs(NamedTuple):
    stack: tuple[Axis, ...]  # that the input then has
    layers: NDArray[np.intp] | None = (
        None  # the input's for each of those, or -1; None where they are its own
    )
    notes: tuple[str, ...] = ()


def layer_pairs(first: Sequence[Axis], other: Sequence[Axis]) -> LayerPairs:
    """Axes go by their names, and layers by their coordinates, dates or names. Otherwise they go in order,
    with a note if they differ. Stacks that cannot be paired stay as they are, for a step to refuse."""
    own, others = ([axis for axis in stack if axis.size > 1] for stack in (first, other))
    names = [axis.name for axis in others]
    if len(shared := [axis for axis in own if axis.name in names]) == len(others) < len(own):
        first = own = shared  # as a flat for each channel has; the engine spreads it over the other axes
    if not others or len(own) != len(others):
        return LayerPairs(tuple(other), notes=_reshaped(own, others))
    numbers = np.arange(np.prod([axis.size for axis in others])).reshape([axis.size for axis in others])
    if len(set(names)) == len(names) and set(names) == {axis.name for axis in own}:
        order = [names.index(axis.name) for axis in own]
        numbers, others = numbers.transpose(order), [others[index] for index in order]
    axes, notes = [], list[str]()
    for index, (axis, another) in enumerate(zip(own, others, strict=True)):
        found = _matches(axis, another)
        if found is None or (found < 0).all():
            if axis.size != another.size:
                return LayerPairs(tuple(other), notes=_reshaped(own, others))
            notes += _in_order(axis, another, disjoint=found is not None)
            axes.append(another)
            continue
        numbers = np.where(
            np.expand_dims(found, tuple(range(1, numbers.ndim - index))) < 0, -1, numbers.take(found, index)
        )
        axes.append(axis)
        if missing := int((found < 0).sum()):
            notes.append(
                f"Along {axis.name} it lacks {missing} of the first's {axis.size} layers, which have no data."
            )
        elif not (axis.placed or np.array_equal(found, np.arange(another.size))):
            notes.append(f"Along {axis.name} its layers are paired with the first's by their names.")
    unmoved = np.array_equal(numbers.ravel(), np.arange(np.prod([axis.size for axis in other])))
    paired = iter(axes)
    stack = tuple(next(paired) if axis.size > 1 else replace(axis, labels=()) for axis in first)
    return LayerPairs(stack, None if unmoved else numbers.ravel(), tuple(notes))


def _matches(axis: Axis, other: Axis) -> NDArray[np.intp] | None:
    """For each of the first's layers the other's, or -1. None where nothing but their order tells."""
    if axis.epoch and other.epoch and axis.full_unit != other.full_unit:  # each counts dates in its own way
        return _by_name(*(list(map(_whole_date, one.labels)) for one in (axis, other)))
    lengths = metres_in(axis.unit), metres_in(other.unit)
    comparable = all(lengths) or (
        axis.full_unit == other.full_unit and (axis.unit or axis.name == other.name)
    )
    # A bare step, like a bare pixel size, is no place.
    if axis.placed and other.placed and comparable and (axis.coordinates or other.coordinates or axis.epoch):
        wanted, given = axis.positions, other.positions * (lengths[1] / lengths[0] if all(lengths) else 1)
        gap = min(np.diff(np.sort(one)).min() for one in (wanted, given))
        if gap > 0:
            order = np.argsort(given)
            nearest = order[np.searchsorted(given[order], wanted - _TOLERANCE * gap).clip(max=other.size - 1)]
            return np.where(np.abs(given[nearest] - wanted) <= _TOLERANCE * gap, nearest, -1)
    return _by_name(axis.labels, other.labels) if set(axis.labels) <= set(other.labels) else None


def _by_name(wanted: Sequence[str], given: Sequence[str]) -> NDArray[np.intp] | None:
    places = {name: place for place, name in enumerate(given)}
    distinct = wanted and given and len(places) == len(given) and len(set(wanted)) == len(wanted)
    return np.array([places.get(name, -1) for name in wanted]) if distinct else None


def _whole_date(label: str) -> str:
    """Labels leave out the time of day where all of an axis's have none."""
    return label + " 00:00:00"[len(label.partition(" ")[2]) + (" " in label) :]


def _in_order(axis: Axis, other: Axis, *, disjoint: bool) -> list[str]:
    shuffled = any(
        name in other.labels and name != own for name, own in zip(axis.labels, other.labels, strict=False)
    )
    spaced = axis.placed and other.placed and axis.captions != other.captions
    if not (disjoint or shuffled or spaced):
        unlike = len({axis.name, other.name} & _KINDS) == 2
        return [f"Its {other.name} axis is paired in order with the first's {axis.name} axis."] * unlike
    own, others = (f"from {one.captions[0]} to {one.captions[-1]}" for one in (axis, other))
    return [f"Its {other.name} runs {others}, and the first's {own}. Their layers are paired in order."]


def _reshaped(own: Sequence[Axis], others: Sequence[Axis]) -> tuple[str, ...]:
    """For as many layers in another arrangement."""
    sizes = [[axis.size for axis in stack] for stack in (own, others)]
    if not others or np.prod(sizes[0]) != np.prod(sizes[1]):
        return ()
    first, other = (" × ".join(map(str, one)) for one in sizes)
    return (f"Its layers are {other}, and the first's {first}. They are paired in order.",)
