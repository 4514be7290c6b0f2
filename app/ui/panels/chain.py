"""The recipe's steps, a card each."""

from collections.abc import Iterable, Mapping
from functools import partial

from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from floatscope.gl import Descriptor, Readings, Stage, Step, StepError

from ...recipe import rewiring, user_stages
from ...recipe.search import guesses, search
from ..bridge.renderer import RangeInput
from ..controls import plain, theme
from ..controls.layout import column, padded, row, scrolling
from ..controls.scale import Figures
from ..document import Document
from .branches import Branches, links_of
from .card import Card
from .mesh import MeshCard
from .picker import Entry, Picker

_MOST_OPEN = 6  # a longer recipe arrives collapsed


class ChainPanel(QWidget):
    selected = Signal()
    table_wanted = Signal()
    edit_wanted = Signal(int)
    card_made = Signal(object)
    menu_wanted = Signal(QPoint)  # for the current card, at this point of the screen

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._steps: tuple[Step, ...] = ()  # those that the cards show
        self._notices: tuple[tuple[int, str], ...] = ()
        self.cards: list[Card] = []
        self.current: Card | None = None  # the one on which the menu's commands act

        self.add_button = QPushButton(theme.icon("add"), " Add stage")
        self.presets_button = QPushButton("Presets")
        for button in (self.add_button, self.presets_button):
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.add_button.clicked.connect(self.pick_stage)
        self.picker = Picker(
            self, "Search by name, group or purpose, such as denoise or flat field", (130, 90)
        )

        self._empty = plain.Paragraph("muted")
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._empty.setContentsMargins(12, 28, 12, 0)
        self._column = column(self._empty, None, spacing=4)
        self._heights: str | None = None  # a step that gives a surface its heights is in use
        self.mesh = MeshCard(document)
        self.notice = plain.Paragraph("notice")  # about what the chain starts from
        self.branches, self._above = Branches(), column(self.mesh)
        cards = row(self.branches, self._column, spacing=2, grow=self._column)
        self._list = padded(QWidget(), column(self._above, self.notice, cards, grow=cards), 8, 2)
        self._mark = QFrame(self._list)
        self._mark.setObjectName("drop-mark")
        self._mark.hide()
        self._scroll = scrolling(self._list)
        buttons = padded(QWidget(), row(self.add_button, self.presets_button, grow=self.add_button), 8, 0)
        self.setLayout(column(buttons, self._scroll))
        document.recipe_changed.connect(self._follow_recipe)
        for signal in (document.inputs_changed, document.inspected_changed):
            signal.connect(self._refresh)
        self._refresh()

    def put_above(self, widget: QWidget) -> None:
        """It scrolls with the cards."""
        self._above.addWidget(widget)

    def pick_stage(self) -> None:
        stages, failures = user_stages.listed()

        def find(text: str) -> list[Entry]:
            return [
                Entry.of_stage(hit, self.add_step) for hit in search(text, stages) or guesses(text, stages)
            ]

        self.picker.pop_up(self.add_button if self.add_button.isVisible() else self.window(), find, failures)

    def add_stage(self, stage: Stage) -> None:
        self.add_step(Step(stage))

    def add_step(self, step: Step) -> None:
        self._document.edit_steps((*self._document.recipe.steps, step))
        self._select(self.cards[-1])
        self._reveal(self.cards[-1])

    def select_next(self, by: int) -> None:
        if self.cards:
            self._select(self.cards[(self.current.index + by) % len(self.cards) if self.current else 0])
            assert self.current
            self.current.switch.setFocus()
            self._reveal(self.current)

    @property
    def all_collapsed(self) -> bool:
        return bool(self.cards) and all(card.collapsed for card in self.cards)

    def collapse_all(self, collapsed: bool) -> None:
        for card in self.cards:
            card.collapse(collapsed)

    def show_figures(self, index: int, figures: Figures) -> None:
        self.cards[index].show_figures(figures)

    def show_range_input(self, index: int, name: str, found: RangeInput | None) -> None:
        self.cards[index].show_range_input(name, found)

    def show_inputs(self, given: Mapping[int, Descriptor]) -> None:
        """By the step's position."""
        for card in self.cards:
            card.show_input(given.get(card.index))

    def show_readings(self, readings: Readings) -> None:
        for card in self.cards:
            if card.stage.finds:
                card.show_readings(readings)

    def show_readouts(self, texts: dict[int, str]) -> None:
        for card in self.cards:
            card.readout.say(texts.get(card.index, ""))

    def show_times(self, times: Mapping[tuple[int, ...], float]) -> None:
        """Seconds, by the positions of the steps that share them."""
        total = sum(times.values()) or 1
        for card in self.cards:
            steps = next((steps for steps in times if card.index in steps), ())
            card.show_time(steps, times.get(steps, 0), times.get(steps, 0) / total)

    def show_notices(self, notices: Iterable[tuple[int, str]]) -> None:
        if (notices := tuple(notices)) != self._notices:
            self._notices = notices
            self._write_notices()

    def show_source_notices(self, notices: Iterable[str]) -> None:
        if (text := "\n".join(notices)) != self.notice.text():
            self.notice.say(text)

    def show_failure(self, error: StepError | None) -> None:
        for card in self.cards:
            failed = error is not None and error.index == card.index
            if failed and not card.error.text():
                self._reveal(card)
            card.show_failure(str(error) if failed else "")

    def _write_notices(self) -> None:
        everything = [*self._notices, *self._document.recipe.idle_inputs(self._document.inputs)]
        for card in self.cards:
            card.show_notices(text for index, text in everything if index == card.index)

    def _follow_recipe(self) -> None:
        steps, surface = self._document.recipe.steps, self._document.recipe.surface
        before, self._heights = self._heights, surface.heights if surface else None
        alike = len(steps) == len(self._steps) and all(map(_wired_alike, steps, self._steps))
        if not alike or self._heights != before:
            self._refresh()
            return
        self._steps = steps
        for card in self.cards:
            card.refresh_values()

    def _refresh(self) -> None:
        steps = self._document.recipe.steps
        rearranged = [step.stage for step in steps] != [card.stage for card in self.cards]
        if rearranged:
            self._rearrange(steps)
        self._steps = steps
        wiring = rewiring.wiring_of(steps, self._document.inputs)
        needed = self._document.recipe.needed_steps(wiring) if wiring else range(len(steps))
        for index, (card, step) in enumerate(zip(self.cards, steps, strict=True)):
            read = wiring.inputs[index] if wiring and not step.bypass else step.stage.ports
            card.refresh(index, read, unused=index not in needed and not step.bypass)
        self.branches.show_links(links_of(steps, wiring) if wiring else [], self.cards)
        self._notices = () if rearranged else self._notices
        self._write_notices()
        self._empty.say(
            ""
            if steps
            else "No stages: this is the data as it is.\n\nAdd a stage, choose a preset, or drop a "
            "recipe, an export or a .glsl file here. Any other file becomes an input."
        )

    def _rearrange(self, steps: tuple[Step, ...]) -> None:
        """Keeps the cards of the steps that stay, and with them the focus."""
        spare = list(self.cards)
        kept: dict[int, Card] = {}
        for exactly in (True, False):
            for index, step in enumerate(steps):
                fitting = (
                    card
                    for card in spare
                    if card.stage == step.stage and (self._steps[card.index] == step or not exactly)
                )
                if index not in kept and (card := next(fitting, None)):
                    spare.remove(card)
                    kept[index] = card
        self.cards = [kept.get(index) or self._new_card(index) for index in range(len(steps))]
        for index, card in enumerate(self.cards):
            card.index = index
            self._column.insertWidget(index, card)
        if len(steps) > _MOST_OPEN and len(steps) - len(kept) > 1:
            self.collapse_all(True)
        for card in spare:
            card.index = -1
            self._column.removeWidget(card)
            card.hide()
            card.deleteLater()
        if self.current in spare:
            self.current = None
        self._chain_focus()

    def _new_card(self, index: int) -> Card:
        card = Card(self._document, index)
        card.pressed.connect(partial(self._select, card))
        card.edit_wanted.connect(lambda: self.edit_wanted.emit(card.index))
        card.table_wanted.connect(self.table_wanted)
        card.moved.connect(self.branches.update)
        card.menu_wanted.connect(self.menu_wanted)
        card.dragged.connect(self._mark_gap)
        card.dropped.connect(partial(self._drop, card))
        self.card_made.emit(card)
        return card

    def _chain_focus(self) -> None:
        """Tab goes down the panel, whatever the order in which the cards were made."""
        last: QWidget = self.presets_button
        for card in self.cards:
            for widget in card.findChildren(QWidget):
                if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and widget.window() is self.window():
                    self.setTabOrder(last, widget)
                    last = widget

    def _select(self, card: Card) -> None:
        if card is not self.current:
            self.current = card
            for one in self.cards:
                theme.restyle(one, "current", one is card)
            self.selected.emit()

    def _reveal(self, card: Card) -> None:
        QTimer.singleShot(30, card, lambda: self._scroll.ensureWidgetVisible(card, 0, 4))  # once laid out

    def _gap_at(self, point: QPoint) -> int:
        return sum(card.geometry().center().y() < point.y() for card in self.cards)

    def _mark_gap(self, point: QPoint) -> None:
        gap = self._gap_at(point)
        first = self.cards[0].geometry()
        y = self.cards[gap - 1].geometry().bottom() + 2 if gap else 0
        self._mark.setGeometry(first.left(), y, first.width(), 2)
        self._mark.show()
        self._scroll.ensureVisible(0, point.y(), 0, 20)

    def _drop(self, card: Card, point: QPoint) -> None:
        self._mark.hide()
        gap = self._gap_at(point)
        card.move_to(gap - (gap > card.index))


def _wired_alike(a: Step, b: Step) -> bool:
    """Whether they differ at most in values, and not in a formula, which can bring in a port."""
    formulas = (name for name, one in a.stage.parameters.items() if one.kind == "formula")
    return a is b or (
        (a.stage, a.name, a.links, a.bypass) == (b.stage, b.name, b.links, b.bypass)
        and (a.axis, a.channels) == (b.axis, b.channels)
        and all(a.value(name) == b.value(name) for name in formulas)
    )
