"""What the file dialogs share. They are modal to the window, but run no event loop of their own."""

from collections.abc import Callable, Iterable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QLayout, QWidget

from floatscope.gl import FloatscopeError

from ... import formats
from ..controls import plain
from ..controls.drops import each
from ..controls.layout import Form, column, padded, row
from .recent import recent_files


class FormDialog(QDialog):
    """A form whose `submit` may refuse, which keeps the dialog open with the reason."""

    def __init__(
        self, parent: QWidget, title: str, verb: str, introduction: str = "", beside: QLayout | None = None
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(440)
        self.form = Form(90)
        self.form.setVerticalSpacing(8)
        lead, self.hint, self.error = plain.Paragraph(), plain.Paragraph("small"), plain.Paragraph("error")
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.submit_button = self.buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        self.submit_button.setDefault(True)
        self.buttons.accepted.connect(self._try_to_submit)
        self.buttons.rejected.connect(self.reject)
        own = column(lead, self.form, self.hint, self.error, None, self.buttons, spacing=12)
        both = row(beside, own, spacing=18, grow=beside) if beside else own
        both.setStretchFactor(own, 1)
        padded(self, both, 18, 16)
        lead.say(introduction)

    def submit(self) -> bool:
        """Acts on the form, and says whether the dialog is done. Raises FloatscopeError to refuse."""
        raise NotImplementedError

    def _try_to_submit(self) -> None:
        try:
            if self.submit():
                self.accept()
        except FloatscopeError as error:
            self.error.say(str(error))


def name_filter(title: str, suffixes: Iterable[str]) -> str:
    return f"{title} ({' '.join(f'*{suffix}' for suffix in dict.fromkeys(suffixes))})"


def raster_filters() -> list[str]:
    known = [entry for entry in formats.FORMATS if entry.suffixes]
    everything = name_filter("Rasters", (suffix for entry in known for suffix in entry.suffixes))
    return [everything, *(name_filter(entry.name, entry.suffixes) for entry in known)]


def usual_folder() -> Path:
    return next((path.parent for path in recent_files()[:1] if path.parent.is_dir()), Path.cwd())


def choose_file(
    parent: QWidget, title: str, filters: Iterable[str], chosen: Callable[[Path], object]
) -> None:
    choose_files(parent, title, filters, each(chosen), QFileDialog.FileMode.ExistingFile)


def choose_files(
    parent: QWidget,
    title: str,
    filters: Iterable[str],
    chosen: Callable[[list[Path]], object],
    mode: QFileDialog.FileMode = QFileDialog.FileMode.ExistingFiles,
) -> None:
    dialog = _file_dialog(parent, title, chosen)
    dialog.setFileMode(mode)
    dialog.setNameFilters([*filters, "All files (*)"])
    dialog.open()


def choose_folder(parent: QWidget, title: str, chosen: Callable[[Path], None]) -> None:
    dialog = _file_dialog(parent, title, each(chosen))
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.open()


def choose_new_file(
    parent: QWidget, title: str, suggestion: Path, chosen: Callable[[Path], None], *, confirm: bool = True
) -> None:
    dialog = _file_dialog(parent, title, each(chosen))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite, not confirm)
    dialog.setDefaultSuffix(suggestion.suffix)
    dialog.setDirectory(str(suggestion.parent))
    dialog.selectFile(suggestion.name)
    dialog.open()


def _file_dialog(parent: QWidget, title: str, chosen: Callable[[list[Path]], object]) -> QFileDialog:
    dialog = QFileDialog(parent, title, str(usual_folder()))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.filesSelected.connect(lambda names: chosen(list(map(Path, names))))
    return dialog
