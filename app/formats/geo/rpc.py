"""Rational polynomial coefficients, which place a satellite's image, in the order of TIFF's tag."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from floatscope.gl import Descriptor

COUNT = 92

_OFFSETS, _SCALES = 2, 7  # where those of the line are; the sample's follow
_COEFFICIENTS = 12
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
    """Its file's, for the pixels that it has now. Line 0 and sample 0 are the first pixel's centre.

    Nothing where a turn mixes line and sample, and their ratios have no common denominator.
    """
    if not (given := header.native.get("rpcs")):
        return []
    old, new = np.array(given), np.array(given)
    to_own = header.to_base.inverse
    new[[_OFFSETS + 1, _OFFSETS]] = np.subtract(to_own(old[_OFFSETS + 1] + 0.5, old[_OFFSETS] + 0.5), 0.5)
    # By line or sample, then by numerator or denominator.
    ratios, new_ratios = (numbers[_COEFFICIENTS:].reshape(2, 2, -1) for numbers in (old, new))
    for axis, weights in enumerate(((to_own.e, to_own.d), (to_own.b, to_own.a))):
        shares = old[_SCALES : _SCALES + 2] * weights
        main = int(np.abs(shares).argmax())
        share = shares[1 - main] / shares[main] if shares[main] else 0.0
        if abs(share) > 1e-12 and not np.array_equal(*ratios[:, 1]):
            return []
        new[_SCALES + axis] = shares[main]
        new_ratios[axis] = ratios[main, 0] + share * ratios[1 - main, 0], ratios[main, 1]
    return [*new.tolist()]
