"""The commands for the chain and its recipe. Those for one card are also its context menu."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu

from ...recipe import presets
from ..commands import Commands
from ..controls import plain
from .card import Card
from .gallery import PresetGallery

if TYPE_CHECKING:
    from ..window import MainWindow


def fill_recipe(menu: QMenu, commands: Commands, window: "MainWindow") -> None:
    chain, files, add = window.chain, window.recipe_files, partial(commands.add, menu)

    def list_presets() -> None:
        for stale in listed.actions()[:-2]:
            listed.removeAction(stale)
            stale.deleteLater()
        for name, path in presets().items():
            action = listed.addAction(plain.menu_text(name), partial(files.load, path))
            listed.insertAction(line, action)

    def on_card(text: str, keys: str, act: Callable[[Card], None]) -> None:
        def run() -> None:
            if chain.current:
                act(chain.current)

        of_card.addAction(add(text, keys, run, enabled=lambda: chain.current is not None))

    def has_stages() -> bool:
        return bool(window.document.recipe.steps)

    of_card = QMenu(chain)
    chain.menu_wanted.connect(of_card.popup)
    add("&Add Stage…", "A", chain.pick_stage)
    add("Add Stage from &File…", "Shift+A", files.choose_stage)
    menu.addSeparator()
    add("Select &Next Stage", "]", partial(chain.select_next, 1), enabled=has_stages)
    add("Select Pre&vious Stage", "[", partial(chain.select_next, -1), enabled=has_stages)
    on_card("Show Stage's Outpu&t", "Shift+V", Card.toggle_inspection)
    on_card("&Bypass Stage", "B", Card.toggle_bypass)
    on_card("&Collapse or Expand Stage", "E", Card.toggle_collapse)
    on_card("Dupl&icate Stage", "Ctrl+J", Card.duplicate)
    on_card("Move Stage &Up", "Ctrl+Up", lambda card: card.move_to(card.index - 1))
    on_card("Move Stage &Down", "Ctrl+Down", lambda card: card.move_to(card.index + 1))
    on_card("&Remove Stage", "Del", Card.remove)
    commands.toggle(
        menu,
        "Collapse All Sta&ges",
        "Shift+E",
        lambda: chain.all_collapsed,
        chain.collapse_all,
        enabled=has_stages,
    )
    add("Remove A&ll Stages", "Ctrl+Shift+Del", partial(window.document.edit_steps, ()), enabled=has_stages)
    menu.addSeparator()
    listed = menu.addMenu("&Presets")
    line = listed.addSeparator()
    commands.add(listed, "Save as Preset…", "Ctrl+Shift+S", files.ask_preset_name)
    listed.aboutToShow.connect(list_presets)
    gallery = PresetGallery(window.document, window.renderer.processor, chain)
    gallery.chosen.connect(files.load)
    gallery.appended.connect(files.append)
    gallery.save_wanted.connect(files.ask_preset_name)
    chain.presets_button.clicked.connect(lambda: gallery.pop_up(chain.presets_button))
    add("L&oad Recipe…", "Ctrl+L", files.choose_recipe)
    add("&Save Recipe…", "Ctrl+S", files.choose_destination)
    add(
        "Restore Last S&ession's Recipe",
        "Ctrl+Shift+R",
        window.session.restore_recipe,
        enabled=window.session.can_restore,
    )
