"""Menu actions whose state is read from the document, so that a menu and a panel cannot disagree."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar

from .controls import plain, theme

Keys = str | QKeySequence.StandardKey | tuple[str, ...]
Condition = Callable[[], bool]


def bare(text: str) -> str:
    """A menu's text, less its ampersand and ellipsis."""
    return re.sub("&(.)", r"\1", text).removesuffix("…")


def leaves(menu: QMenu | QMenuBar, *, filled: bool = False) -> Iterator[tuple[tuple[str, ...], QAction]]:
    """Each command, with the titles of the menus that lead to it. `filled` includes the options and files
    that a menu gets only when it opens."""
    # Before PySide 6.12, `QAction.menu` has the menu deleted along with the action's Python wrapper.
    submenus = {one.menuAction(): one for one in menu.findChildren(QMenu)}
    if filled and isinstance(menu, QMenu):
        menu.aboutToShow.emit()
    for action in menu.actions():
        if not (inner := submenus.get(action)):
            yield from [((), action)] * (not action.isSeparator())
        elif inner.isEnabled() or not filled:
            yield from (((bare(inner.title()), *titles), one) for titles, one in leaves(inner, filled=filled))


class Commands:
    """Actions by their bare text: `commands["Export"]`."""

    def __init__(self) -> None:
        self._actions: dict[str, QAction] = {}
        self._updates: list[Callable[[], object]] = []

    def __getitem__(self, name: str) -> QAction:
        return self._actions[name]

    def add(
        self,
        menu: QMenu,
        text: str,
        keys: Keys,
        run: Callable[[], object],
        *,
        icon: str = "",
        enabled: Condition | None = None,
        checked: Condition | None = None,
    ) -> QAction:
        action = menu.addAction(text)
        name = bare(text)
        self._actions[name] = action
        if isinstance(keys, QKeySequence.StandardKey):
            action.setShortcuts(keys)
        else:
            action.setShortcuts([QKeySequence(key) for key in ((keys,) if isinstance(keys, str) else keys)])
        action.setToolTip(f"{name}  {action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)}")
        action.triggered.connect(lambda: run())
        action.triggered.connect(self.refresh)
        if icon:
            action.setIcon(theme.icon(icon))
            action.setIconVisibleInMenu(False)
            action.setIconText(f" {name}")  # a style sheet cannot set the gap
        if enabled:
            self._updates.append(lambda: action.setEnabled(enabled()))
        if checked:
            action.setCheckable(True)
            self._updates.append(lambda: action.setChecked(checked()))
        return action

    def toggle(
        self,
        menu: QMenu,
        text: str,
        keys: Keys,
        state: Condition,
        change: Callable[[bool], object],
        **rest: Any,
    ) -> QAction:
        return self.add(menu, text, keys, lambda: change(not state()), checked=state, **rest)

    def choice(
        self,
        menu: QMenu,
        title: str,
        key: str,
        options: Callable[[], Iterable[tuple[str, Any]]],
        state: Callable[[], Any],
        change: Callable[[Any], object],
        enabled: Condition | None = None,
    ) -> None:
        """A submenu of options, each its text and its value. The key goes to the next one."""

        def advance() -> None:
            if values := [value for _, value in options()]:  # the key may come before the menu's refresh
                change(values[(values.index(state()) + 1) % len(values) if state() in values else 0])

        def fill() -> None:
            for stale in group.actions():
                submenu.removeAction(stale)
                group.removeAction(stale)
                stale.deleteLater()
            for text, value in options():
                action = group.addAction(plain.menu_text(text))
                action.setCheckable(True)
                action.setChecked(value == state())
                action.triggered.connect(lambda _=False, value=value: change(value))
                submenu.addAction(action)

        submenu = menu.addMenu(title)
        group = QActionGroup(submenu)
        self.add(submenu, f"Next {bare(title)}", key, advance, enabled=enabled)
        submenu.addSeparator()
        submenu.aboutToShow.connect(fill)
        if enabled:
            self._updates.append(lambda: submenu.setEnabled(enabled()))

    def refresh(self) -> None:
        for update in self._updates:
            update()
