"""What a stage file declares. docs/writing-a-stage.md describes the format."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from ..geometry import Run
from .debugging import DebugCall
from .expression import Expression
from .glsl_scan import Globals
from .parameter import Parameter
from .text import Line
from .tokens import Tokens

if TYPE_CHECKING:
    from .interface import Interface

EDGES = ("reflect", "mirror", "nearest", "missing", "wrap")
OFFSETS = ("true", "keeps", "removes", "ignores", "cancels")
KINDS = ("shade", "difference", "spectrum", "srgb", "lines")  # of results that are shown in their own way
CHANNELS = ("same", "1", "colour", "rgb")
INPUT, OTHER = "input", "other"  # the ports that a stage has without declaring them
INTENSITIES = "intensities"  # the port of a stage that labels, which only its object table reads
RESERVED = ("name", INPUT, OTHER)  # the words that a SPEC or a recipe uses for the step itself
# What a formula may read beside the parameters: facts of the stage's input, at the level being computed.
FACTS = ("width", "height", "layer_count", "layer_step", "input_channels", "input_is_colour")
OWN_IMAGES = ("at", "original")  # the images that come in through INPUT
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

    image: str  # one of OWN_IMAGES, a further port, or the name of an earlier pass
    around: bool  # it may read pixels other than the one being computed
    across: bool  # it may read other layers
    own_layer: bool = True  # it may read without naming a layer
    positions: tuple[int, ...] = ()  # along the stack, where each read that names a layer names a constant


class Team(NamedTuple):
    """A work group that computes a rectangle of pixels together, in shared memory."""

    members: int
    size: Expression  # of that rectangle: one number, or (width, height)


class Operation(NamedTuple):
    """What the engine computes in place of a pass's function. operations.py lists the kinds."""

    kind: str
    image: str
    kernel: str  # a port, or nothing
    numbers: tuple[Expression, ...]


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
    function: str = ""  # that computes it: `name`, unless it stands in for the pass of that name
    per_pixel: bool = True  # False where the stage has only FUNCTION_run
    run: Run | None = None  # what FUNCTION_run computes
    team: Team | None = None  # that runs FUNCTION_team
    stand_ins: tuple[tuple[Expression, "Pass"], ...] = ()  # the first whose formula holds takes its place
    # Gives its width, its height, and the Affine from its pixels to those of the images that it reads.
    grid: Expression | None = None
    packs: bool = False  # it is a `process` that gives all channels at once, side by side in one texel
    operation: Operation | None = None
    in_frequencies: bool = False  # it is a spectrum, or reads nothing but spectra

    @property
    def is_simple(self) -> bool:
        """Whether one function of a pixel computes it, on any device and for any values."""
        return not (self.run or self.team or self.stand_ins)

    @property
    def sees_colour(self) -> bool:
        return self.returns == "vec3" or not self.names.isdisjoint(("colour_at", "channels_at"))

    @property
    def fills_planes(self) -> bool:
        """Whether it gives one channel of the result at a time, and not a texel for a later pass."""
        return self.name == "process" and not self.packs

    @property
    def takes_statistics(self) -> bool:
        return not self.names.isdisjoint(INPUT_STATISTICS)


@dataclass(frozen=True, eq=False, repr=False)
class Stage:
    """Two stages are equal when their names and flattened texts are."""

    name: str
    digest: str
    description: str
    lines: tuple[Line, ...]
    tokens: Tokens  # line for line, less comments and what the engine declares
    names: Globals
    parameters: Mapping[str, Parameter]
    derived: tuple[Derived, ...]
    passes: tuple[Pass, ...]
    edge: str
    offset: str
    offsets: tuple[str, tuple[str, ...]] | None  # a choice parameter, and a word of OFFSETS for each choice
    requirements: tuple[tuple[Expression, str], ...]  # with the refusal's text
    layers: Expression | Literal["all", "reduce"] | None  # a formula gives a reach, or a list of positions
    repeat: Expression | None
    channels: str  # one of CHANNELS
    channel_names: tuple[str, ...]  # of a vector's first components, which are the result's channels
    reads_channels: bool  # it calls the engine's `channels_at`
    declared_ports: tuple[str, ...]  # each is read as NAME_at(q)
    optional_ports: tuple[str, ...]  # those of them that have no data unless they are wired
    unit: str | None  # of the result, with {value} and {ground} for the input's; None follows `offset`
    region: Expression | None  # gives (column, row, width, height): the part of the input that is kept
    span: Expression | None  # gives (first, last): the positions along the axis that "reduce" reads
    selection: Expression | None  # gives (first, last, step): the positions along the axis that are kept
    reslice: Expression | None  # gives which of the input's rows (0) and columns (1) become the layers
    values_read: frozenset[str]  # the parameters and derived values that its code can see
    reads_round: bool  # it uses `iteration`
    reads_round_count: bool  # it uses `iterations` for more than to recognise the last round
    copies: bool  # it returns its input as it is
    gives_labels: bool  # it returns the result of `label` as it is
    supplied: frozenset[
        str
    ]  # those of the engine's `PI`, `hypot`, `colormap`, `frame` and `time` that it uses
    debug_calls: tuple[DebugCall, ...]  # which `tokens` lack
    result_kind: tuple[str, str] = ("", "")  # one of KINDS, unless this bool parameter is on
    carries_on: bool = False  # `repeat` gives the rounds of each frame, which go on from the frame before
    true_ports: tuple[str, ...] = ()  # further inputs that it sees in true values, whatever its `offset`
    plain: "Interface | None" = None  # where it has its own `main`
    group: str = ""  # the folder of a built-in stage; empty for a user's
    path: Path | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stage) and (self.name, self.digest) == (other.name, other.digest)

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"<Stage {self.name}>"

    @functools.cached_property
    def text(self) -> str:
        """The source with its includes flattened: all that another machine needs."""
        return "".join(f"{line.text}\n" for line in self.lines)

    @functools.cached_property
    def code(self) -> str:
        return str(self.tokens)

    @functools.cached_property
    def has_forms(self) -> bool:
        return not all(one.is_simple for one in self.passes)

    @functools.cached_property
    def operations(self) -> tuple[Operation, ...]:
        return tuple(one.operation for one in self.passes if one.operation)

    @functools.cached_property
    def kernel_ports(self) -> frozenset[str]:
        """Those that are taken as they are, and not laid over the input."""
        return frozenset(one.kernel for one in self.operations if one.kernel)

    @functools.cached_property
    def regrids(self) -> bool:
        return any(one.grid for one in self.passes)

    @functools.cached_property
    def fixed(self) -> frozenset[str]:
        """The derived values and tables that are the same for any step and any input."""
        names: set[str] = set()
        for one in self.derived:
            if one.formula.names <= names:
                names.add(one.name)
        return frozenset(names)

    @property
    def summary(self) -> str:
        return self.description.partition("\n")[0]

    @property
    def image_types(self) -> dict[str, str]:
        """Of the images that a pass may read."""
        passes = {one.name: one.returns for one in self.passes[:-1]}
        return {**dict.fromkeys((*OWN_IMAGES, OTHER, *self.declared_ports), "float"), **passes}

    @functools.cached_property
    def ports(self) -> tuple[str, ...]:
        """Those that it reads. The first is always INPUT."""
        images = {read.image for one in self.passes for read in one.reads}
        return (INPUT, *(port for port in (OTHER, *self.declared_ports) if port in images))

    @property
    def possible_ports(self) -> tuple[str, ...]:
        """Those that a step can wire: a formula may come to mention the second input."""
        ports = INPUT, *[OTHER] * self.has_formulas, *self.ports, *[INTENSITIES] * self.gives_labels
        return tuple(dict.fromkeys(ports))

    @property
    def further_ports(self) -> tuple[str, ...]:
        """Those that a step may link, besides INPUT and OTHER."""
        return tuple(dict.fromkeys((*self.declared_ports, *[INTENSITIES] * self.gives_labels)))

    @functools.cached_property
    def finds(self) -> bool:
        """Whether it may find a level or objects in the data."""
        return self.gives_labels or any(one.by for one in self.parameters.values())

    @functools.cached_property
    def ranges(self) -> tuple[Parameter, ...]:
        return tuple(one for one in self.parameters.values() if one.kind == "range")

    @functools.cached_property
    def own_colormap(self) -> Parameter | None:
        """The parameter that `colormap` follows, in place of the display."""
        return next((one for one in self.parameters.values() if one.kind == "colormap"), None)

    @functools.cached_property
    def legend(self) -> Parameter | None:
        """The range of a stage that paints: that over which it spreads a colormap of its own, or without one
        that of a further input which it shows in grey."""
        return next((one for one in self.ranges if bool(self.own_colormap) != bool(one.port)), None)

    @property
    def makes_colour(self) -> bool:
        """Of a single channel too."""
        return self.channels == "rgb" or (self.passes[-1].returns == "vec3" and not self.packs)

    @property
    def keeps_alpha(self) -> bool:
        return self.channels in ("colour", "rgb")

    @functools.cached_property
    def has_formulas(self) -> bool:
        return any(one.kind == "formula" for one in self.parameters.values())

    @functools.cached_property
    def reads_layer_step(self) -> bool:
        """The engine's, in its code or in a formula."""
        own = {
            *self.parameters,
            *self.names.variables,
            *self.names.macros,
            *(one.name for one in self.derived),
        }
        formulas = [*(one.formula for one in self.derived), self.layers, *(one.halo for one in self.passes)]
        names = self.tokens.names.union(*(one.names for one in formulas if isinstance(one, Expression)))
        return "layer_step" in names - own

    @property
    def reads_clock(self) -> bool:
        return not self.supplied.isdisjoint(("frame", "time")) or bool(self.plain and self.plain.timed)

    @property
    def runs_in_time(self) -> bool:
        return self.carries_on or self.reads_clock

    @property
    def packs(self) -> bool:
        return self.passes[-1].packs

    @property
    def takes_stack(self) -> bool:
        drifts = any(one.kind == "drift" for one in self.operations)
        return bool(self.layers or self.selection or self.reslice or drifts)

    @property
    def takes_axis(self) -> bool:
        """Whether a step's `axis` can make a difference."""
        counts = any(not one.names.isdisjoint(("layer", "layer_count")) for one in self.passes)
        across = self.takes_stack or bool(self.kernel_ports)
        return "axis" not in self.parameters and (across or self.reads_layer_step or counts)

    @property
    def takes_channels(self) -> bool:
        """Whether a step's `channels` can leave the others as they are."""
        moves = self.region or self.selection or self.reslice or self.regrids
        moves = moves or self.passes[-1].in_frequencies
        return "channels" not in self.parameters and not moves and self.layers != "reduce"

    @property
    def takes_statistics(self) -> bool:
        return any(one.takes_statistics for one in self.passes)

    @functools.cached_property
    def kind(self) -> str:
        if self.takes_statistics or any(one.halo is None for one in self.passes):
            return "global"
        if self.layers is not None:
            return "across layers"
        if self.regrids:
            return "resampling"
        if any(read.around for one in self.passes for read in one.reads):
            return "neighbourhood"
        return "per pixel"
