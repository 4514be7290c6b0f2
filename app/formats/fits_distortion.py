"""The distortions that a FITS header gives as polynomials of the pixel, which a new grid changes."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .fits_axes import number_in

Doubles = NDArray[np.float64]

_SIP_TERM = re.compile(r"(AP?|BP?)_(\d{1,2})_(\d{1,2})")
_OF_PLATE = re.compile(
    r"AMD(RE)?[XY]\d+|PPO\d|CNPIX\d|[XY]PIXELSZ|PLTRA[HMS]|PLTDEC(SN|[DMS])|OBJCT[XY]|SKEW"
    r"|(CDELT|CROTA)[12]|(PC|CD)[12]_[12]|PV[12]_\d+"
)
# For each of a plate's 13 terms, its degree and the TPV terms that it adds to, with their weights.
_TPV_TERMS = (
    *((1, {1: 1}), (1, {2: 1}), (0, {0: 1})),
    *((2, {4: 1}), (2, {5: 1}), (2, {6: 1}), (2, {4: 1, 6: 1})),
    *((3, {7: 1}), (3, {8: 1}), (3, {9: 1}), (3, {10: 1}), (3, {7: 1, 9: 1})),
    (5, {17: 1, 19: 2, 21: 1}),
)


def substitute_sip(cards: Any, matrix: Doubles) -> None:
    """SIP moves an offset u from the reference pixel by f(u). For u = matrix @ v, that moves v by
    matrix⁻¹ @ f(matrix @ v), a polynomial of the same order."""
    for pair in (("A", "B"), ("AP", "BP")):
        orders = [int(number_in(cards, f"{name}_ORDER", -1)) for name in pair]
        if min(orders) < 0 or (order := max(orders)) > 99:
            continue
        terms = np.zeros((2, order + 1, order + 1))
        for term in filter(None, map(_SIP_TERM.fullmatch, list(cards))):
            if term[1] in pair:
                axis, p, q = pair.index(term[1]), int(term[2]), int(term[3])
                if p + q <= orders[axis]:
                    across = np.arange(p + q + 1)
                    terms[axis, across, p + q - across] += number_in(cards, term[0]) * _expanded(matrix, p, q)
                del cards[term[0]]
        for name, own in zip(pair, np.tensordot(np.linalg.inv(matrix), terms, 1), strict=True):
            cards[f"{name}_ORDER"] = order
            cards.remove(f"{name}_DMAX", ignore_missing=True)
            cards.update({f"{name}_{p}_{q}": float(own[p, q]) for p, q in np.argwhere(own)})


def drop_sip(cards: Any) -> None:
    for key in set(cards):
        if re.fullmatch(r"[AB]P?_(\d+_\d+|ORDER|DMAX)", key):
            del cards[key]
        elif key.startswith("CTYPE"):
            cards[key] = str(cards[key]).removesuffix("-SIP")


def _expanded(matrix: Doubles, p: int, q: int) -> Doubles:
    """The coefficients of (a·x + b·y)^p · (d·x + e·y)^q, by the power of x."""
    product = np.ones(1)
    for row in (0,) * p + (1,) * q:
        product = np.convolve(product, matrix[row, ::-1]).astype(np.float64)
    return product


def plate_as_tpv(cards: Any) -> None:
    """A Digitized Sky Survey's plate solution assumes the scan's own pixels. The same polynomials as a TPV
    projection come after the CD matrix, and so hold on any grid."""
    sizes = [number_in(cards, key) / 1000 for key in ("XPIXELSZ", "YPIXELSZ")]  # in mm
    degrees = number_in(cards, "AMDX1") / 3600  # in one mm
    if not (degrees and all(sizes) and "PLTRAH" in cards):
        return

    def sexagesimal(*keys: str) -> float:
        return sum(number_in(cards, key) / 60**place for place, key in enumerate(keys))

    south = str(cards.get("PLTDECSN")).strip() == "-"
    said: dict[str, Any] = {
        "CTYPE1": "RA---TPV",
        "CTYPE2": "DEC--TPV",
        "CRVAL1": 15 * sexagesimal("PLTRAH", "PLTRAM", "PLTRAS"),
        "CRVAL2": (-1 if south else 1) * sexagesimal("PLTDECD", "PLTDECM", "PLTDECS"),
        "CD1_1": -sizes[0] * degrees,
        "CD2_2": sizes[1] * degrees,
    }
    for axis, letter, size in zip((1, 2), "XY", sizes, strict=True):
        centre = number_in(cards, f"PPO{3 * axis}") / 1000 / size
        said[f"CRPIX{axis}"] = centre - number_in(cards, f"CNPIX{axis}") + 0.5
        for number, (power, weights) in enumerate(_TPV_TERMS, 1):
            coefficient = number_in(cards, f"AMD{letter}{number}") / 3600 / degrees**power
            for term, weight in weights.items():
                said[f"PV{axis}_{term}"] = said.get(f"PV{axis}_{term}", 0.0) + weight * coefficient
    for key in set(filter(_OF_PLATE.fullmatch, cards)):
        del cards[key]
    cards.update(said)
