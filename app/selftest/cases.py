"""The cases and their known values. tests/stages/known_values.py writes their file from the references."""

import functools
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from floatscope import resources

from .known import Known

PATH = resources.ROOT / "self_test.npz"


@dataclass(frozen=True)
class Case:
    title: str
    subject: str  # a stage, or a part of the engine; its cases share kernels, and so run in one process
    rank: int  # lower ranks run first, and the test is incomplete without all of rank 0
    kind: str = "values"  # what is compared, as in computing.py
    sample: str = "image"  # from samples.py
    steps: list[dict[str, Any]] = field(default_factory=list)  # a built-in stage, its values and its links
    options: dict[str, Any] = field(default_factory=dict)  # of the display, or of the view of a mesh
    backend: str = "auto"  # or "other", for the one that the device would not choose
    tile: int | None = None
    specialised: bool = False
    interactive: bool = False


def save(cases: Sequence[tuple[Case, Known]], path: Path = PATH) -> None:
    entries, arrays = [], dict[str, list[Any]](numbers=[], undecided=[])
    for case, known in cases:
        facts = asdict(known)
        for name, parts in arrays.items():
            parts.append(facts[name])
            facts[name] = len(facts[name])
        entries.append((asdict(case), facts))
    numbers, undecided = map(np.concatenate, arrays.values())
    np.savez_compressed(path, entries=np.bytes_(json.dumps(entries)), numbers=numbers, undecided=undecided)


@functools.cache
def load() -> list[tuple[Case, Known]]:
    with np.load(PATH) as file:
        entries = json.loads(file["entries"].item())
        for name in ("numbers", "undecided"):
            ends = np.cumsum([facts[name] for _, facts in entries])
            for (_, facts), part in zip(entries, np.split(file[name], ends[:-1]), strict=True):
                facts[name] = part
    return [(Case(**case), Known(**facts | {"shape": tuple(facts["shape"])})) for case, facts in entries]
