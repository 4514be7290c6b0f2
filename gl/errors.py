"""The errors that a user can cause. Each message stands alone and names the cause."""

import difflib
from collections.abc import Iterable


class FloatscopeError(Exception):
    """Bad input, or a machine that cannot do what was asked."""


class UsageError(FloatscopeError):
    """An argument that is wrong whatever the data: an unknown name, a value out of range."""


class StepError(FloatscopeError):
    """One step of a chain cannot run. `index` is its position in the recipe."""

    def __init__(self, message: str, index: int = 0) -> None:
        super().__init__(message)
        self.index = index


class OutOfMemoryError(FloatscopeError):
    """The device cannot hold what one evaluation needs. Smaller tiles may fit."""


class ResetError(FloatscopeError):
    """The driver has reset the GPU, which ends all work on it and loses all that it held."""


class CancelledError(FloatscopeError):
    """The user stopped the work."""


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """A sentence for a name that does not exist: it offers the nearest one, or else a short list."""
    names = list(known)
    folded = {known_name.casefold(): known_name for known_name in names}
    nearest = difflib.get_close_matches(name.casefold(), folded, n=1)
    if nearest:
        return f"Unknown {kind} '{name}'. Did you mean '{folded[nearest[0]]}'?"
    if 0 < len(names) <= 20:
        return f"Unknown {kind} '{name}'. Choose from: {', '.join(names)}."
    return f"Unknown {kind} '{name}'."
