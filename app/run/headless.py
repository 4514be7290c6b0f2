"""The engine that serves the command line and the API. It starts on first use and needs no display."""

import atexit
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from floatscope.gl import Engine, EngineThread, FloatscopeError, Settings, context

from .processor import Processor

_turn = threading.RLock()
_thread: EngineThread | None = None
_owner: int | None = None  # the process that started it


@contextmanager
def processor(settings: Settings, *, keeps_cache: bool = False) -> Iterator[Processor]:
    """Callers take turns, since each has settings of its own. Nothing stays cached, unless asked for."""
    global _thread, _owner
    if _owner not in (None, os.getpid()):
        raise FloatscopeError(
            "OpenGL cannot be used in a process that was forked after Floatscope had used it. "
            "Start workers with multiprocessing.get_context('spawn')."
        )
    with _turn:
        if _thread is None:
            _thread, _owner = EngineThread(context.headless, Settings()), os.getpid()
            atexit.register(_close)

        def configure(engine: Engine) -> context.DeviceInfo:
            engine.configure(settings)
            return engine.info

        _thread.info = _thread.call(configure)
        try:
            yield Processor(_thread)
        finally:
            if not keeps_cache:
                _thread.call(lambda engine: engine.cache.retain())


def _close() -> None:
    if _thread and _owner == os.getpid():
        _thread.close()
