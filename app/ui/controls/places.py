"""A place on the picture as text, in its coordinates."""

from decimal import Decimal

from ...data.coordinates import Plane, System
from ...data.prefixes import Prefixed, prefixed

_TYPICAL_SIDE = 500  # pixels


def placed(world: System, pixel: tuple[float, float]) -> str:
    """Empty where the pixel lies nowhere."""
    shown = _unit_of(world)
    unit = shown.unit if shown.unit in ("", "°") else f" {shown.unit}"
    texts = (text if shown.size == 1 else f"{Decimal(text) / shown.size:f}" for text in world.texts(*pixel))
    return "   ".join(f"{name} {text}{unit}" for name, text in zip(world.names, texts, strict=True) if text)


def _unit_of(world: System) -> Prefixed:
    """One for the whole picture, and never larger than the file's: a map's coordinates are quoted in that."""
    if not isinstance(world, Plane):
        return Prefixed(world.unit)
    texts = (*world.texts(0, 0), *world.texts(_TYPICAL_SIDE, _TYPICAL_SIDE))
    shown = prefixed(max(abs(float(text)) for text in texts), world.unit)
    return shown if shown.size < 1 else Prefixed(world.unit)
