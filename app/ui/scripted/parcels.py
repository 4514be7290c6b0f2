"""Datasets on their way to a window's process. Their values stay where they are, and are only lent."""

import itertools
import pickle
import weakref
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import CudaArray, FloatscopeError, parser

from ...data.dataset import Content, Dataset
from ...data.packing import Unpacker
from ...recipe import Recipe, dumps, loads
from .blocks import Address, Memory
from .copies import Copies, reader


class Parcel(NamedTuple):
    loan: int
    facts: bytes  # the content, pickled without its reader
    block: Address | None = None  # where the values lie, if not only behind the script's reader
    sample: NDArray[np.float64] | None = None


class PackedRecipe(NamedTuple):
    text: str
    files: tuple[Path | None, ...]  # of the user's own stages, which the window follows as they are edited

    @classmethod
    def of(cls, recipe: Recipe) -> "PackedRecipe":
        return cls(
            dumps(recipe), tuple(None if step.stage.group else step.stage.path for step in recipe.steps)
        )

    def unpacked(self) -> Recipe:
        recipe = loads(self.text)
        pairs = zip(recipe.steps, self.files, strict=True)
        steps = (replace(step, stage=parser.load(path)) if path else step for step, path in pairs)
        return replace(recipe, steps=tuple(steps))


def _absent(layer: int, rows: slice, columns: slice) -> NDArray[Any]:
    raise NotImplementedError


class Lender:
    """In the script's process."""

    def __init__(self, copies: Copies) -> None:
        self._copies, self._loans = copies, itertools.count()
        self._lent: dict[int, Callable[[int, slice, slice], NDArray[Any]]] = {}

    def pack(self, content: Content) -> Parcel:
        loan = next(self._loans)
        if not isinstance(content, Dataset):
            return Parcel(loan, pickle.dumps(replace(content)))
        read, block = content.read, self._copies.block_of(content)
        self._lent[loan] = read.fetch if isinstance(read, Unpacker) else read
        # A no-data value that is typed into the window must meet the stored values.
        hollow = replace(read, fetch=_absent, fetch_all=None) if isinstance(read, Unpacker) else _absent
        facts = pickle.dumps(replace(content, header=replace(content.header), read=hollow))
        return Parcel(
            loan,
            facts,
            block.address if block else None,
            read.sample() if isinstance(read, CudaArray) else None,
        )

    def read(self, loan: int, layer: int, rows: slice, columns: slice) -> NDArray[Any]:
        return self._lent[loan](layer, rows, columns)

    def take_back(self, loans: Iterable[int] | None = None) -> None:
        """By default all."""
        for loan in list(self._lent) if loans is None else loans:
            self._lent.pop(loan, None)


@dataclass(frozen=True, eq=False)
class _Borrowed:
    read: Callable[..., NDArray[Any]]
    loan: int

    def __call__(self, layer: int, rows: slice, columns: slice) -> NDArray[Any]:
        return self.read(self.loan, layer, rows, columns)


class Borrower:
    """In the window's process. `read` calls the lender's."""

    def __init__(self, read: Callable[..., NDArray[Any]]) -> None:
        self._read, self._returned = read, deque[int]()
        self._opened: dict[str, Memory | None] = {}
        self._last: tuple[bytes, Content] | None = None

    def unpack(self, parcel: Parcel) -> Content:
        if not self._last or self._last[0] != parcel.facts:  # frames that are alike then share one header
            self._last = parcel.facts, pickle.loads(parcel.facts)  # noqa: S301 (the script has made it)
        content = self._last[1]
        if not isinstance(content, Dataset):
            return content
        memory = self._memory(parcel.block) if parcel.block else None
        user: object
        if memory is not None:
            read, user = reader(memory, content.header, parcel.sample)
        else:
            read = user = borrowed = _Borrowed(self._read, parcel.loan)
            if isinstance(content.read, Unpacker):
                read = replace(content.read, fetch=borrowed)
        weakref.finalize(user, self._returned.append, parcel.loan).atexit = False
        return replace(content, read=read)

    def returned(self, alive: Iterable[str]) -> list[int]:
        """The loans that have ended since the last call. It closes the blocks that are no longer `alive`."""
        self._opened = {token: self._opened[token] for token in alive if token in self._opened}
        return [self._returned.popleft() for _ in range(len(self._returned))]

    def _memory(self, address: Address) -> Memory | None:
        """None where the system refuses, and the values must come through the pipe."""
        if address.token not in self._opened:
            self._opened[address.token] = None
            with suppress(OSError, FloatscopeError):
                self._opened[address.token] = address.open()
        return self._opened[address.token]
