"""Turns whatever a format library raises into one message."""

import logging
import os
import re
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from floatscope.gl import FloatscopeError

_STDERR = threading.Lock()
_silencers: set[object] = set()  # one for each block that is open
_restore_stderr = ExitStack()


class UnknownFormatError(FloatscopeError):
    """No format recognises the file. It may be headerless binary."""


def truncated(needed: int, found: int) -> FloatscopeError:
    return FloatscopeError(f"it is truncated: it needs at least {needed:,} bytes, and it has {found:,}")


def pickled() -> FloatscopeError:
    return FloatscopeError("it holds pickled Python objects, which are never loaded")


def not_installed(what: str, *libraries: str) -> FloatscopeError:
    return FloatscopeError(f"{what} needs {' and '.join(libraries)}: run `pip install {' '.join(libraries)}`")


@contextmanager
def explaining(verb: str, path: Path) -> Iterator[None]:
    """Raises any failure as "Cannot VERB PATH: cause." Format modules therefore give only the cause."""
    try:
        yield
    except Exception as error:  # on a damaged file, libraries raise every type there is
        kind = type(error) if isinstance(error, FloatscopeError) else FloatscopeError
        cause = " ".join(_cause(error, verb).split())
        stop = "" if cause.endswith((".", "?")) else "."
        raise kind(f"Cannot {verb} {path}: {cause}{stop}") from error


def _cause(error: BaseException, verb: str) -> str:
    if isinstance(error, FloatscopeError):
        return str(error)
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    if isinstance(error, OSError) and error.strerror and (error.errno or 0) > 0:
        return error.strerror[0].lower() + error.strerror[1:]
    if isinstance(error, OSError) and re.fullmatch(r"\d+ requested and \d+ written", str(error)):  # NumPy's
        return "the disk is full, or the file is too large for it"
    while error.__cause__:
        error = error.__cause__
    if isinstance(error, ImportError):
        return f"a library that it needs is missing or broken ({error})"
    detail = str(error)[:300] or type(error).__name__
    return f"it is damaged, truncated or of an unsupported kind ({detail})" if verb == "read" else detail


@contextmanager
def logged_by(library: str) -> Iterator[list[str]]:
    """The warnings that a library logs from this thread, which then stay off the terminal."""
    listener, logger = _Listener(), logging.getLogger(library)
    logger.addHandler(listener)
    try:
        yield listener.heard
    finally:
        logger.removeHandler(listener)


class _Listener(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._thread = threading.get_ident()
        self.heard: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self.heard.append(record.getMessage())


@contextmanager
def silencing_stderr() -> Iterator[None]:
    """For a call into a C library that prints a failure as well as reporting it.

    It affects every thread, from the first that enters to the last that leaves.
    """
    block = object()
    try:
        with _STDERR, suppress(OSError):  # a windowed program may have no stderr
            _silencers.add(block)
            if len(_silencers) == 1:
                saved = os.dup(2)
                _restore_stderr.callback(os.close, saved)
                _restore_stderr.callback(os.dup2, saved, 2)
                with Path(os.devnull).open("wb") as nowhere:
                    os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        with _STDERR:
            _silencers.discard(block)
            if not _silencers:
                _restore_stderr.close()
