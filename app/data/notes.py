"""Turns a library's warnings into notes for the user."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

_WARNINGS = threading.RLock()  # the warning filters belong to the whole process


@contextmanager
def noting_warnings(notes: list[str] | None = None) -> Iterator[None]:
    """Keeps a library's warnings off the terminal, and adds those about the file to `notes`."""
    with _WARNINGS, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield
    if notes is not None:
        about_code = (DeprecationWarning, PendingDeprecationWarning, FutureWarning, ResourceWarning)
        notes += [" ".join(str(w.message).split()) for w in caught if not issubclass(w.category, about_code)]
