"""What the picture on screen is worth. It is derived here from how things stand, and stored nowhere."""

from typing import TYPE_CHECKING, NamedTuple

from ..document import Subject

if TYPE_CHECKING:
    from ..window import MainWindow

EMPTY = ""  # there is no data
LOADING = "loading"  # a file is being opened, or read again
COMPUTING = "computing"  # the picture, if there is one, is of an earlier recipe, file or layer
PREVIEW = "preview"  # it is of the current recipe, but coarse or with a provisional range
EXACT = "exact"
# A script has sent newer values. The picture is an exact one, or a preview, of some that it sent just before.
LIVE, LIVE_PREVIEW = "live", "live preview"
OUTDATED = "outdated"  # the current recipe has failed, and no better picture will come


class State(NamedTuple):
    word: str
    doing: str = ""  # a word for the work that is under way, if there is any
    share: float | None = None  # of that work which is done, where that is known

    @property
    def busy(self) -> bool:
        return bool(self.doing)


def state_of(window: "MainWindow") -> State:
    document, live, frame = window.document, window.renderer.live, window.canvas.frame
    if job := next((job for job in window.jobs.running if job.loads and not job.cancelled), None):
        return State(LOADING, LOADING, job.share)
    if document.dataset is None:
        return State(EMPTY)
    asked = live.request  # none is made of a recipe that is refused at once
    if not (isinstance(asked, Subject) and document.matches(asked, asked.layer)) or live.failed is asked:
        return State(EXACT if _is_exact(window) else OUTDATED)
    if frame and not frame.lost and document.is_trailed_by(frame):
        return State(LIVE if frame.is_exact_for(live.view) else LIVE_PREVIEW, *live.activity())
    if frame is None or frame.lost or not window.presenter.shows_document():
        return State(COMPUTING, *live.activity())
    if not frame.is_exact_for(live.view):
        return State(PREVIEW, *live.activity())
    if not _is_exact(window):
        return State(PREVIEW, "comparing" if window.comparison.busy else COMPUTING)
    return State(EXACT, *live.activity()) if asked.continuous else State(EXACT)


def _is_exact(window: "MainWindow") -> bool:
    """A default that is still being taken from the data will change the recipe."""
    frame = window.canvas.frame
    return (
        frame is not None
        and not frame.lost
        and window.presenter.shows_document()
        and frame.is_exact_for(window.renderer.live.view)
        and not (window.presenter.awaits_defaults() or window.comparison.busy)
    )
