"""What a script's handle asks of its window, wherever that runs."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol

from ...data.dataset import Content
from ...measure.marked import Marked


class Origin(NamedTuple):
    """Of a dataset that the window uses."""

    given: str  # the script's name for it, which for its frames is SOURCE. Empty for one that the user opened
    opener: Callable[[], Content] | None  # of the latter
    corrections: Mapping[str, Any]


class Outcome(NamedTuple):
    recipe: str
    origins: Mapping[str, Origin]  # of SOURCE and of each input
    regions: tuple[Marked, ...]


class Link(Protocol):
    """All but `wait` work from any thread, and also once the window is closed."""

    @property
    def is_open(self) -> bool: ...

    def post(self, number: int, frame: Content) -> None:
        """It never waits. Frames are numbered from 1."""

    def set(self, stage: str | int, values: Mapping[str, Any]) -> None: ...

    def outcome(self) -> Outcome: ...

    def wait(self) -> None: ...

    def close(self) -> None: ...
