"""Remembers the window's layout, and keeps the recipe and its inputs safe from a crash."""

from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QByteArray, QObject

from floatscope.gl import FloatscopeError

from ..recipe import Recipe, dumps, loads
from .canvas.banner import Remedy
from .controls import theme
from .controls.throttle import Throttle
from .files import kept_recipes, state

if TYPE_CHECKING:
    from .window import MainWindow

_SWITCHES = ("Performance", "Colour Bar and Scale Bar", "Pixel Values", "Side Panels")
_SAVE_MS = 500


class Session(QObject):
    """It reads and writes nothing until `resume`, so that screenshots and benchmarks leave no trace."""

    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self._layout_file, self._slot = state.location("layout"), kept_recipes.RecipeSlot()
        self._writer: ThreadPoolExecutor | None = None
        self._offered: kept_recipes.RecipeSlot | None = None
        self._earlier: list[kept_recipes.Record] = []  # other windows', in the order of restoring
        self._restored: Recipe | None = None
        self._position = 0
        self._kept: tuple[str, dict[str, Any]] | None = None
        self._saving = Throttle(self._keep_recipe, _SAVE_MS, self)

    def resume(self) -> None:
        """Call it before the window is shown."""
        window = self._window
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="floatscope-session")
        layout = _table(state.read(self._layout_file))
        if layout.get("theme") in theme.SCHEMES:
            window.set_theme(layout["theme"])
        for name, restore in (("geometry", window.restoreGeometry), ("docks", window.restoreState)):
            restore(QByteArray.fromBase64(str(layout.get(name, "")).encode(errors="replace")))
        window.measure.fit()
        window.workbench.hide()  # what it was editing is not restored
        window.commands.refresh()
        for name in _SWITCHES:
            if layout.get(name) is (not window.commands[name].isChecked()):
                window.commands[name].trigger()
        window.monitor.restore(layout.get("chip"))
        kept_recipes.prune()
        records = kept_recipes.records()
        if crashed := kept_recipes.claim_crashed():
            self._offered, records = crashed[0], [crashed[1], *records]
            offer = "A window that did not close has left its recipe behind."
            window.banner.offer(offer, Remedy("Restore it", self.restore_recipe))
        self._earlier = [
            one for at, one in enumerate(records) if one.text not in (r.text for r in records[:at])
        ]
        window.document.recipe_changed.connect(self._note_change)
        window.document.inputs_changed.connect(self._saving.defer)
        window.commands.refresh()

    def can_restore(self) -> bool:
        return bool(self._earlier)

    def restore_recipe(self) -> None:
        """Asked again with no edit in between, it goes on to the window before."""
        document = self._window.document
        self._position = (self._position + 1) % len(self._earlier) if document.recipe == self._restored else 0
        try:
            record = self._earlier[self._position]
            document.adopt(loads(record.text))
            self._window.opening.inputs.restore(record.inputs)
        except FloatscopeError as error:
            self._window.banner.tell(f"The last recipe cannot be restored. {error}")
        self._restored = document.recipe

    def end(self) -> None:
        if self._writer is None:
            return
        window = self._window
        self._saving.flush()
        window.commands.refresh()
        layout = {
            "geometry": bytes(window.saveGeometry().toBase64().data()).decode(),
            "docks": bytes(window.saveState().toBase64().data()).decode(),
            "theme": theme.chosen(),
            "chip": window.monitor.chip.place,
            **{name: window.commands[name].isChecked() for name in _SWITCHES},
        }
        writer, self._writer = self._writer, None
        writer.shutdown()
        state.write(self._layout_file, layout)
        if self._kept:
            self._slot.write(*self._kept)
        for slot in filter(None, (self._slot, self._offered)):  # a crash's recipe is offered only once
            slot.close()

    def _note_change(self) -> None:
        """The offer outlasts opening a file, which the recipe may be for, but not the user's next edit."""
        if self._window.document.edited:
            self._window.banner.end_offer()
        self._saving.defer()

    def _keep_recipe(self) -> None:
        """Only the user's own work: merely starting the program leaves no recipe."""
        document = self._window.document
        if self._writer and document.edited and document.recipe != Recipe():
            self._kept = dumps(document.recipe.taking(document.inputs)), self._window.opening.inputs.kept()
            self._slot.claim()
            try:
                self._writer.submit(self._slot.write, *self._kept)
            except RuntimeError:  # Python is exiting, and `end` writes it
                return


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
