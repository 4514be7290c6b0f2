"""The axes of a stack."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Axis:
    """An axis along which layers are stacked."""

    name: str  # "z", "time", "channel", "band", "layer", or the file's own word
    size: int
    step: float | None = None
    unit: str = ""
    labels: tuple[str, ...] = ()
