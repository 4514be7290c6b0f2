"""The cards of a FITS source that an export carries over, made true of the result's pixels and axes."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from astropy.io import fits

from floatscope.gl import RESLICED, Affine, Axis, Descriptor, Grid

from .fits_axes import LABEL, ascii_unit
from .fits_distortion import drop_sip
from .fits_wcs import regrid, unpair

RECIPE, AXES = "FSRECIPE", "FSAXES"
# Cards about the stored values, the file's structure, or distortion tables in HDUs that an export lacks.
STALE = re.compile(
    r"SIMPLE|XTENSION|BITPIX|NAXIS\d*|EXTEND|NEXTEND|[PG]COUNT|GROUPS|INHERIT|EXTNAME|EXTVER|BSCALE|BZERO|Z?BLANK"
    rf"|BUNIT|DATAM(IN|AX)|Z?(CHECK|DATA)SUM|ROWORDER|{RECIPE}|{AXES}|C[PQ](DIS|ERR)\d|D[PQ]\d.*|D2IM.*|NPOLEXT"
)
# World-coordinate cards, with the numbers of the axes that they belong to.
OF_AXES = re.compile(
    r"(CTYPE|CUNIT|CRVAL|CRPIX|CDELT|CROTA|CNAME|CRDER|CSYER|LTV)(\d)()()([A-Z]?)"
    r"|(PC|CD|LTM)0*(\d)(_0*|0+)(\d)([A-Z]?)"
    r"|(PV|PS)(\d)(_\d+)()([A-Z]?)"
)
_SECTIONS = ("DATASEC", "BIASSEC", "TRIMSEC")  # ranges of the source's own pixels


class Layout(NamedTuple):
    cards: Any
    shape: tuple[int, ...]
    axes: dict[int, Axis]  # the stack's, by their numbers


def carried_over(header: Descriptor) -> Layout:
    header = _from_the_side(header)
    sizes = [axis.size for axis in header.stack] + [header.channels] * (header.channels > 1)
    stack = {len(sizes) + 2 - i: axis for i, axis in enumerate(header.stack)}
    if "fits" not in header.native:
        cards = fits.Header()
        _calibrate(cards, header.grid)
        return Layout(cards, (*sizes, header.height, header.width), stack)

    source_axes: Mapping[str, tuple[int, int]] = header.native["axes"]
    kept = {  # by their numbers in the source
        source_axes[axis.name][0]: axis
        for axis in header.stack
        if axis.name in source_axes and (axis.picked or axis.size == source_axes[axis.name][1])
    }
    picked = {number: axis.picked for number, axis in kept.items() if axis.picked}
    cards = cards_of(header, picked)
    for key in set(cards):
        if STALE.fullmatch(key) or (picked and LABEL.fullmatch(key)):
            cards.remove(key, remove_all=True)
    long = [number for number, size in source_axes.values() if size > 1]
    if header.channels == 1 and list(kept) == long and len(kept) == len(stack):
        # Length-1 axes come back, with their coordinates.
        sizes, stack = [kept[n].size if n in kept else 1 for n, _ in source_axes.values()], kept
    else:
        numbers = {old: new for old in kept for new in stack if stack[new] is kept[old]}
        cards = _renumbered(cards, {1: 1, 2: 2} | numbers)
    return Layout(cards, (*sizes, header.height, header.width), stack)


def cards_of(header: Descriptor, picked: Mapping[int, range] | None = None) -> Any:
    """All the source's cards, made true of the pixels of `header`. `picked` is as for `regrid`."""
    cards = fits.Header.fromstring(header.native["fits"])
    regrid(cards, header.to_base, picked or {})
    if header.to_base != Affine() or header.base not in (None, (header.width, header.height, "")):
        for key in _SECTIONS:
            cards.remove(key, ignore_missing=True)
    if header.grid.stated and not (cards.get("CTYPE1") or cards.get("CTYPE2")):  # a WCS stays, as a CRS does
        _calibrate(cards, header.grid)
    return cards


def _calibrate(cards: Any, grid: Grid) -> None:
    """Gives the first two axes the grid's pixel size, in place of any that they had."""
    for key in [key for key in cards if re.fullmatch(r"(CD|PC)[12]_[12]", key)]:
        del cards[key]
    has_cd = any(re.fullmatch(r"CD\d_\d", key) for key in cards)  # for further axes; it overrules CDELT
    for i, size in enumerate(grid.pixel_size or (), 1):
        cards[f"CD{i}_{i}" if has_cd else f"CDELT{i}"] = size
        cards[f"CUNIT{i}"] = ascii_unit(grid.unit)


def loses_sip(header: Descriptor) -> bool:
    """SIP holds only for the first two axes, so a reslice ends it."""
    before = header
    while RESLICED in before.native:
        before = before.native[RESLICED][0]
    return before is not header and "A_ORDER =" in before.native.get("fits", "")


def _from_the_side(header: Descriptor) -> Descriptor:
    """A resliced cube, as if its file had had its axes in that order."""
    if RESLICED not in header.native:
        return header
    before, columns = header.native[RESLICED]
    if "fits" not in (before := _from_the_side(before)).native:
        return header
    cards, shape, axes = carried_over(before)
    along = next(number for number, axis in axes.items() if axis is before.stack[before.extent.axis])
    numbers = {number: number for number in range(1, len(shape) + 1)}
    numbers |= {2: 1, along: 2, 1: along} if columns else {along: 2, 2: along}
    if str(cards.get(f"CTYPE{along}")).endswith("-TAB"):  # only the stack's axes get tables
        del numbers[along]
    drop_sip(cards)
    axes[along] = before.resliced(columns=columns).stack[before.extent.axis]
    every = {n: axes.get(n, Axis(f"axis {n}", shape[-n])) for n in range(len(shape), 2, -1)}
    said = {axis.name: (number, axis.size) for number, axis in every.items()}
    stack = tuple(_since(axis, {one.name: one for one in axes.values()}) for axis in header.stack)
    return replace(header, stack=stack, native={"fits": _renumbered(cards, numbers).tostring(), "axes": said})


def _since(axis: Axis, earlier: Mapping[str, Axis]) -> Axis:
    """With `picked` counted among the positions that the axis had earlier."""
    now, then = axis.picked, earlier.get(axis.name, axis).picked
    if not (now and then):
        return axis
    start, step = then.index(now.start), now.step // then.step
    return replace(axis, picked=range(start, start + step * len(now), step))


def _renumbered(cards: Any, numbers: Mapping[int, int]) -> Any:
    """Axes that have no new number are left out."""
    unpair(cards, numbers)
    result = fits.Header()
    for card in cards.cards:
        if match := OF_AXES.fullmatch(card.keyword):
            stem, first, joint, second, alternative = (group for group in match.groups() if group is not None)
            if int(first) in numbers and (not second or int(second) in numbers):
                rest = f"_{numbers[int(second)]}" if second else joint
                keyword = f"{stem}{numbers[int(first)]}{rest}{alternative}"
                result.append((keyword, card.value, card.comment), end=True)
        elif not card.keyword.startswith("WCSAXES"):
            result.append(card, useblanks=False, end=True)
    return result
