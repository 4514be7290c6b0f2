"""The margin that draws what feeds each step, as a version history draws its branches."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from floatscope.gl import INPUT, SOURCE, Step, Wiring

from ..controls import theme
from .card import Card

START = -1  # the source's place, above the first step
_LANE, _DOT, _BEND = 6, 2.5, 7
_MOST_LANES = 5  # further ones overlap
_TONES = ("accent", "good", "handle")


class Link(NamedTuple):
    start: int
    end: int
    lane: int  # 0 runs straight from one step to the next


def links_of(steps: Sequence[Step], wiring: Wiring) -> list[Link]:
    """As they are written, so a bypassed step keeps its place. Links from one step share a lane."""
    places = {SOURCE: START} | {step.name: index for index, step in enumerate(steps) if step.name}
    pairs = {
        (places[label] if label else index - 1, index)
        for index, step in enumerate(wiring.steps)
        for port in (wiring.inputs[index] if not step.bypass else (INPUT,))
        if not (label := step.label(port)) or label in places
    }
    spans = {start: end for start, end in sorted(pairs) if end > start + 1}
    lanes: dict[int, int] = {}
    for start in sorted(spans, key=lambda start: spans[start] - start):  # the shortest lie nearest
        taken = {lane for other, lane in lanes.items() if other < spans[start] and start < spans[other]}
        lanes[start] = min(set(range(1, len(taken) + 2)) - taken)
    return [Link(start, end, lanes[start] if end > start + 1 else 0) for start, end in sorted(pairs)]


class Branches(QWidget):
    """It takes no room while each step only feeds the next."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("branches")
        self.hide()
        self.links: list[Link] = []
        self._cards: Sequence[Card] = ()

    def show_links(self, links: list[Link], cards: Sequence[Card]) -> None:
        self.links, self._cards = links, cards
        lanes = min(max((link.lane for link in links), default=0), _MOST_LANES)
        self.setFixedWidth(_LANE * lanes + 8)
        self.setVisible(bool(links) and (lanes > 0 or len(links) < len(cards)))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for link in self.links:
                tone = _TONES[(link.lane - 1) % len(_TONES)] if link.lane else "muted"
                idle = self._cards[link.end].unused
                pen = QPen(theme.colour("faint" if idle else tone), 1.4)
                pen.setStyle(Qt.PenStyle.DotLine if idle else Qt.PenStyle.SolidLine)
                painter.strokePath(self._path(link), pen)
            painter.setPen(QPen(theme.colour("muted"), 1.2))
            for index in range(START, len(self._cards)):
                hollow = index != START and self._cards[index].unused
                painter.setBrush(theme.colour("window" if hollow else "muted"))
                painter.drawEllipse(self._dot(index), _DOT, _DOT)

    def _dot(self, index: int) -> QPointF:
        y = _DOT + 1 if index == START else self._cards[index].heading_middle() - self.y()
        return QPointF(self.width() - 4, y)

    def _path(self, link: Link) -> QPainterPath:
        start, end = self._dot(link.start), self._dot(link.end)
        x, path = start.x() - _LANE * min(link.lane, _MOST_LANES), QPainterPath(start)
        path.quadTo(x, start.y(), x, start.y() + _BEND)
        path.lineTo(x, end.y() - _BEND)
        path.quadTo(x, end.y(), end.x(), end.y())
        return path
