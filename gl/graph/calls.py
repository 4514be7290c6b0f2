"""The node for one pass of one step. It says what to compute; runtime/schedule.py decides how."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..affine import Affine
from ..device.tables import Table
from ..geometry import Part, Region
from ..language.stage import Pass, Stage
from .arguments import Binding
from .cache import Key
from .descriptor import Descriptor
from .encoding import Floats
from .footprints import OWN_LAYERS, OWN_PIXELS, Resliced
from .ground import Ground
from .nodes import Blame, Input, LayerSummary, Node, Numbers, ReadLayer

ALONG = " along"  # after an image's name: the input that serves its reads which name a layer


class Round(NamedTuple):
    iteration: int | None  # None in a loop's body
    iterations: int
    all_at_once: bool = False  # a shader whose state goes beyond its result makes all its rounds itself


class InputStatistics(NamedTuple):
    """Of the stage's input, and how its stored values map to those that the stage sees."""

    summary: LayerSummary
    mapping: tuple[float, float]


class Found(NamedTuple):
    """A range or a level that comes from the data, and the map from its numbers to what the stage sees."""

    name: str
    numbers: Numbers[Any]  # an Ends or a Level
    mapping: tuple[float, float]


@dataclass(eq=False, kw_only=True)
class Call(Node):
    blame: Blame
    binding: Binding
    function: Pass
    reads: Mapping[str, Input]  # by the name of the image
    given: Descriptor  # of the stage's input
    round: Round
    statistics: InputStatistics | None
    interactive: bool  # a window is waiting, so nothing may wait for the compiler
    to_read: Affine | None = None  # from its pixels to those that it reads, where it has a grid of its own
    found: tuple[Found, ...] = ()
    reads_back: bool = False  # what a shader leaves in its buffers is wanted
    pinned: bool = False  # as in Use
    # On a round's first call: all the calls that it can have with any values. They are only for compiling.
    spares: Callable[[], list["Call"]] | None = None

    @classmethod
    def of(cls, level: int, **fields: Any) -> "Call":
        call = cls(key=Key(b"", level), **fields)
        call.inputs = tuple(dict.fromkeys(call.reads.values()))
        call.numbers = (call.statistics.summary,) if call.statistics else ()
        call.numbers += tuple(one.numbers for one in call.found)
        call.key = Key.of(call._identity(), level)
        return call

    @property
    def stage(self) -> Stage:
        return self.binding.stage

    @property
    def measures_ground(self) -> bool:
        return "pixel_size" in self.function.names

    @functools.cached_property
    def ground(self) -> Ground:
        """Under the result's pixels, in the unit of the input's values unless the step converts those."""
        grid, given = self.descriptor.grid, self.given
        ground = given.ground if grid is given.grid else Ground.of(grid, given.unit)
        return Ground.of(grid, "") if ground.is_converted_by(self.binding.values.get("z_factor")) else ground

    def facts(self) -> dict[str, Any]:
        """The uniforms that tell every kind of stage where it is."""
        size = self.extent.region(self.level)
        return {
            "image_size": (size.width, size.height),
            "layer_count": self.given.extent.depth,
            "layer_step": self.given.layer_step,
            "iterations": self.round.iterations,
            **self.ground.uniforms(self.level),
        }

    def verbatim(self) -> ReadLayer | None:
        given = self.reads.get("at")
        read = given.node.verbatim() if given and self.stage.copies and not self.to_read else None
        if not (given and read and (given.across != OWN_PIXELS or given.along != OWN_LAYERS)):
            return None

        def moved(layer: int, region: Region) -> Floats:
            layers, source = given.needed(Part(range(layer, layer + 1), region))
            if not isinstance(given.along, Resliced):
                return read(layers[0], source)
            lines = (read(one, source) for one in layers[:: self.given.extent.stride])
            return np.stack([line.reshape(region.width, -1) for line in lines])

        return moved if self.extent.channels == given.node.extent.channels else None

    def _moment(self) -> object:
        """The round tells a stage that carries on its frame, so all its frames have one loop."""
        clock = self.binding.clock
        if not (clock and self.stage.reads_clock):
            return None
        return clock._replace(frame=0) if clock.rounds else clock

    def _identity(self) -> object:
        """Without the number of rounds, unless the code reads it: a longer loop can then resume a shorter."""
        stage, (iteration, iterations, all_at_once) = self.stage, self.round
        return (
            (stage.digest, self.function.name, self.function.function),
            [
                (name, value.digest if isinstance(value, Table) else value)
                for name, value in self.binding.values.items()
                if name in stage.values_read
            ],
            self.binding.colormap and self.binding.colormap.digest,
            (self._moment(), self.pinned),
            [(image, one.identity) for image, one in self.reads.items()],
            self.statistics and (self.statistics.summary.key, self.statistics.mapping),
            [(name, numbers.key, mapping) for name, numbers, mapping in self.found],
            (
                iteration,
                iterations if stage.reads_round_count or all_at_once else iteration == iterations - 1,
            ),
            (self.descriptor.identity, self.given.identity, *self.cells, self.to_read),
        )


def timed_calls(root: Node) -> list[Call]:
    """Those that it needs of stages that run in time."""
    return [node for node in root.order() if isinstance(node, Call) and node.binding.clock]
