"""Rewrites a FITS header's world coordinates for other pixels, so that every value stays where it was.

All of it is one substitution: the file's pixel p is `matrix @ q + shift` for the new pixel q, counted from 1.
"""

import itertools
import math
import re
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import Affine

from .fits_axes import is_celestial, number_in
from .fits_distortion import plate_as_tpv, substitute_sip

Doubles = NDArray[np.float64]

_OF_SYSTEM = re.compile(r"(?:CRPIX|CTYPE|CDELT|CRVAL)(\d)([A-Z]?)|(?:PC|CD)(\d)_\d([A-Z]?)")
_OLD_MATRIX = re.compile(r"(PC|CD)(?:00(\d)00|0(\d)_0)(\d)")
# What cameras and telescopes say of a pixel's size, along a row and along a column.
_SIZES = (
    ("XPIXSZ", "PIXSIZE1", "PIXSCAL1", "SECPIX1", "PIXSCALE", "SECPIX"),
    ("YPIXSZ", "PIXSIZE2", "PIXSCAL2", "SECPIX2"),
)


def regrid(cards: Any, to_base: Affine, picked: Mapping[int, range]) -> None:
    """`picked` gives, by an axis's number, those of its positions that are left."""
    count = max([2, *picked, *(axis for axes in _systems(cards).values() for axis in axes)])
    matrix, shift = np.identity(count), np.zeros(count)
    matrix[:2, :2] = (to_base.a, to_base.b), (to_base.d, to_base.e)
    shift[:2] = np.add(to_base(-0.5, -0.5), 0.5)
    for number, positions in picked.items():
        matrix[number - 1, number - 1] = positions.step
        shift[number - 1] = positions.start + 1 - positions.step
    if (matrix != np.identity(count)).any():
        _respell_matrices(cards)
    if not to_base.is_shift:
        plate_as_tpv(cards)
        substitute_sip(cards, matrix[:2, :2])
        _scale_sizes(cards, matrix)
    for key, index in _entries("CNPIX{}", (2,)):  # the corner of a cut-out on its DSS plate
        if _has(cards, key) and (by := float(shift[index])):
            cards[key] += int(by) if by.is_integer() else by
    for system, axes in _systems(cards).items():
        described = [number - 1 for number in sorted(axes | {1, 2} if axes & {1, 2} else axes)]
        own, moved = np.identity(count), np.zeros(count)
        own[described], moved[described] = matrix[described], shift[described]
        _regrid_system(cards, system, own, moved)
    _regrid_physical(cards, matrix, shift)


def unpair(cards: Any, kept: Collection[int]) -> None:
    """A celestial axis means nothing without its partner. Where only one is `kept`, it becomes an offset from
    the reference pixel, as in a position-velocity diagram."""
    for system, axes in _systems(cards).items():
        pair = [number for number in axes if is_celestial(cards, number, system)]
        if len(pair) != 2 or len(left := [number for number in pair if number in kept]) != 1:
            continue
        own = left[0]
        has_cd = any(f"CD{i}_{own}{system}" in cards for i in pair)
        steps = (
            number_in(cards, f"CD{i}_{own}{system}")
            if has_cd
            else number_in(cards, f"CDELT{i}{system}", 1) * number_in(cards, f"PC{i}_{own}{system}", i == own)
            for i in pair
        )
        scale = {f"CD{own}_{own}" if has_cd else f"CDELT{own}": math.hypot(*steps)}
        for key in set(filter(re.compile(rf"(P[CV]{own}_\d+|CROTA{own}){system}").fullmatch, cards)):
            del cards[key]
        said = {f"CTYPE{own}": "OFFSET", f"CRVAL{own}": 0.0, **scale}
        cards.update({f"{key}{system}": value for key, value in said.items()})
        cards.setdefault(f"CUNIT{own}{system}", "deg")


def _systems(cards: Any) -> dict[str, set[int]]:
    """The axes that the primary WCS, "", and each alternate one describe."""
    found: dict[str, set[int]] = {}
    for match in filter(None, map(_OF_SYSTEM.fullmatch, cards)):
        if number := int(match[1] or match[3]):
            found.setdefault(match[2] or match[4] or "", set()).add(number)
    return found


def _regrid_system(cards: Any, system: str, matrix: Doubles, shift: Doubles) -> None:
    count = len(matrix)
    references = _vector(cards, f"CRPIX{{}}{system}", count, 0)
    _store(cards, f"CRPIX{{}}{system}", references, np.linalg.solve(matrix, references - shift))
    whole, turn, scale = f"CD{{}}_{{}}{system}", f"PC{{}}_{{}}{system}", f"CDELT{{}}{system}"
    has_cd, has_pc = (any(key in cards for key, _ in _entries(one, matrix.shape)) for one in (whole, turn))
    turned = bool(matrix[0, 1] or matrix[1, 0])
    before = _matrix(cards, whole, np.zeros_like(matrix))
    _store(cards, whole, before, before @ matrix)
    if turned and not system:
        if not (has_cd or has_pc):
            _store(cards, turn, np.identity(2), _rotation(cards))
        for key in ("CROTA1", "CROTA2"):
            cards.remove(key, ignore_missing=True)

    # CDELT takes the change of scale, since simple readers look nowhere else for it.
    factors = np.diag(matrix).copy()
    if turned:
        factors[:2] = float(f"{math.sqrt(abs(np.linalg.det(matrix[:2, :2]))):.15g}")
    steps = _vector(cards, scale, count, 1)
    if has_cd and not has_pc:  # it is then only a remark
        _change(cards, {key: (steps * factors)[i] for key, i in _entries(scale, (count,)) if key in cards})
        for key, _ in _entries(scale, (2 * turned,)):
            cards.remove(key, ignore_missing=True)
        return
    _store(cards, scale, steps, steps * factors)
    before = _matrix(cards, turn, np.identity(count))
    _store(cards, turn, before, before @ matrix / factors[:, np.newaxis])


def _rotation(cards: Any) -> Doubles:
    """The PC matrix that CROTA stands for: equation 187 of Calabretta and Greisen (2002)."""
    latitudes = [i for i in (0, 1) if re.match(r"DEC\b|.LAT|..LT-", str(cards.get(f"CTYPE{i + 1}")))]
    if not latitudes:
        return np.identity(2)
    north, east = latitudes[0], 1 - latitudes[0]
    steps, angle = _vector(cards, "CDELT{}", 2, 1), math.radians(number_in(cards, f"CROTA{north + 1}"))
    ratio = steps[north] / steps[east] if steps.all() else 1.0
    rotation = np.identity(2) * math.cos(angle)
    rotation[east, north], rotation[north, east] = -ratio * math.sin(angle), math.sin(angle) / ratio
    return rotation


def _regrid_physical(cards: Any, matrix: Doubles, shift: Doubles) -> None:
    """IRAF's map from the detector's pixels to the image's: LTM @ physical + LTV."""
    if any(re.fullmatch(r"LTV\d|LTM\d_\d", key) for key in cards):
        offsets = _vector(cards, "LTV{}", len(matrix), 0)
        scales = _matrix(cards, "LTM{}_{}", np.identity(len(matrix)))
        _store(cards, "LTV{}", offsets, np.linalg.solve(matrix, offsets - shift))
        _store(cards, "LTM{}_{}", scales, np.linalg.solve(matrix, scales))


def _respell_matrices(cards: Any) -> None:
    """PC001002, of the standard's drafts, as PC1_2."""
    for old in filter(None, map(_OLD_MATRIX.fullmatch, list(cards))):
        cards.setdefault(f"{old[1]}{old[2] or old[3]}_{old[4]}", cards.pop(old[0]))


def _scale_sizes(cards: Any, matrix: Doubles) -> None:
    for keys, factor in zip(_SIZES, np.hypot(*matrix[:2, :2]), strict=True):
        _change(cards, {key: cards[key] * factor for key in keys if _has(cards, key)})


def _has(cards: Any, key: str) -> bool:
    return isinstance(cards.get(key), int | float)


def _entries(name: str, shape: tuple[int, ...]) -> list[tuple[str, tuple[int, ...]]]:
    """The keyword and the index of each element of a vector or a matrix."""
    indices = itertools.product(*map(range, shape))
    return [(name.format(*(i + 1 for i in index)), index) for index in indices]


def _vector(cards: Any, name: str, count: int, default: float) -> Doubles:
    return _matrix(cards, name, np.full(count, default, np.float64))


def _matrix(cards: Any, name: str, default: Doubles) -> Doubles:
    found = [number_in(cards, key, default[index]) for key, index in _entries(name, default.shape)]
    return np.reshape(found, default.shape)


def _store(cards: Any, name: str, before: Doubles, after: NDArray[Any]) -> None:
    """Writes the elements that have changed. A matrix gets all of the plane's four, or none."""
    changed = before != after
    if changed.ndim == 2:
        changed[:2, :2] = changed[:2, :2].any()
    _change(cards, {key: float(after[i]) + 0.0 for key, i in _entries(name, after.shape) if changed[i]})


def _change(cards: Any, values: Mapping[str, Any]) -> None:
    for key, value in values.items():
        if cards.get(key) != value:
            cards[key] = value
