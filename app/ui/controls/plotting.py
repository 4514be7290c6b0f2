"""What the histogram and the profile share. Importing pyqtgraph is slow."""

import pyqtgraph as pg
from PySide6.QtCore import Qt


def still_plot() -> pg.PlotWidget:
    """It takes no focus or drops, and neither pans nor zooms."""
    plot = pg.PlotWidget(enableMenu=False)
    plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    plot.setAcceptDrops(False)
    plot.setMouseEnabled(False, False)
    plot.hideButtons()
    # Without a parent these are left to Python's collector, which also runs on threads where Qt cannot.
    item = plot.getPlotItem()
    item.ctrlMenu.setParent(plot, Qt.WindowType.Popup)
    item.stateGroup.setParent(plot)
    return plot
