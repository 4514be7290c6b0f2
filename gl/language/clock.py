"""The moment at which a stage runs: its `frame` and its `time`."""

from typing import NamedTuple

from . import symbols
from .glsl_scan import macro_parameters
from .tokens import Tokens

EACH_FRAME = "each frame"  # ends the `repeat` of a stage whose rounds carry on from frame to frame
DEFAULT_RATE = 25.0


class Clock(NamedTuple):
    frame: int = 0
    rate: float = DEFAULT_RATE  # frames in a second
    rounds: int = 0  # in each frame, for a stage that carries on

    def uniforms(self, iteration: int) -> dict[str, float]:
        """A stage that carries on goes through all the frames up to this one."""
        frame = iteration // self.rounds if self.rounds else self.frame
        return {"frame": frame, "time": frame / self.rate}


def names_read(code: Tokens) -> set[str]:
    """Those of `frame` and `time` that the code uses where none of its own is in scope."""
    mentioned = [name for name in symbols.CLOCK if code.uses(name)]
    declared = symbols.declared(str(code), local=True) if mentioned else []
    in_macros = {index for line in code.directives for index in line}
    lists = (macro_parameters(code.part(line.start + 3, line.stop)) for line in code.directives)
    parameters = {name for names in lists for name in names or ()}

    def is_read(name: str) -> bool:
        scopes = [one.scope for one in declared if one.name == name]
        if not scopes and name not in parameters:
            return True
        # Where it has one of its own, that is taken to be the one that its macros mean.
        places = (code.columns[index] for index in code.uses(name) if index not in in_macros)
        return any(all(scope is not None and place not in scope for scope in scopes) for place in places)

    return set(filter(is_read, mentioned))
