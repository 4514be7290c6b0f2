"""The colours that tell steps and phases apart, on the dark theme and the light one alike."""

from PySide6.QtGui import QColor

from floatscope.gl import COMPILE, READ, UPLOAD

from ...run.frame_times import OTHER

Series = int | str  # a step's position, or a phase

_STEPS = ("#4d9be8", "#e8963a", "#3fb57f", "#c57bd6", "#d6c13f", "#3fbfc9", "#8a85f0", "#97b84a")
_PHASES = {READ: "#a5764f", UPLOAD: "#d9a6a0", COMPILE: "#e2555a", OTHER: "#7b8089"}


def tint(series: Series) -> QColor:
    return QColor(_PHASES[series] if isinstance(series, str) else _STEPS[series % len(_STEPS)])
