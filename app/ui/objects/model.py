"""An object table for a view. It formats only the cells that are asked for, and sorts with NumPy."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt

from ...measure.object_columns import Columns
from ..controls import digits

Index = QModelIndex | QPersistentModelIndex
_ROOT, _ROLE = QModelIndex(), Qt.ItemDataRole
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_LENGTHS = ("diameter", "perimeter", "major_axis", "minor_axis")


class ObjectModel(QAbstractTableModel):
    """An `entry` is a position in the table, and a `row` one on screen."""

    def __init__(self) -> None:
        super().__init__()
        self.table: Columns = {}
        self.names: list[str] = []  # of the columns
        self._titles: list[str] = []
        self._resolutions: dict[str, float] = {}
        self._entries = np.arange(0)  # of each row
        self._sorting = "label", False  # the column, and whether it falls

    def show_table(self, table: Columns, hidden: frozenset[str] = frozenset()) -> None:
        self.beginResetModel()
        self.table, self.names = table, [name for name in table if name not in hidden and name != "unit"]
        unit = next(iter(table.get("unit", ())), "")
        units = {"area": f"{unit}²", **dict.fromkeys(_LENGTHS, unit)} if unit else {}
        self._titles = [f"{name} ({units[name]})" if name in units else name for name in self.names]
        self._resolutions = {}
        self._order()
        self.endResetModel()

    @property
    def sorted_column(self) -> int:
        """-1 where the table has no such column."""
        return self.names.index(self._sorting[0]) if self._sorting[0] in self.names else -1

    def entry(self, row: int) -> int:
        return int(self._entries[row])

    def row(self, entry: int) -> int:
        return int(np.argmax(self._entries == entry))

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self._entries)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.names)

    def data(self, index: Index, role: int = _ROLE.DisplayRole) -> Any:
        if role != _ROLE.DisplayRole:
            return _RIGHT if role == _ROLE.TextAlignmentRole else None
        name = self.names[index.column()]
        value = self.table[name][self._entries[index.row()]]
        if not isinstance(value, np.floating):
            return str(value)
        return digits.rounded(float(value), min(abs(float(value)) / 1e4, self._resolution(name)))

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _ROLE.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self._titles):
            return None
        arrow = "↑↓"[self._sorting[1]] + " " if section == self.sorted_column else ""
        return arrow + self._titles[section] if role == _ROLE.DisplayRole else None

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        if 0 <= column < len(self.names):
            self.beginResetModel()
            self._sorting = self.names[column], order == Qt.SortOrder.DescendingOrder
            self._order()
            self.endResetModel()

    def _resolution(self, name: str) -> float:
        """A place or a mean may ride on a large offset, so digits also go by the column's spread."""
        if name not in self._resolutions:
            spread = float(np.fmax.reduce(self.table[name]) - np.fmin.reduce(self.table[name]))
            self._resolutions[name] = min(spread / 1e3, 1) if spread > 0 else 1
        return self._resolutions[name]

    def _order(self) -> None:
        """Holes come last either way."""
        name, falls = self._sorting
        keys = self.table.get(name, self.table.get("label", np.arange(0)))
        keys = np.unique(keys, return_inverse=True)[1] if keys.dtype == object else keys
        self._entries = np.argsort(-keys if falls else keys, kind="stable")
