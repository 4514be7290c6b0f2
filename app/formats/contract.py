"""The contract between `load` and a format's module: `read(request) -> Source`."""

import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from floatscope.gl import Descriptor, FloatscopeError, unknown

from ..data.packing import Fetch, Packing
from .access.limits import read_whole
from .access.resources import Resources
from .options import RawLayout, TextOptions
from .registry import unzipped

COMPLEX_PARTS = ("magnitude", "phase", "real", "imaginary")
CHANNELS = ("R", "G", "B", "A")
COLOUR, STACK = "colour", "stack"
_VIEWS = {view.casefold(): view for view in (*COMPLEX_PARTS, *CHANNELS, COLOUR, STACK)} | {"color": COLOUR}


@dataclass(frozen=True)
class Selection:
    """Which of a file's datasets is open, and which view of it: `--select NAME:VIEW`."""

    name: str = ""
    view: str = ""  # a complex part, a channel, COLOUR or STACK; nothing for the default
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class ReadRequest:
    """What to open, and what the format's module learns on the way."""

    path: Path  # absolute, so that no library takes it for a URL
    select: str | None = None
    raw: RawLayout | None = None
    text: TextOptions = field(default_factory=TextOptions)
    resources: Resources = field(default_factory=Resources)  # closed when the dataset is collected, or idle
    notes: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)  # read besides `path`

    def open(self) -> BinaryIO:
        return self.resources.open(self.path)

    def open_unzipped(self) -> BinaryIO:
        """The file itself or, since gzip and bzip2 cannot seek, what it unpacks to."""
        file = self.open()
        stream = unzipped(file)
        return io.BytesIO(read_whole(stream)) if stream else file

    def choose(self, aliases: Mapping[str, Iterable[str]], default: str | None = None) -> Selection:
        """Resolves `select` among the file's datasets, given as {name: other spellings}.

        The default is the first, unless given.
        """
        names = tuple(name for name in aliases if name)
        if default is None:
            default = next(iter(aliases), "")
        if not self.select:
            return Selection(default, "", names)
        spellings = [(name, name) for name in names]
        spellings += [(alias, name) for name, others in aliases.items() for alias in others if alias]
        known = {alias.casefold(): name for alias, name in reversed(spellings)} | {
            name: name for name in names
        }
        stem, _, last = self.select.rpartition(":")
        for wanted, view in ((self.select, ""), (stem, _VIEWS.get(last.casefold()))):
            name = known.get(wanted, known.get(wanted.casefold())) if wanted else default
            if name is not None and view is not None:
                return Selection(name, view, names)
        if not names:
            raise FloatscopeError(f"it holds one dataset, and nothing named '{self.select}'")
        raise FloatscopeError(unknown("dataset", self.select, names))


@dataclass(frozen=True)
class StoredRaster:
    """A raster as its file stores it. `load` adds locking, limits, messages and physical values."""

    header: Descriptor  # its stack may have length-1 axes; its dtype is worked out from the fields below
    fetch: Fetch  # called by one thread at a time; may give complex values, and may have an `all_layers()`
    dtype: np.dtype[Any]  # of what `fetch` gives
    shape: Sequence[int]  # as the format's own library reports it
    packings: tuple[Packing, ...] = (Packing(),)  # one for all layers, or one a layer
    choice: Selection | None = None  # None where the format holds one dataset
    metadata: Mapping[str, object] = field(default_factory=dict)
    dtype_name: str = ""  # of the stored values, where that is not `dtype`
    colour: "StoredRaster | None" = None  # the same values as a colour image, where they could be one
    watched: bool = True  # False where the values are in memory, or `fetch` itself notices a changed file

    def described(self, **changes: Any) -> "StoredRaster":
        """With these fields of its header changed, and of its colour view's."""
        colour = self.colour and self.colour.described(**changes)
        return replace(self, header=replace(self.header, **changes), colour=colour)
