"""A tab for each open file, and how far the one on view is from the reference."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QFrame, QTabBar

from ...data.dataset import Content
from ...measure.extremes import Discrepancy
from ..bridge.inquiry import Inquiry
from ..controls import digits, plain
from ..controls.layout import column, padded
from ..controls.throttle import Throttle
from .shelf import Shelf


class FileTabs(QFrame):
    def __init__(self, shelf: Shelf, errors: Inquiry[dict[str, Discrepancy]]) -> None:
        super().__init__()
        self._shelf, self._errors = shelf, errors
        self.tabs = QTabBar(tabsClosable=True, expanding=False, drawBase=False)
        self.tabs.setAccessibleName("open files")
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tabs.currentChanged.connect(lambda index: shelf.show(shelf.files[index]))
        self.tabs.tabCloseRequested.connect(lambda index: shelf.close(shelf.files[index]))
        self.errors = plain.Paragraph("figure")
        self.errors.setContentsMargins(8, 3, 8, 4)
        padded(self, column(self.tabs, self.errors, spacing=0), 0, 0)
        shelf.changed.connect(self._refresh)
        errors.changed.connect(Throttle(self._show_errors, 60, self).defer)
        self.hide()

    def _refresh(self) -> None:
        shelf = self._shelf
        with QSignalBlocker(self.tabs):
            while self.tabs.count() > len(shelf.files):
                self.tabs.removeTab(0)
            for index, file in enumerate(shelf.files):
                if index == self.tabs.count():
                    self.tabs.addTab("")
                names = (name for name, one in shelf.inputs.items() if one is file)
                self.tabs.setTabText(index, plain.menu_text(" · ".join((_name(file.dataset), *names))))
                self.tabs.setTabToolTip(index, plain.tooltip(str(file.dataset.path or "")))
                if file is shelf.current:
                    self.tabs.setCurrentIndex(index)
        self.tabs.setVisible(len(shelf.files) > 1)
        self.setVisible(len(shelf.files) > 1 or bool(self.errors.text()))

    def _show_errors(self) -> None:
        inquiry = self._errors
        lines = [f"{caption}:  {_described(one)}" for caption, one in (inquiry.answer or {}).items()]
        if inquiry.failure:
            lines = [f"The reference cannot be compared. {inquiry.failure}"]
        self.errors.say("\n".join(lines))
        self.errors.setEnabled(inquiry.current)
        self._refresh()


def _name(dataset: Content) -> str:
    return f"{dataset.name} · {dataset.selection}" if len(dataset.choices) > 1 else dataset.name


def _described(found: Discrepancy) -> str:
    parts = ["no value is finite in both"]
    if found.largest:
        place = " at column {}, row {}".format(*found.largest.pixel) if found.largest.value else ""
        parts = [
            f"RMSE {digits.significant(found.rmse, 6)}",
            f"largest error {digits.significant(float(found.largest.value), 6)}{place}",
        ]
    return "  ·  ".join(parts + [f"{found.unmatched:,} finite in only one"] * bool(found.unmatched))
