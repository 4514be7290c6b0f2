"""Colours, icons and the style sheet. The greys are neutral, so that they do not tint the picture."""

import functools
import string

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from floatscope import resources

_COLOURS = {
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
}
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
    found = QColor(_COLOURS[name])
    found.setAlpha(alpha)
    return found


def icon(name: str) -> QIcon:
    return QIcon(str(resources.ROOT / "icons" / f"{name}.svg"))


def logo() -> QIcon:
    return QIcon(str(resources.ROOT / "icon.svg"))


def apply(target: QApplication | QWidget) -> None:
    """Give it a window where the application belongs to another program, whose look must stay."""
    if isinstance(target, QApplication):
        target.setStyle("Fusion")
        if hasattr(target.styleHints(), "setColorScheme"):  # Qt 6.8: darkens the title bar too
            target.styleHints().setColorScheme(Qt.ColorScheme.Dark)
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


@functools.cache
def _style_sheet() -> str:
    template = string.Template((resources.ROOT / "theme.qss").read_text(encoding="utf-8"))
    return template.substitute(_COLOURS, icons=(resources.ROOT / "icons").as_posix())
