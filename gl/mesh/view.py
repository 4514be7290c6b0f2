"""How a mesh is looked at, as an immutable value that a recipe can hold."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from ..errors import UsageError, unknown
from ..language.commas import split
from ..language.parameter import Parameter

OUTPUTS = ("height", "depth", "value", "normals", "triangle")  # as in mesh/outputs.glsl
DEFAULT_SIZE = 2048
MAX_SIDE = 2**20  # half of the guard band in mesh/corner.glsl


def _angle(name: str, tooltip: str) -> Parameter:
    return Parameter(name, "float", 0.0, -360, 360, (-180, 180), unit="°", tooltip=tooltip)


PARAMETERS = {
    one.name: one
    for one in (
        Parameter(
            "size", "int", DEFAULT_SIZE, 1, MAX_SIDE, (128, 8192), True, unit="px", tooltip="The longer side"
        ),
        _angle("spin", "About the mesh's z axis, anticlockwise"),
        _angle("turn", "About the vertical of the picture, after the spin"),
        _angle("tilt", "Tips the top of the picture away, after the turn"),
        Parameter(
            "perspective", "float", 0.0, 0, 120, unit="°", tooltip="The field of view; 0 is orthographic"
        ),
        Parameter(
            "distance", "float", 1.0, 0.01, 10, log=True, tooltip="Of the eye; at 1 the mesh fills the frame"
        ),
        Parameter("output", "choice", "height", choices=OUTPUTS, tooltip="What each pixel holds"),
        Parameter("time", "float", 0.0, 0, unit="s", tooltip="The moment of the animation"),
    )
}
_PIXEL_SIZE = Parameter("pixel_size", "vec2", (1.0, 1.0))


@dataclass(frozen=True)
class MeshView:
    """Numbers may be given as text. Raises UsageError for a setting that suits no mesh."""

    size: int | None = None  # of the longer side; with neither this nor `pixel_size`, DEFAULT_SIZE
    pixel_size: tuple[float, float] | None = None
    spin: float = 0.0
    turn: float = 0.0
    tilt: float = 0.0
    perspective: float = 0.0
    distance: float = 1.0
    output: str = "height"
    value: str = ""  # which vertex value; nothing for the first
    animation: str = ""  # nothing for the mesh as it is stored
    time: float = 0.0

    def __post_init__(self) -> None:
        for name, parameter in PARAMETERS.items():
            if name != "size" or self.size is not None:
                object.__setattr__(self, name, parameter.check(getattr(self, name)))
        for name in ("value", "animation"):
            if not isinstance(getattr(self, name), str):
                raise UsageError(f"{name} must be a name, not {getattr(self, name)!r}.")
        if self.pixel_size is not None:
            sizes: Any = _PIXEL_SIZE.check(self.pixel_size)
            if min(sizes) <= 0:
                raise UsageError(f"A pixel size must be above 0, not {min(sizes):g}.")
            if self.size is not None:
                raise UsageError("Give a mesh's raster a size or a pixel size, not both.")
            object.__setattr__(self, "pixel_size", sizes)

    @property
    def top_down(self) -> bool:
        """Whether pixels lie along the mesh's own x and y."""
        return not (self.spin % 360 or self.turn % 360 or self.tilt % 360 or self.perspective)

    def settings(self) -> dict[str, Any]:
        """What `changed` takes to make this view of the default one."""
        return {one.name: value for one in fields(self) if (value := getattr(self, one.name)) is not None}

    def changed(self, settings: Mapping[str, Any]) -> "MeshView":
        """A size takes the place of a pixel size, and the reverse. Naming a value makes it the output."""
        names = [one.name for one in fields(self)]
        for name in settings:
            if name not in names:
                raise UsageError(unknown("mesh setting", name, names))
        implied: dict[str, Any] = {"output": "value"} if settings.get("value") else {}
        if "size" in settings or "pixel_size" in settings:
            implied |= {"size": None, "pixel_size": None}
        return replace(self, **{**implied, **settings})


def parse_settings(text: object, of: str = "mesh") -> dict[str, str]:
    if not isinstance(text, str):
        raise UsageError(
            f"{of.capitalize()} settings are text such as 'tilt=60,perspective=40', not {text!r}."
        )
    settings = {}
    for setting in filter(None, split(text)):
        name, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise UsageError(f"Write the {of} setting '{setting}' as NAME=VALUE, as in tilt=60.")
        settings[name] = value.strip("\"'")
    return settings
