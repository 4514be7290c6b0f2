"""The presets, each as a thumbnail of the user's own data."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QHideEvent, QIcon, QImage, QPixmap
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem, QPushButton, QWidget

from floatscope.gl import Array

from ...exports.thumbnails import thumbnail
from ...recipe import load_recipe, presets
from ...run.processor import Processor
from ..bridge.inquiry import Check, Inquiry
from ..controls import plain, theme
from ..controls.basic import pop_up, switch
from ..controls.layout import column, padded, row
from ..document import Document

SIDE = 132
_CELL = QSize(SIDE + 16, SIDE + 30)


class PresetGallery(QFrame):
    """Thumbnails are computed one after another while it is open. `pictures` has them, by name."""

    chosen = Signal(object)  # a preset's Path
    appended = Signal(object)  # likewise, of one that is to follow the stages
    save_wanted = Signal()

    def __init__(self, document: Document, processor: Processor, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self.setObjectName("picker")
        self._document, self._processor = document, processor
        self._presets: dict[str, Path] = {}
        self._waiting: list[str] = []
        self.pictures: dict[str, Array | None] = {}  # None for a preset that cannot take this data
        self._inquiry: Inquiry[Array] = Inquiry(self)
        self._inquiry.changed.connect(self._take_answer, Qt.ConnectionType.QueuedConnection)
        self.list = QListWidget()
        self.list.setViewMode(QListWidget.ViewMode.IconMode)
        self.list.setMovement(QListWidget.Movement.Static)
        self.list.setAccessibleName("presets")
        self.list.setIconSize(QSize(SIDE, SIDE))
        self.list.setGridSize(_CELL)
        self.list.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.list.itemClicked.connect(self._choose)
        self.list.itemActivated.connect(self._choose)
        self.save_button = QPushButton("Save as Preset…")
        self.save_button.clicked.connect(self.hide)
        self.save_button.clicked.connect(self.save_wanted)
        self.after = switch("Add after my stages", "The preset then works on their result.")
        self.after.toggled.connect(self._start)
        padded(self, column(self.list, row(self.after, None, self.save_button)), 8, 8)
        self.resize(6 * _CELL.width() + 44, 2 * _CELL.height() + 84)

    def pop_up(self, below: QWidget) -> None:
        self.after.setChecked(False)
        self.after.setVisible(bool(self._document.recipe.steps))
        pop_up(self, below)
        self._start()

    def _start(self) -> None:
        self._presets, self.pictures = presets(), {}
        self.list.clear()
        blank = QPixmap(SIDE, SIDE)
        blank.fill(theme.colour("well"))
        for name in self._presets:
            QListWidgetItem(QIcon(blank), name, self.list).setSizeHint(_CELL - QSize(4, 4))
        self.list.setFocus()
        self._waiting = [*self._presets] if self._document.dataset else []
        self._ask()

    def hideEvent(self, event: QHideEvent) -> None:
        self._waiting = []
        self._ask()

    def _ask(self) -> None:
        document = self._document
        dataset, inputs, mesh, layer = document.dataset, document.inputs, document.recipe.mesh, document.layer
        path = self._presets[self._waiting[0]] if self._waiting else None
        before = document.recipe if self.after.isChecked() else None

        def work(check: Check) -> Array:
            assert dataset
            assert path
            recipe, raster = load_recipe(path), dataset.viewed(mesh)
            recipe = replace(before.followed_by(recipe, inputs), surface=None) if before else recipe
            return thumbnail(self._processor, raster, recipe, inputs, layer, 2 * SIDE, lambda _: check())

        self._inquiry.ask(path and object(), work)

    def _take_answer(self) -> None:
        inquiry = self._inquiry
        if not (self._waiting and inquiry.current):
            return
        name = self._waiting.pop(0)
        item = self.list.item([*self._presets].index(name))
        self.pictures[name] = pixels = inquiry.answer
        if pixels is None:
            item.setToolTip(plain.tooltip(inquiry.failure))
            item.setForeground(theme.colour("muted"))
        else:
            height, width, _ = pixels.shape
            picture = QPixmap(QImage(pixels.tobytes(), width, height, QImage.Format.Format_RGBA8888))
            icon = QIcon(picture.scaled(2 * SIDE, 2 * SIDE, Qt.AspectRatioMode.KeepAspectRatio))
            icon.addPixmap(icon.pixmap(2 * SIDE), QIcon.Mode.Selected)  # untinted
            item.setIcon(icon)
        self._ask()

    def _choose(self, item: QListWidgetItem) -> None:
        if self.isVisible():
            self.hide()
            (self.appended if self.after.isChecked() else self.chosen).emit(self._presets[item.text()])
