"""The main program of a window's own process."""

import os
import sys
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any

from floatscope.gl import Settings

from ...run.frame_log import FrameLog
from .. import launch
from .channel import Channel, EndedError
from .local import LocalLink
from .parcels import Borrower, PackedRecipe, Parcel


class _Server:
    """The channel's thread calls its methods, but for `run`."""

    def __init__(self) -> None:
        incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        with open(os.devnull, "r+b") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 0)
            os.dup2(2 if sys.stderr else nowhere.fileno(), 1)  # what a library prints must not reach the pipe
        self._wanted, self._link = Future[tuple[Any, ...] | None](), Future[LocalLink]()
        served: dict[str, Any] = {
            "open": self._open,
            "post": self._post,
            "set": lambda *change: self._link.result().set(*change),
            "outcome": lambda: self._link.result().outcome(),
            "close": self._close,
        }
        self._channel = Channel(incoming, outgoing, served, self._close)
        self._borrower = Borrower(partial(self._channel.call, "read"))
        self._ended = Future[None]()

    def run(self) -> None:
        self._channel.start()
        if not (wanted := self._wanted.result()):
            return
        try:
            link = launch.opened(*wanted)
        except Exception as error:
            self._link.set_exception(error)
            self._ended.result()  # once the script has heard of it
            return
        del wanted, self._wanted
        link.window.closed.connect(partial(self._tell_closed, link))
        self._link.set_result(link)
        link.wait()

    def _open(
        self,
        dataset: Parcel,
        recipe: PackedRecipe,
        settings: Settings,
        inputs: dict[str, Parcel],
        log: FrameLog | None,
    ) -> None:
        unpack = self._borrower.unpack
        further = {name: unpack(one) for name, one in inputs.items()}
        self._wanted.set_result((unpack(dataset), recipe.unpacked(), settings, further, log))
        self._link.result()

    def _post(self, number: int, frame: Parcel, alive: list[str]) -> list[int]:
        self._link.result().post(number, self._borrower.unpack(frame))
        return self._borrower.returned(alive)

    def _close(self) -> None:
        if not self._link.done():
            self._wanted.set_result(None)
        elif self._link.exception():
            self._ended.set_result(None)
        else:
            self._link.result().close()

    def _tell_closed(self, link: LocalLink) -> None:
        with suppress(EndedError):
            self._channel.call("closed", link.outcome())


def main() -> None:
    _Server().run()
