"""What a stage file declares. docs/writing-a-stage.md describes the format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from .expression import Expression
from .glsl_scan import Globals
from .parameter import Parameter
from .text import Line

if TYPE_CHECKING:
    from .interface import Interface

EDGES = ("reflect", "mirror", "nearest", "missing")
OFFSETS = ("true", "keeps", "removes", "ignores", "cancels")
INPUT_STATISTICS = ("input_min", "input_max", "input_mean", "input_std", "input_count")
COMPONENTS = {"float": 1, "vec2": 2, "vec3": 3, "vec4": 4, "int": 1, "ivec2": 2, "ivec3": 3, "ivec4": 4}


@dataclass(frozen=True)
class Derived:
    """A uniform that a formula computes from the parameters: one value, or a table of them."""

    name: str
    glsl_type: str
    formula: Expression
    table: bool


@dataclass(frozen=True)
class Read:
    """How a pass uses one image."""

    image: str  # "at", "other", "original", or the name of an earlier pass
    around: bool  # it may read pixels other than the one being computed
    across: bool  # it may read other layers
    own_layer: bool = True  # it may read without naming a layer


@dataclass(frozen=True)
class Pass:
    """One function of the stage that is computed for every pixel. The last is `process`, or `main`."""

    name: str
    returns: str
    halo: Expression | None  # gives one number, or (x, y); None is the whole image
    cells: Expression | None  # gives geometry.Cells, for a pass that is not computed for every pixel
    reads: tuple[Read, ...]
    names: frozenset[str]  # every name that its code can reach
    loops: int = 0  # in that code, but for those over a table
    relative: bool = False  # it uses its position only to read around it

    @property
    def sees_colour(self) -> bool:
        return self.returns == "vec3" or "colour_at" in self.names

    @property
    def takes_statistics(self) -> bool:
        return not self.names.isdisjoint(INPUT_STATISTICS)


@dataclass(frozen=True)
class Stage:
    """Two stages are equal when their names and flattened texts are."""

    name: str
    digest: str
    description: str = field(compare=False)
    lines: tuple[Line, ...] = field(compare=False, repr=False)
    code: str = field(compare=False, repr=False)  # line for line, less comments and what the engine declares
    names: Globals = field(compare=False, repr=False)
    parameters: Mapping[str, Parameter] = field(compare=False, repr=False)
    derived: tuple[Derived, ...] = field(compare=False, repr=False)
    passes: tuple[Pass, ...] = field(compare=False, repr=False)
    edge: str = field(compare=False, repr=False)
    offset: str = field(compare=False, repr=False)
    offsets: tuple[str, tuple[str, ...]] | None = field(
        compare=False, repr=False
    )  # a choice, and a word for each
    requirements: tuple[tuple[Expression, str], ...] = field(
        compare=False, repr=False
    )  # with the refusal's text
    layers: Expression | Literal["all", "reduce"] | None = field(compare=False, repr=False)
    repeat: Expression | None = field(compare=False, repr=False)
    one_channel: bool = field(compare=False, repr=False)
    plain: "Interface | None" = field(compare=False, repr=False, default=None)  # where it has its own `main`
    group: str = field(compare=False, default="")  # the folder of a built-in stage; empty for a user's
    path: Path | None = field(compare=False, default=None)

    @property
    def text(self) -> str:
        """The source with its includes flattened: all that another machine needs."""
        return "".join(f"{line.text}\n" for line in self.lines)

    @property
    def summary(self) -> str:
        return self.description.partition("\n")[0]

    @property
    def image_types(self) -> dict[str, str]:
        """Of the images that a pass may read."""
        passes = {one.name: one.returns for one in self.passes[:-1]}
        return {"at": "float", "other": "float", "original": "float", **passes}

    @property
    def takes_other(self) -> bool:
        return any(read.image == "other" for one in self.passes for read in one.reads)

    @property
    def takes_statistics(self) -> bool:
        return any(one.takes_statistics for one in self.passes)

    @property
    def kind(self) -> str:
        if self.takes_statistics or any(one.halo is None for one in self.passes):
            return "global"
        if self.layers is not None:
            return "across layers"
        if any(read.around for one in self.passes for read in one.reads):
            return "neighbourhood"
        return "per pixel"
