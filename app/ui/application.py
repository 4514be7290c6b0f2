"""The one QApplication."""

import os

from PySide6.QtWidgets import QApplication

from floatscope.gl import FloatscopeError

from .bridge import gl_context, resets
from .controls import theme
from .windowing import display_checked


def application() -> QApplication:
    """Makes it, or returns the one that exists. Raises FloatscopeError where no window can be opened."""
    # pyqtgraph and IPython would otherwise prefer another binding that happens to be installed.
    os.environ["PYQTGRAPH_QT_LIB"] = "PySide6"
    os.environ["QT_API"] = "pyside6"
    existing = QApplication.instance()
    if isinstance(existing, QApplication):
        return existing
    if existing is not None:
        raise FloatscopeError("This process already runs a Qt application that cannot have windows.")
    gl_context.prepare()
    with display_checked():
        app = QApplication(["floatscope"])
    resets.keep_notice_if_shared()
    app.setApplicationName("Floatscope")
    app.setWindowIcon(theme.logo())
    theme.apply(app)
    return app
