"""Small arrays that shaders look values up in."""

import hashlib
from collections import OrderedDict
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .pool import Pool
from .texels import FLOATS
from .textures import Texture

WIDTH = 1024  # as in engine/common.glsl


@dataclass(frozen=True)
class Table:
    digest: bytes
    values: NDArray[np.float32] = field(compare=False)  # (entry, component)

    @classmethod
    def of(cls, entries: ArrayLike) -> "Table":
        values = np.asarray(entries, np.float32)
        values = values[:, None] if values.ndim == 1 else values
        return cls(
            hashlib.blake2b(values.tobytes() + bytes(values.shape[1]), digest_size=16).digest(), values
        )

    def __len__(self) -> int:
        return len(self.values)

    @property
    def rows(self) -> list[tuple[float, ...]]:
        return [tuple(row) for row in self.values.tolist()]


class Tables:
    """The textures of the tables used most recently. `fs_entry` reads one."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._textures: OrderedDict[Table, Texture] = OrderedDict()

    def texture(self, table: Table) -> Texture:
        if table not in self._textures:
            rows = max(1, -(-len(table) // WIDTH))
            format = FLOATS[table.values.shape[1]]  # a GPU reads narrow texels faster
            padded = np.zeros((rows * WIDTH, format.components), np.float32)
            padded[: len(table), : table.values.shape[1]] = table.values
            self._textures[table] = self._pool.take(WIDTH, rows, 1, format)
            self._pool.write(self._textures[table], 0, 0, 0, padded.reshape(rows, WIDTH, -1))
            if len(self._textures) > 16:
                self._textures.popitem(last=False)
        self._textures.move_to_end(table)
        return self._textures[table]

    def evict(self) -> bool:
        """Drops the oldest, if together they take a share of the budget that results would miss."""
        crowding = sum(texture.shape.bytes for texture in self._textures.values()) > self._pool.budget // 16
        if crowding:
            self._textures.popitem(last=False)
        return crowding
