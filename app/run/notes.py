"""What a user must be told about a chain's inputs, in the same words wherever it runs."""

from ..data.dataset import Content
from ..data.inputs import Inputs
from ..recipe import Recipe


def of_reading(dataset: Content | None) -> list[str]:
    """What its reader skipped or assumed."""
    return [f"{dataset.name}: {note}" for note in dataset.notes] if dataset else []


def of_inputs(inputs: Inputs, recipe: Recipe) -> list[str]:
    read = (note for one in inputs.values() for note in of_reading(one))
    return [*dict.fromkeys(read), *(text for _, text in recipe.idle_inputs(inputs))]
