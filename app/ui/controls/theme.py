"""Colours, icons and the style sheet. The greys are neutral, so that they do not tint the picture."""

import functools
import string

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from floatscope import resources

SCHEMES = ("system", "dark", "light")
_DARK = {
    "canvas": "#121315",
    "well": "#17181b",
    "window": "#1e2023",
    "card": "#282a2f",
    "raised": "#34373d",
    "line": "#41454c",
    "text": "#e3e5e8",
    "muted": "#9ba1ab",
    "faint": "#676c75",
    "accent": "#4da3ff",
    "selected": "#27496d",
    "good": "#5fd08a",
    "warning": "#f0b84e",
    "error": "#ff8a80",
    "handle": "#c9cdd4",
}
_LIGHT = {
    "canvas": "#d4d6da",
    "well": "#ffffff",
    "window": "#eff0f2",
    "card": "#fbfbfc",
    "raised": "#dcdee3",
    "line": "#c2c6cd",
    "text": "#1c1e22",
    "muted": "#565c66",
    "faint": "#9a9fa8",
    "accent": "#1268cc",
    "selected": "#c6dcf7",
    "good": "#13793c",
    "warning": "#8f5c00",
    "error": "#c0271b",
    "handle": "#6d737d",
}
_colours, _chosen = _DARK, "system"
_ROLES = {
    QPalette.ColorRole.Window: "window",
    QPalette.ColorRole.WindowText: "text",
    QPalette.ColorRole.Base: "well",
    QPalette.ColorRole.AlternateBase: "card",
    QPalette.ColorRole.Text: "text",
    QPalette.ColorRole.PlaceholderText: "faint",
    QPalette.ColorRole.Button: "raised",
    QPalette.ColorRole.ButtonText: "text",
    QPalette.ColorRole.Highlight: "selected",
    QPalette.ColorRole.HighlightedText: "text",
    QPalette.ColorRole.ToolTipBase: "raised",
    QPalette.ColorRole.ToolTipText: "text",
    QPalette.ColorRole.Link: "accent",
}


def colour(name: str, alpha: int = 255) -> QColor:
    found = QColor(_colours[name])
    found.setAlpha(alpha)
    return found


def legible(tint: QColor) -> QColor:
    """As a thin line on the theme's background."""
    return tint.darker(150) if _colours is _LIGHT else tint.lighter(135)


def chosen() -> str:
    """One of SCHEMES."""
    return _chosen


def icon(name: str) -> QIcon:
    return QIcon(str(resources.ROOT / "icons" / f"{name}.svg"))


def logo() -> QIcon:
    return QIcon(str(resources.ROOT / "icon.svg"))


def apply(target: QApplication | QWidget, scheme: str | None = None) -> None:
    """Give it a window where the application belongs to another program, whose look must stay."""
    global _colours, _chosen
    _chosen, hints = scheme or _chosen, QApplication.styleHints()
    wanted = {"dark": Qt.ColorScheme.Dark, "light": Qt.ColorScheme.Light}.get(_chosen)
    if isinstance(target, QApplication):
        if not target.styleSheet():
            target.setStyle("Fusion")
        if hasattr(hints, "setColorScheme"):  # Qt 6.8: for the title bar too
            hints.setColorScheme(wanted or Qt.ColorScheme.Unknown)
    _colours = _LIGHT if (wanted or hints.colorScheme()) == Qt.ColorScheme.Light else _DARK
    palette = QPalette(colour("raised"), colour("window"))
    for role, name in _ROLES.items():
        palette.setColor(role, colour(name))
        if name == "text":
            palette.setColor(QPalette.ColorGroup.Disabled, role, colour("faint"))
    target.setPalette(palette)
    target.setStyleSheet(_style_sheet())


def is_applied(app: QApplication) -> bool:
    return app.styleSheet() == _style_sheet()


def restyle(widget: QWidget, name: str, value: str | bool) -> None:
    """Sets a property on which the style sheet selects."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)
        widget.update()


def _style_sheet() -> str:
    return _template().substitute(_colours, icons=(resources.ROOT / "icons").as_posix())


@functools.cache
def _template() -> string.Template:
    return string.Template((resources.ROOT / "theme.qss").read_text(encoding="utf-8"))
