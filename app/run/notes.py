"""What a user must be told about a chain's inputs, in the same words wherever it runs."""

from collections.abc import Sequence

from floatscope.gl import Step

from ..data.dataset import Content
from ..recipe import rewiring


def of_reading(dataset: Content | None) -> list[str]:
    """What its reader skipped or assumed."""
    return [f"{dataset.name}: {note}" for note in dataset.notes] if dataset else []


def of_second(second: Content | None, steps: Sequence[Step]) -> list[str]:
    idle = rewiring.idle_second(tuple(steps)) if second else []
    return [*of_reading(second), *(text for _, text in idle)]
