"""The history of frame times, a bar for each frame. Importing pyqtgraph is slow."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QWidget

from floatscope.gl import COMPILE, READ, UPLOAD

from ...run.frame_times import OTHER, FrameTimes
from ..controls import theme
from ..controls.layout import column
from ..controls.plotting import still_plot
from .tints import Series, tint

BARS = 100
_LEAST_BARS = 25


class FramePlot(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.widget = still_plot()
        self.bars: dict[Series, pg.BarGraphItem] = {}
        self.widget.getPlotItem().layout.setContentsMargins(0, 2, 4, 4)
        self.widget.hideAxis("bottom")
        font = QFont(self.font())
        font.setPixelSize(10)
        axis = self.widget.getAxis("left")
        axis.setStyle(tickFont=font, tickLength=3, maxTickLevel=0)
        axis.enableAutoSIPrefix(False)
        axis.setWidth(48)
        axis.setGrid(60)
        self.setLayout(column(self.widget))
        self.setFixedHeight(110)

    def show_frames(self, frames: Sequence[FrameTimes]) -> None:
        """The newest is on the right. Each bar is stacked from the steps, and then the other phases."""
        heights = defaultdict[Series, np.ndarray](lambda: np.zeros(len(frames)))
        for index, frame in enumerate(frames):
            parts: dict[Series, float] = {steps[0]: seconds for steps, seconds in frame.steps.items()}
            parts |= {phase: frame.phases[phase] for phase in (READ, UPLOAD, COMPILE)}
            parts[OTHER] = max(0.0, frame.work.seconds - sum(parts.values()))
            for series, seconds in parts.items():
                if seconds:
                    heights[series][index] = seconds * 1e3
        for series in self.bars.keys() - heights.keys():
            self.widget.removeItem(self.bars.pop(series))
        places, tops = np.arange(-len(frames), 0) + 0.5, np.zeros(len(frames))
        width = 0.8 if len(frames) <= BARS // 2 else 1.0
        for series in sorted(heights, key=lambda one: (isinstance(one, str), one == OTHER, one)):
            options = {
                "x": places,
                "y0": tops,
                "height": heights[series],
                "width": width,
                "brush": tint(series),
            }
            if series in self.bars:
                self.bars[series].setOpts(**options)
            else:
                self.bars[series] = pg.BarGraphItem(**options, pen=pg.mkPen(None))
                self.widget.addItem(self.bars[series])
            tops = tops + heights[series]
        self._scale(max(_LEAST_BARS, len(frames)), tops.max(initial=0) or 10)

    def _scale(self, bars: int, longest: float) -> None:
        """Its top is a round number, so that it stands still while the times waver."""
        decade = 10 ** np.floor(np.log10(longest))
        top = decade * next(step for step in (1, 1.5, 2, 3, 4, 6, 8, 10) if step * decade >= longest * 0.999)
        unit, size = ("s", 1000) if top >= 1000 else ("ms", 1)
        axis = self.widget.getAxis("left")
        axis.setTicks([[(at, f"{at / size:g} {unit}") for at in (top / 2, top)]])
        axis.setPen(theme.colour("faint"))
        axis.setTextPen(theme.colour("muted"))
        self.widget.setBackground(theme.colour("well"))
        self.widget.setRange(xRange=(-bars, 0), yRange=(0, top * 1.1), padding=0)
