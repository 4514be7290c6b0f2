"""The node for one pass of one step. It says what to compute; runtime/schedule.py decides how."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..device.tables import Table
from ..language.stage import Pass, Stage
from .arguments import Binding
from .cache import Key
from .descriptor import Descriptor
from .footprints import Shift
from .ground import Ground
from .nodes import Blame, Input, LayerSummary, Node, ReadLayer

ALONG = " along"  # after an image's name: the input that serves its reads which name a layer


class Round(NamedTuple):
    iteration: int | None  # None in a loop's body
    iterations: int
    all_at_once: bool = False  # a shader whose state goes beyond its result makes all its rounds itself


class InputStatistics(NamedTuple):
    """Of the stage's input, and how its stored values map to those that the stage sees."""

    summary: LayerSummary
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
    reads_back: bool = False  # what a shader leaves in its buffers is wanted
    # On a round's first call: all the calls that it can have with any values. They are only for compiling.
    spares: Callable[[], list["Call"]] | None = None

    @classmethod
    def of(cls, level: int, **fields: Any) -> "Call":
        call = cls(key=Key(b"", level), **fields)
        call.inputs = tuple(dict.fromkeys(call.reads.values()))
        call.numbers = (call.statistics.summary,) if call.statistics else ()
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
            "iterations": self.round.iterations,
            **self.ground.uniforms(self.level),
        }

    def verbatim(self) -> ReadLayer | None:
        given = self.reads.get("at")
        if not (given and self.stage.copies and isinstance(shift := given.across, Shift)):
            return None
        read = given.node.verbatim()
        return read and (lambda layer, region: read(layer, region.moved(shift.x, shift.y)))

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
            [(image, one.identity) for image, one in self.reads.items()],
            self.statistics and (self.statistics.summary.key, self.statistics.mapping),
            (
                iteration,
                iterations if stage.reads_round_count or all_at_once else iteration == iterations - 1,
            ),
            (self.descriptor.identity, self.given.identity, *self.cells),
        )
