"""The inputs by name, and those that the recipe still lacks. Out of sight while there are none."""

import re
from functools import partial

from PySide6.QtWidgets import QFrame, QWidget

from floatscope.gl import FloatscopeError

from ...data.alignment import Aligned
from ...data.dataset import Content
from ..controls import plain, theme
from ..controls.basic import Choice, Field, icon_button
from ..controls.drops import DropTarget, each
from ..controls.layout import Form, column, padded, row
from ..document import Document
from ..files.opening import Opening

_ALIGNMENTS = (("what they have", ""), ("coordinates", "coordinates"), ("pixels", "pixels"))


class InputRow(QWidget):
    """A file that is dropped on it becomes this input."""

    def __init__(self, document: Document, opening: Opening, name: str) -> None:
        super().__init__()
        self._document, self._opening, self._name = document, opening, name
        files = opening.inputs
        self.name = Field("name of the input")
        self.name.setFixedWidth(76)
        self.name.setToolTip(plain.tooltip("The name by which stages and formulas take it."))
        self.name.show_value(name)
        self.name.edited.connect(self._rename)
        self.file = plain.ElidedLabel()
        self.compare_button = icon_button(
            "split", "Compare with this input", lambda on: document.compare_with(name if on else ""), True
        )
        self.choose_button = icon_button("open", "Choose its file", partial(files.choose, name))
        self.remove_button = icon_button("close", "Remove", partial(files.remove, name))
        self.selection = Choice("dataset of the input")
        self.selection.edited.connect(self._select)
        self.pairing, self.error = plain.Paragraph("small"), plain.Paragraph("error")
        buttons = row(self.compare_button, self.choose_button, self.remove_button, spacing=0)
        heading = row(self.name, self.file, buttons, grow=self.file)
        self.setLayout(column(heading, self.selection, self.pairing, self.error, spacing=2))
        DropTarget(self, each(partial(files.add_path, name=name)))

    def refresh(self) -> None:
        document = self._document
        content = document.inputs.get(self._name)
        for widget in (self.compare_button, self.remove_button):
            widget.setVisible(content is not None)
        self.name.setEnabled(content is not None)
        self.compare_button.setChecked(self._name == document.reference)
        self.file.setText(content.name if content else "missing")
        self.file.setToolTip(plain.tooltip(str(content.path or "") if content else "Drop its file here."))
        theme.restyle(self.file, "role", "" if content else "error")
        self.selection.setVisible(bool(content and content.path and len(content.choices) > 1))
        if content:
            self.selection.offer((one, one) for one in content.choices)
            self.selection.show_value(content.selection)
        self._show_pairing(content)

    def _show_pairing(self, content: Content | None) -> None:
        document, told, refusal = self._document, "", ""
        try:
            if content and document.dataset:
                told = _described(document.pairing(self._name), document.dataset.viewed(document.recipe.mesh))
        except FloatscopeError as error:
            on_card = self._name in document.needed_inputs
            refusal = (
                "It cannot be paired: see the stage that takes it."
                if on_card
                else in_window_terms(str(error))
            )
        self.pairing.say(told)
        self.error.say(refusal)

    def _rename(self, name: str) -> None:
        if self._name not in self._document.inputs:  # a field commits as its row is taken down
            return
        try:
            self._opening.inputs.rename(self._name, name)
        except FloatscopeError as error:
            self.name.show_value(self._name)
            self.error.say(str(error))

    def _select(self, selection: str) -> None:
        self.refresh()  # the list shows what is open, which may turn out to stay
        self._opening.inputs.add_variable(self._opening.shelf.inputs[self._name], selection, self._name)


def in_window_terms(message: str) -> str:
    """With the window's remedy in place of the command line's."""
    message = message.replace("give --align pixels", "choose Pair by pixels in the list of inputs")
    return re.sub(r"give -i (\S+)=FILE", r"add it as the input '\1'", message)


def _described(paired: Aligned, first: Content) -> str:
    own, other = first.header, paired.content.header
    if (own.width, own.height) != (other.width, other.height):
        return f"It keeps its own size, {other.width} × {other.height}."
    return " ".join((f"Paired by {'coordinates' if paired.by_coordinates else 'pixels'}.", *paired.notes))


class InputsPanel(QFrame):
    def __init__(self, document: Document, opening: Opening) -> None:
        super().__init__()
        self.setObjectName("card")
        self.hide()
        self._document, self._opening = document, opening
        self._shown: object = None
        self.rows: dict[str, InputRow] = {}
        self.add_button = icon_button("add", "Add inputs", opening.inputs.choose)
        self.align = Choice("pairing of the inputs", _ALIGNMENTS)
        self.align.setToolTip(plain.tooltip("Unless you choose, by coordinates where both files have them."))
        self.align.edited.connect(document.edit_alignment)
        self._asked: object = None
        self._rows, form = column(), Form(76)
        form.add("Pair by", self.align)
        heading = row(plain.Label("Inputs", "title"), None, self.add_button)
        padded(self, column(heading, self._rows, form, spacing=4), 8, 6)
        DropTarget(self, each(opening.inputs.add_path))
        for signal in (document.changed, document.released):
            signal.connect(self._refresh)

    def _refresh(self) -> None:
        document = self._document
        asked = (document.edition, document.inputs, document.reference, document.recipe)
        if document.dragging or asked == self._asked:
            return
        self._asked = asked
        names = [*document.inputs, *document.missing_inputs]
        state = (document.edition, document.inputs, document.reference, document.needed_inputs)
        if (shown := (state, document.recipe.align, document.recipe.mesh)) == self._shown:
            return
        self._shown, old = shown, self.rows
        self.rows = {name: old.get(name) or InputRow(document, self._opening, name) for name in names}
        for one in (one for name, one in old.items() if name not in names):
            self._rows.removeWidget(one)
            one.hide()
            one.deleteLater()
        for index, one in enumerate(self.rows.values()):
            self._rows.insertWidget(index, one)
            one.refresh()
        self.align.show_value(document.recipe.align)
        self.setVisible(bool(names))
