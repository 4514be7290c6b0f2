"""Brings an input onto the grid of the first dataset."""

import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

import numpy as np

from floatscope.gl import (
    Affine,
    ArraySource,
    Camera,
    Descriptor,
    Floats,
    FloatscopeError,
    Node,
    Reader,
    Source,
)

from .correspondence import Correspondence, correspondence, seems_placed
from .dataset import Content, Dataset
from .layer_pairs import LayerPairs, layer_pairs
from .meshes import MeshContent
from .resampling import FINER, is_exact, resampled

ALIGNMENTS = ("coordinates", "pixels")
_BY_PIXEL = "To pair them pixel by pixel, give --align pixels."
_REMEMBERED = 2  # alignments of each input: a window may go back and forth between two files


@dataclass(frozen=True, eq=False, repr=False)
class AlignedDataset(Dataset):
    """An input on the first's grid. A plan that uses it has the notes on that among its notices."""

    inspect: Callable[[], tuple[str, ...]] = field(kw_only=True)  # as an ArraySource's
    unaligned: Source = field(kw_only=True)

    def source(self) -> ArraySource:
        return ArraySource(
            self.header,
            self.read,
            stored_dtype=self.stored_dtype,
            inspect=self.inspect,
            unaligned=self.unaligned,
        )


@dataclass(frozen=True, eq=False, repr=False)
class Unusable(Content):
    """An input that cannot be had. Only a step that reads it fails."""

    reason: str
    unaligned: Source | None = None

    def source(self) -> Source:
        return _Refusal(self.header, self.reason, unaligned=self.unaligned)


@dataclass(frozen=True, eq=False)
class _Refusal(Source):
    reason: str

    def node(self, level: int, *, keep: bool = False) -> Node:
        raise FloatscopeError(self.reason)


class Aligned(NamedTuple):
    content: Content  # on the first's grid; one that is paired by pixel and has another size keeps its own
    notes: tuple[str, ...] = ()  # what the user must know of the pairing
    by_coordinates: bool = False


# No value may refer to its key, which would then never be let go.
_known: weakref.WeakKeyDictionary[Content, list[tuple[Any, Aligned]]] = weakref.WeakKeyDictionary()
_lock = threading.Lock()


def aligned(first: Content, other: Content, align: str = "") -> Aligned:
    """`align` is one of ALIGNMENTS, or empty. Raises FloatscopeError, with the remedy, for a pair that cannot
    be aligned. It reads no pixel, and gives the same content again while the first's grid stays the same."""
    if isinstance((found := attempt(first, other, align)).content, Unusable):
        raise FloatscopeError(found.content.reason)
    return found


def attempt(first: Content, other: Content, align: str) -> Aligned:
    """The same, but where that raises, the content is Unusable."""
    if other is first:
        return Aligned(other)
    header = first.header
    grid = (
        align,
        bool(first.path),
        header.lattice,
        header.grid,
        header.grid.overridden,
        header.stack,
        header.native,
    )
    with _lock:
        known = _known.setdefault(other, [])
        found = next((result for key, result in known if equal(key, grid)), None)
        if found is None:
            try:
                found = _aligned(first, other, align)
            except FloatscopeError as error:
                reason = f"{other.name} cannot be aligned with the first dataset. {error} {_BY_PIXEL}"
                found = Aligned(Unusable(other.name, other.header, reason, other.source()))
            known[:] = [(grid, found), *known][:_REMEMBERED]
    return found


def equal(one: Any, other: Any) -> bool:
    try:
        return bool(one == other)
    except ValueError:  # a format's own record may hold arrays
        return False


def _aligned(first: Content, other: Content, align: str) -> Aligned:
    own, others = first.header, other.header
    found = None if align == "pixels" else correspondence(own, others)
    placed = found is not None
    if found and not found.overlaps:
        raise FloatscopeError("They do not overlap.")
    same_size = (own.width, own.height) == (others.width, others.height)
    if found:
        header, notes = _on_grid_of(own, others), _notes(found)
    else:
        keeps_grid = not same_size or not (own.grid.pixel_size or own.native or own.base)
        header = others if keeps_grid and not (same_size and others.base) else _on_grid_of(own, others)
        notes = _notes_by_pixel(first, other, align) if same_size else ()
    if found and same_size and found.locate == Affine():
        found = None
    if isinstance(other, MeshContent):
        return Aligned(_redrawn(other, header, found), notes if not found else found.notes, placed)
    assert isinstance(other, Dataset)
    pairs = LayerPairs(others.stack) if align == "pixels" else layer_pairs(own.stack, others.stack)
    read = _with_layers(resampled(other.read, others, found) if found else other.read, others, pairs)
    notes, source = (*notes, *pairs.notes), other.source()
    facts = {one.name: getattr(other, one.name) for one in fields(Dataset)}
    along = others.along if pairs.stack == others.stack else own.along
    facts |= {"header": replace(header, stack=pairs.stack, along=along), "read": read, "unaligned": source}
    return Aligned(AlignedDataset(**facts, inspect=lambda: (*notes, *source.inspect())), notes, placed)


def _on_grid_of(first: Descriptor, other: Descriptor) -> Descriptor:
    names = ("width", "height", "grid", "flavour", "native", "to_base", "base")
    return replace(other, **{name: getattr(first, name) for name in names})


def _notes(found: Correspondence) -> tuple[str, ...]:
    if is_exact(found):
        return found.notes
    how = "averaged over" if max(found.steps) >= FINER else "interpolated linearly at"
    return *found.notes, f"Its pixels do not coincide with the first's, so it is {how} those."


def _notes_by_pixel(first: Content, other: Content, align: str) -> tuple[str, ...]:
    if align == "pixels":
        return ()
    own, others = first.header, other.header
    if first.path and other.path and own.grid.bottom_up != others.grid.bottom_up:
        return ("It is paired row by row as it is stored, though by itself it is shown the other way up.",)
    if align or (seems_placed(own) and seems_placed(others)):
        return (
            "It is paired pixel by pixel, since it and the first have no coordinates that can be compared.",
        )
    return ()


def _with_layers(read: Reader, header: Descriptor, pairs: LayerPairs) -> Reader:
    if (layers := pairs.layers) is None:
        return read

    def paired(layer: int, rows: slice, columns: slice) -> Floats:
        if layers[layer] >= 0:
            return read(int(layers[layer]), rows, columns)
        sides = (len(range(one.start, one.stop, one.step)) for one in (rows, columns))
        return np.full((*sides, header.channels), np.nan, header.dtype)

    return paired


def _redrawn(mesh: MeshContent, header: Descriptor, found: Correspondence | None) -> MeshContent:
    """A mesh has no pixels to resample, so it is drawn on the grid itself."""
    if not found:
        return replace(mesh, header=header)
    transform = mesh.header.grid.transform
    to_map = (
        Affine(*transform).after(found.locate) if transform and isinstance(found.locate, Affine) else None
    )
    if not to_map or to_map.b or to_map.d or to_map.a < 0 or to_map.e > 0:
        raise FloatscopeError(
            "A mesh can be drawn only on a grid that has north up. Export it as a raster first."
        )
    (left, top), (right, bottom) = to_map(0, 0), to_map(header.width, header.height)
    camera = Camera.over(mesh.shot.mesh.bounds, (header.height, header.width), (left, bottom, right, top))
    return replace(mesh, header=header, shot=replace(mesh.shot, camera=camera))
