"""Storage buffers: where std430 puts their members, and the NumPy arrays that stand for them."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import FloatscopeError, UsageError
from .expression import Expression
from .text import Line
from .tokens import Tokens, is_name

Array = NDArray[Any]

MAX_BYTES = 2**31 - 1
_SCALARS = {"float": "f4", "int": "i4", "uint": "u4", "bool": "u4", "double": "f8"}
_PREFIXES = {"": "float", "i": "int", "u": "uint", "b": "bool", "d": "double"}
MEMORY = ("coherent", "volatile", "restrict", "readonly", "writeonly")
PRECISIONS = ("highp", "mediump", "lowp")
_QUALIFIERS = (*MEMORY, *PRECISIONS, "precise")
_MAX_NESTING = 30  # of structs and arrays together; NumPy's arrays have 32 axes at most
_MAX_LEAVES = 2**16  # in one buffer and its structs: each struct can double their number
_TOO_INTRICATE = "A buffer has too many members, or its structs and arrays nest too deeply."


class _Leaf(NamedTuple):
    """The numbers under one path of field names."""

    path: tuple[str, ...]
    offset: int
    strides: tuple[int, ...]


@dataclass(frozen=True)
class Layout:
    dtype: np.dtype[Any]  # as Python sees it, with no padding
    size: int
    alignment: int
    leaves: tuple[_Leaf, ...]

    def repeated(self, count: int, alignment: int = 1) -> "Layout":
        alignment = max(alignment, self.alignment)
        stride = _aligned(self.size, alignment)
        if not 0 < count * stride <= MAX_BYTES:
            raise FloatscopeError(f"An array in a buffer cannot have {count:,} elements.")
        leaves = tuple(leaf._replace(strides=(stride, *leaf.strides)) for leaf in self.leaves)
        dtype = np.dtype((self.dtype.base, (count, *self.dtype.shape)))
        return Layout(dtype, count * stride, alignment, leaves)

    def write(self, memory: Array, offset: int, values: Array) -> None:
        for packed, stored in self._views(memory, offset, values):
            stored[...] = packed

    def read(self, memory: Array, offset: int) -> Array:
        values = np.empty(self.dtype.shape, self.dtype.base)
        for packed, stored in self._views(memory, offset, values):
            packed[...] = stored
        return values

    def _views(self, memory: Array, offset: int, values: Array) -> Iterator[tuple[Array, Array]]:
        for leaf in self.leaves:
            packed = values
            for name in leaf.path:
                packed = packed[name]
            yield packed, np.ndarray(packed.shape, packed.dtype, memory, offset + leaf.offset, leaf.strides)


@dataclass(frozen=True)
class BufferMember:
    name: str  # as the shader says it: "count", or "totals.count" where the block has an instance name
    offset: int
    layout: Layout  # of one element, where it is open
    open: bool = False  # an array whose length the declaration leaves out
    length: Expression | None = None  # of an open array that Python does not fill

    def check(self, given: ArrayLike) -> Array:
        """A copy in the member's own type. Raises UsageError for anything that would not arrive as given."""
        dtype = self.layout.dtype
        try:
            listed = dtype.base.names and not isinstance(given, np.ndarray | np.void)
            source = np.array(given, dtype.base) if listed else np.asarray(given)
            values = np.empty((*source.shape[: self.open], *dtype.shape), dtype.base)
            if not values.size or (self.open and not source.ndim):
                raise ValueError("it needs at least one element")
            _convert(source, values)
        except (ValueError, TypeError, OverflowError) as error:
            raise UsageError(f"The buffer '{self.name}' cannot take these values: {error}.") from None
        return values


@dataclass(frozen=True)
class BufferBlock:
    members: tuple[BufferMember, ...]
    written: bool  # it is not `readonly`
    line: Line  # its first
    rows: int


class Types:
    """Lays out a shader's declarations. `count` evaluates the text between an array's brackets."""

    def __init__(
        self, structs: Mapping[str, Tokens], count: Callable[[Tokens], int], *, std140: bool
    ) -> None:
        self._structs, self._count = structs, count
        self._least = 16 if std140 else 1  # the alignment of arrays and structs
        self._laid_out: dict[str, Layout] = {}
        self._leaves = 0

    def members(self, body: Tokens, within: tuple[str, ...] = ()) -> list[BufferMember]:
        found: list[BufferMember] = []
        end = 0
        for kind, name, sizes in declarations(body):
            is_open = bool(sizes) and not sizes[0]
            if (found and found[-1].open) or (is_open and within):
                raise FloatscopeError("Only a buffer's last member can leave out its length.")
            layout = self._layout(kind, within)
            self._leaves += len(layout.leaves)
            nesting = len(sizes) + max(len(leaf.path) + len(leaf.strides) for leaf in layout.leaves)
            if nesting > _MAX_NESTING or self._leaves > _MAX_LEAVES:
                raise FloatscopeError(_TOO_INTRICATE)
            for size in reversed(sizes[is_open:]):
                layout = layout.repeated(self._count(size), self._least)
            if is_open:
                layout = Layout(layout.dtype, layout.size, max(layout.alignment, self._least), layout.leaves)
            found.append(BufferMember(name, _aligned(end, layout.alignment), layout, is_open))
            end = found[-1].offset + layout.size
        if not found or end > MAX_BYTES or len({one.name for one in found}) < len(found):
            raise FloatscopeError("A buffer or a struct needs members with different names, and under 2 GiB.")
        return found

    def _layout(self, kind: str, within: tuple[str, ...]) -> Layout:
        if kind in _SCALARS:
            dtype = np.dtype(_SCALARS[kind])
            return Layout(dtype, dtype.itemsize, dtype.itemsize, (_Leaf((), 0, ()),))
        if vector := re.fullmatch(r"([iubd]?)vec([234])", kind):
            scalar, count = self._layout(_PREFIXES[vector[1]], within), int(vector[2])
            row = scalar.repeated(count)
            return Layout(row.dtype, row.size, scalar.size * _aligned(count, 2), row.leaves)
        if matrix := re.fullmatch(r"(d?)mat([234])(?:x([234]))?", kind):
            column = self._layout(f"{matrix[1]}vec{matrix[3] or matrix[2]}", within)
            return column.repeated(int(matrix[2]), self._least)
        if kind not in self._structs or kind in within:
            raise FloatscopeError(f"A buffer holds numbers, vectors, matrices and structs, not '{kind}'.")
        if len(within) > _MAX_NESTING:
            raise FloatscopeError(_TOO_INTRICATE)
        if kind not in self._laid_out:
            self._laid_out[kind] = self._struct(kind, within)
        return self._laid_out[kind]

    def _struct(self, kind: str, within: tuple[str, ...]) -> Layout:
        fields = self.members(self._structs[kind], (*within, kind))
        alignment = max(self._least, *(one.layout.alignment for one in fields))
        leaves = tuple(
            _Leaf((one.name, *leaf.path), one.offset + leaf.offset, leaf.strides)
            for one in fields
            for leaf in one.layout.leaves
        )
        size = _aligned(fields[-1].offset + fields[-1].layout.size, alignment)
        return Layout(np.dtype([(one.name, one.layout.dtype) for one in fields]), size, alignment, leaves)


def declarations(body: Tokens) -> Iterator[tuple[str, str, list[Tokens]]]:
    """The type, the name and the array sizes of each variable between a pair of braces."""
    body = body.without(range(index, index + 1) for word in _QUALIFIERS for index in body.find(word))

    def sizes(brackets: list[int]) -> list[Tokens]:
        return [body.part(index + 1, body.closing(index)) for index in brackets]

    for statement in filter(None, body.split(range(len(body)), ";")):
        shared = list(takewhile(lambda index: body[index] == "[", body.outermost(statement[1:])))
        start = body.closing(shared[-1]) + 1 if shared else statement.start + 1
        for declarator in body.split(range(start, statement.stop)):
            own = list(body.outermost(declarator[1:]))
            named = declarator and is_name(body[statement.start]) and is_name(body[declarator.start])
            if not named or any(body[i] != "[" or body[body.closing(i)] != "]" for i in (*own, *shared)):
                written = body.text(statement.start, statement.stop)
                raise FloatscopeError(f"Write a member as 'float values[4];', not '{written}'.")
            yield body[statement.start], body[declarator.start], sizes([*own, *shared])


def _convert(source: Array, into: Array) -> None:
    if source.shape != into.shape:
        raise ValueError(f"their shape is {source.shape}, and must be {into.shape}")
    if into.dtype.names:
        if set(source.dtype.names or ()) != set(into.dtype.names):
            raise ValueError(f"they need the fields {', '.join(into.dtype.names)}")
        for name in into.dtype.names:
            _convert(source[name], into[name])
        return
    if source.dtype.kind not in "biuf":
        raise ValueError(f"they are {source.dtype}, not real numbers")
    with np.errstate(all="ignore"):
        into[...] = source
    kept = np.isfinite(into) == np.isfinite(source) if into.dtype.kind == "f" else into == source
    if not kept.all():
        raise ValueError(f"{into.dtype} cannot hold {source[~kept].flat[0]}")


def _aligned(offset: int, alignment: int) -> int:
    return math.ceil(offset / alignment) * alignment
