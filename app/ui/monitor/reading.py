"""All that the chip says at one moment."""

import statistics
from typing import NamedTuple

from ..feed import Counts
from . import state, wording
from .chip import Caption
from .history import History
from .state import State

_TONES = {state.EXACT: "good", state.LIVE: "good", state.OUTDATED: "error", state.EMPTY: "muted"}
_SLOW = 1.0  # seconds for a frame, from which continuous mode shows how far the next has got
_ALIKE = 1.25  # two rates within this ratio are shown as one


class Reading(NamedTuple):
    state: State = State(state.EMPTY)
    waited: float = 0  # seconds since the work that is under way began, or last gave a picture
    computed: float | None = None  # frames a second
    shown: float | None = None
    frame: float | None = None  # seconds
    stream: Counts = Counts()  # of a script's frames

    @classmethod
    def of(
        cls, state: State, waited: float, history: History, now: float, continuous: bool, stream: Counts
    ) -> "Reading":
        seconds = [frame.work.seconds for frame in history.typical()]
        rates = history.computed_rate(now, continuous), history.shown_rate(now, continuous)
        return cls(state, waited, *rates, statistics.fmean(seconds) if seconds else None, stream)

    @property
    def idle(self) -> bool:
        return not self.state.busy and self.computed is None and self.shown is None

    def caption(self) -> Caption:
        word, doing, share = self.state
        quick = max(self.waited, self.frame or 0) < _SLOW
        if word in (state.EXACT, state.LIVE, state.LIVE_PREVIEW) and quick:
            doing, share = "", None
        elif word == state.EXACT and doing:
            doing = "next"
        words = [doing] if word in (state.COMPUTING, state.LOADING) else [word or "no data", doing]
        text = " · ".join(filter(None, words))
        if doing:  # where nothing says how far along it is, the time shows that it is alive
            text += f" {self.waited:.1f} s" if share is None else f" {share:.0%}"
        return Caption(text, _TONES.get(word, "warning"), " · ".join(self._figures()), share)

    def _figures(self) -> list[str]:
        computed, shown = self.computed, self.shown
        figures = [wording.rate(computed)] if computed else []
        figures += [wording.duration(self.frame)] if self.frame is not None else []
        if shown and not (computed and max(shown / computed, computed / shown) < _ALIKE):
            figures.append(f"{wording.rate(shown)} shown")
        if self.stream.received:
            figures.append("{:,} received, {:,} dropped".format(*self.stream))
        return figures
