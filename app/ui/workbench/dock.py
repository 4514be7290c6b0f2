"""The docked editor, with a tab for each open script."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QBoxLayout, QMainWindow, QPushButton, QStackedWidget, QTabBar, QWidget

from floatscope import shaders
from floatscope.gl import FloatscopeError, Stage, halo_check, parser, text

from ...recipe import rewiring, user_stages
from ..bridge.renderer import Renderer
from ..controls import plain
from ..controls.basic import icon_button
from ..controls.docks import Dock
from ..controls.layout import column, padded, row
from ..document import Document
from ..files import dialogs
from . import checks, drafts
from .inside import InsideBar
from .page import ScriptPage
from .readouts import Readouts
from .room import Room
from .script import Script
from .scripts import Scripts

FIRST_TEMPLATE = shaders.ROOT / "templates" / "per_pixel.glsl"
_AREA = Qt.DockWidgetArea


class Workbench(Dock):
    """Docks itself, hidden. Stage files are watched whether it is shown or not."""

    failed = Signal(object)  # a FloatscopeError that no sheet on view shows
    recovered = Signal()  # what `failed` told of a stage's file has been put right
    saved = Signal(str)  # a sentence for the status bar

    def __init__(self, document: Document, renderer: Renderer, window: QMainWindow) -> None:
        super().__init__("Shader", window)
        self.document, self._window = document, window
        self._complaint: Script | None = None
        self.sheets: list[ScriptPage] = []
        self.scripts = Scripts(document, renderer, self)
        self.readouts = Readouts(document, renderer, self)
        self.inside = InsideBar(document, renderer)
        self._checks = checks.Checks(document, renderer, self)
        self._lay_out()
        self._room = Room(self, self.inside, window)
        self.scripts.parsed.connect(self._complain)
        document.changed.connect(self._refresh)
        QTimer.singleShot(0, self, self._recover)

    @property
    def sheet(self) -> ScriptPage | None:
        return self.sheets[self.tabs.currentIndex()] if self.sheets else None

    def new_stage(self, template: Path = FIRST_TEMPLATE) -> None:
        script = self.scripts.create(self.scripts.free_name(template.stem), None, text.read(template))
        self.scripts.run(script)
        self._open(script)

    def add_copy(self, stage: Stage) -> None:
        """Of a built-in stage."""
        script = self._copy(stage)
        self.scripts.run(script)
        self._open(script)

    def edit_step(self, index: int) -> None:
        """A built-in stage gives way to a copy, with the same values."""
        recipe = self.document.recipe
        step = recipe.steps[index]
        script = self._copy(step.stage) if step.stage.group else self.scripts.of(step.stage)
        if step.stage.group:
            script.parse()
            assert script.stage
            self.document.edit(recipe.with_step(index, replace(step, stage=script.stage)))
        self._open(script)

    def set_shown(self, shown: bool) -> None:
        if shown and not self.sheets:
            self.new_stage()
        self.setVisible(shown)

    def run(self) -> None:
        if self.sheet:
            self.sheet.keep_draft()
            self.scripts.run(self.sheet.script)

    def save(self) -> None:
        if self.sheet is None:
            return
        script = self.sheet.script
        question = f"{script.label} was changed by another program. Replace those changes?"
        if script.path is None:
            self.save_as()
        elif not script.outdated or plain.confirm(self, question, "Replace"):
            self._write(script, script.path)

    def save_as(self) -> None:
        if self.sheet:
            script = self.sheet.script
            with suppress(OSError):
                user_stages.folder().mkdir(parents=True, exist_ok=True)
            suggestion = script.path or user_stages.folder() / f"{script.name}.glsl"
            dialogs.choose_new_file(self._window, "Save Stage", suggestion, partial(self._write, script))

    def search(self, *, replacing: bool) -> None:
        if self.sheet:
            self.show()
            self.sheet.finder.begin(replacing=replacing)

    def revert(self) -> None:
        if self.sheet:
            self.sheet.script.revert()  # the editor's own undo brings the text back

    def check(self, check: checks.Check) -> None:
        self.run()
        if self.sheet and not self.sheet.script.problem:
            self._checks.start(check, self.sheet, self.scripts.uses(self.sheet.script)[0])

    def step_on_view(self) -> int | None:
        """The first use of the stage in the editor, while that is shown."""
        uses = self.scripts.uses(self.sheet.script) if self.sheet and self.isVisible() else []
        return uses[0] if uses else None

    def close_sheet(self, index: int) -> None:
        sheet = self.sheets[index]
        script = sheet.script
        if script.unsaved and not plain.confirm(self, f"'{script.name}' has unsaved changes.", "Discard"):
            return
        sheet.stop()
        sheet.draft.discard()
        script.changed.disconnect(self._refresh)
        if script.unsaved:
            script.revert()
        self.sheets.remove(sheet)
        self._pages.removeWidget(sheet)
        self.tabs.removeTab(index)
        sheet.deleteLater()
        self.setVisible(bool(self.sheets))

    def shut_down(self) -> None:
        """Unsaved text stays in its draft, and is back in the next window."""
        self.scripts.close()
        for sheet in self.sheets:
            sheet.stop()
            sheet.keep_draft()
            sheet.draft.release()

    def _lay_out(self) -> None:
        self.tabs, self._pages, self.status = QTabBar(), QStackedWidget(), plain.ElidedLabel(role="small")
        self.tabs.setExpanding(False)
        self.tabs.setDrawBase(False)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tabs.setStyleSheet(
            "QTabBar::tab { padding: 5px 4px 5px 10px; background: transparent; border: none; }"
            "QTabBar::tab:selected { background: rgba(128, 128, 128, 50); }"
        )
        self.tabs.currentChanged.connect(self._refresh)
        self.run_button = _button("Add to chain", "Run this stage on the picture  Ctrl+Return")
        self.halo_button = _button(
            "Check halo", "Find reads beyond the declared halo, which would give seams  F7"
        )
        self.precision_button = _button("Check precision", "Find digits that are lost in float32  Ctrl+F7")
        self.save_button = _button("Save", "Ctrl+S")
        self.run_button.clicked.connect(self.run)
        self.halo_button.clicked.connect(lambda: self.check(checks.HALO))
        self.precision_button.clicked.connect(lambda: self.check(checks.PRECISION))
        self.save_button.clicked.connect(self.save)
        buttons = (
            self.run_button,
            self.halo_button,
            self.precision_button,
            self.save_button,
            icon_button("down", "Hide  F4", self.hide),
        )
        self.setTitleBarWidget(
            padded(QWidget(), row(self.tabs, self.status, *buttons, grow=self.status), 4, 0)
        )
        self.setWidget(padded(QWidget(), column(self._pages), 0, 0))
        middle = self._window.centralWidget()
        centre = middle and middle.layout()
        assert isinstance(centre, QBoxLayout)
        centre.insertWidget(0, self.inside)
        self._window.addDockWidget(_AREA.BottomDockWidgetArea, self)
        self.hide()

    def _copy(self, stage: Stage) -> Script:
        assert stage.path
        source = text.read(stage.path)
        try:
            parser.parse(source, stage.name)
        except FloatscopeError:  # it includes a file beside it, which a copy would not find
            source = stage.text
        return self.scripts.create(self.scripts.free_name(f"my_{stage.name}"), None, source)

    def _open(self, script: Script, draft: drafts.Draft | None = None) -> ScriptPage:
        sheet = next((one for one in self.sheets if one.script is script), None)
        if sheet is None:
            sheet = ScriptPage(script, draft or drafts.Draft())
            sheet.editor.keys |= {"Ctrl+S": self.save, "Ctrl+Shift+S": self.save_as, "Ctrl+Return": self.run}
            sheet.failed.connect(self.failed)
            sheet.edited.connect(self._refresh)
            script.changed.connect(self._refresh)
            self.sheets.append(sheet)
            self._pages.addWidget(sheet)
            close = icon_button("close", "Close", lambda: self.close_sheet(self.sheets.index(sheet)))
            self.tabs.setTabButton(self.tabs.addTab(""), QTabBar.ButtonPosition.RightSide, close)
        self.tabs.setCurrentIndex(self.sheets.index(sheet))
        if self.isHidden():
            self.show()
            self._room.fit()
        self._refresh()
        sheet.editor.setFocus()
        return sheet

    def _recover(self) -> None:
        """Recovered text waits to be run: it may be what brought the last window down."""
        for draft, name, path, source in drafts.abandoned():
            taken = any(one.script.is_file(path) for one in self.sheets)  # two windows edited one file
            path = None if taken else path
            script = self.scripts.create(name, path, "")
            with suppress(FloatscopeError):
                if path:
                    script.read()
            script.text = source
            if not script.unsaved:
                draft.discard()
                self.scripts.all.remove(script)
                continue
            self.scripts.make_sole(script)
            note = "This unsaved text is from an earlier window. Ctrl+Return runs it."
            self._open(script, draft).tell([note], "warning")

    def _write(self, script: Script, path: Path) -> None:
        try:
            if any(one.script is not script and one.script.is_file(path) for one in self.sheets):
                raise FloatscopeError(f"{path} is open in another tab. Close that first.")
            script.save(path)
        except FloatscopeError as error:
            self.failed.emit(error)
        else:
            self.scripts.make_sole(script)
            script.parse()
            self.saved.emit(f"Saved {path}")

    def _refresh(self) -> None:
        if self.sheet is None:
            return
        for index, sheet in enumerate(self.sheets):
            self.tabs.setTabText(index, plain.menu_text(sheet.script.name) + " •" * sheet.script.unsaved)
            self.tabs.setTabToolTip(index, plain.tooltip(sheet.script.label))
        self._pages.setCurrentWidget(self.sheet)
        script, steps = self.sheet.script, self.document.processing.steps
        uses = self.scripts.uses(script)
        idle = rewiring.unused(steps) | {
            index for index in uses if index >= len(steps) or steps[index].bypass
        }
        self.run_button.setVisible(not uses)
        self.precision_button.setVisible(bool(uses))
        self.halo_button.setVisible(bool(uses and script.stage and halo_check.applies(script.stage)))
        if script.outdated:
            self.status.setText("The file has changed on disk. Revert takes that version.")
        elif uses and idle.issuperset(uses):
            self.status.setText("Not compiled: the picture does not use this stage.")
        else:
            self.status.setText("")

    def _complain(self, script: Script) -> None:
        """A text that does not parse never reaches the chain, so its card cannot say why."""
        on_view = self.isVisible() and self.sheet is not None and self.sheet.script is script
        if script.problem and not on_view and self.scripts.uses(script):
            self._complaint = script
            self.failed.emit(FloatscopeError(script.problem))
        elif self._complaint is script and not script.problem:
            self._complaint = None
            self.recovered.emit()


def _button(label: str, tip: str) -> QPushButton:
    button = QPushButton(label)
    button.setToolTip(tip)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    button.setStyleSheet("QPushButton { padding: 2px 10px; }")
    return button
