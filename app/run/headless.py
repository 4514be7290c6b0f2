"""The engine that serves the command line and the API. It starts on first use and needs no display."""

import atexit
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from functools import partial

from floatscope.gl import Engine, EngineThread, FloatscopeError, Settings, Work, context, gpus

from .processor import Processor, check_program

_PATIENCE = 1.0  # seconds in which an engine must be done with work that was dropped

_turn = threading.RLock()
_threads: dict[int | None, EngineThread] = {}  # by EGL's device; None is the fastest
_owner: int | None = None  # the process that started them


@contextmanager
def processor(
    settings: Settings, *, keeps_cache: bool = False, gpu: int | None = None
) -> Iterator[Processor]:
    """Callers take turns, since each has settings of its own. Nothing stays cached, unless asked for.

    `gpu` is CUDA's number for the one that is preferred.
    """
    global _owner
    if _owner not in (None, os.getpid()):
        raise FloatscopeError(
            "OpenGL cannot be used in a process that was forked after Floatscope had used it. "
            "Start workers with multiprocessing.get_context('spawn')."
        )
    with _unwinding_on_sigterm(), _turn:
        check_program()
        device = None if gpu is None else gpus.egl_device_of(gpu)
        if device not in _threads:
            connect = context.headless if device is None else partial(context.headless, device)
            _threads[device], _owner = EngineThread(connect, Settings()), os.getpid()
            atexit.unregister(_close)
            atexit.register(_close)
        thread = _threads[device]
        patience: float | None = _PATIENCE

        def configure(engine: Engine) -> context.DeviceInfo:
            engine.configure(settings)
            return engine.info

        def finish(engine: Engine) -> Work[None]:
            yield from ()
            if not keeps_cache:
                engine.cache.retain()
                engine.cache.drop_numbers()

        try:
            if thread.settings != settings:
                thread.info = thread.call(configure)
            yield Processor(thread)
            patience = None
        finally:
            thread.refusal = ""  # the next caller gets its own tries
            tidy = patience is None and thread.is_clear()  # asking it to finish would take a turn of the GPU
            if not (tidy or wait([thread.submit(finish)], patience).done):
                # It is held up in the driver, most likely by the compiler. The next caller gets a new one.
                _threads.pop(device, None)
                thread.close(patience=0)


class _Terminated(BaseException):
    pass


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """Where SIGTERM would end the process at once, it does so after unfinished files have been removed."""

    def unwind(*_: object) -> None:
        raise _Terminated

    on_main_thread = threading.current_thread() is threading.main_thread()
    if not on_main_thread or signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, unwind)
    try:
        yield
    except _Terminated:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)
        raise  # the first process of a container is not ended by that
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _close() -> None:
    if _owner == os.getpid():
        for thread in _threads.values():
            thread.close()
