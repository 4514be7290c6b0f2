"""How a raster is seen as a surface, as an immutable value that a recipe can hold."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from ..errors import UsageError, unknown
from ..language.parameter import Parameter

RESULT = "result"  # as `heights`: the chain's last step, unless something else has this name

SURFACE_PARAMETERS = {
    one.name: one
    for one in (
        Parameter("tilt", "float", 55.0, 0, 89, unit="°", tooltip="From looking straight down"),
        Parameter(
            "azimuth",
            "float",
            0.0,
            slider=(0, 360),
            unit="°",
            tooltip="The direction in which the camera looks, clockwise from grid north",
        ),
        Parameter(
            "exaggeration",
            "float",
            1.0,
            -1e30,
            1e30,
            (0.1, 20),
            log=True,
            tooltip="The factor on the heights; at 1 they are to the scale of the ground",
        ),
        Parameter("zoom", "float", 1.0, 0.05, 1e5, (0.5, 50), log=True, tooltip="At 1 all of it is in view"),
        Parameter(
            "perspective", "float", 30.0, 0, 120, unit="°", tooltip="The field of view; 0 is orthographic"
        ),
        Parameter("shading", "float", 0.3, 0, 1, tooltip="Light from the north-west; at 0 no colour changes"),
        Parameter("x", "float", 0.5, -1, 2, (0, 1), tooltip="The column looked at, as a share of the width"),
        Parameter("y", "float", 0.5, -1, 2, (0, 1), tooltip="The row looked at, as a share of the height"),
        Parameter("z", "float", 0.0, unit="data", tooltip="The height looked at"),
    )
}
_FROM_DATA = ("exaggeration", "z")


@dataclass(frozen=True)
class Surface:
    """Numbers may be given as text. Raises UsageError for a setting that suits no raster."""

    heights: str = ""  # a step's label, an input or RESULT; nothing for the source
    tilt: float = 55.0
    azimuth: float = 0.0
    exaggeration: float | None = None  # None goes by the data; see `camera.Terrain`
    zoom: float = 1.0
    perspective: float = 30.0
    shading: float = 0.3
    x: float = 0.5
    y: float = 0.5
    z: float | None = None  # None is half-way between the lowest and the highest

    def __post_init__(self) -> None:
        if not isinstance(self.heights, str):
            raise UsageError(f"heights must be a step's label or an input's name, not {self.heights!r}.")
        for name, parameter in SURFACE_PARAMETERS.items():
            value = getattr(self, name)
            unset = name in _FROM_DATA and value in (None, "auto")
            object.__setattr__(self, name, None if unset else parameter.check(value))

    def settings(self) -> dict[str, Any]:
        """What `changed` takes to make this one of the default."""
        values = {one.name: getattr(self, one.name) for one in fields(self)}
        return {name: value for name, value in values.items() if value not in (None, "")}

    def changed(self, settings: Mapping[str, Any]) -> "Surface":
        names = [one.name for one in fields(self)]
        for name in settings:
            if name not in names:
                raise UsageError(unknown("surface setting", str(name), names))
        return replace(self, **settings)

    def for_other_data(self) -> "Surface":
        return replace(self.fitted(), exaggeration=None)

    def fitted(self) -> "Surface":
        """With all of it in view, from the same direction."""
        return replace(self, zoom=1.0, x=0.5, y=0.5, z=None)
