"""Rational polynomial coefficients, which place a satellite's image, in the order of TIFF's tag."""

from collections.abc import Mapping
from pathlib import Path

from floatscope.gl import Descriptor

COUNT = 92

_OFFSETS, _SCALES = 2, 7  # where those of the line are; the sample's follow
_PARTS = ("LINE", "SAMP", "LAT", "LONG", "HEIGHT")
_NAMES = (
    *(f"{part}_{kind}" for kind in ("OFF", "SCALE") for part in _PARTS),
    *(f"{part}_{kind}_COEFF" for part in _PARTS[:2] for kind in ("NUM", "DEN")),
)


def has_sidecar(path: Path) -> bool:
    endings = (".RPB", ".rpb", "_RPC.TXT", "_rpc.txt", "_RPC.txt")
    return any(path.with_name(path.stem + ending).is_file() for ending in endings)


def from_gdal(said: Mapping[str, str]) -> tuple[float, ...]:
    """From GDAL's metadata, where a single number may have its unit after it. Nothing unless it is whole."""
    texts = [said.get("ERR_BIAS", "-1"), said.get("ERR_RAND", "-1"), *(said.get(name, "") for name in _NAMES)]
    try:
        numbers = [float(word) for text in texts for word in text.split() if not word.isalpha()]
    except ValueError:
        return ()
    return tuple(numbers) if len(numbers) == COUNT else ()


def moved(header: Descriptor) -> list[float]:
    """Its file's, for the pixels that it has now. Line 0 and sample 0 are the first pixel's centre."""
    numbers = list(header.native.get("rpcs", ()))
    for axis, size in enumerate((header.height, header.width) if numbers else ()):
        numbers[_OFFSETS + axis] -= header.origin[axis]
        if header.reversed_axes[axis]:
            numbers[_OFFSETS + axis] = size - 1 - numbers[_OFFSETS + axis]
            numbers[_SCALES + axis] *= -1
    return numbers
