"""FITS. astropy parses headers and decompresses tiles; plain data is read and written by region."""

import io
import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import numpy as np
from astropy.io import fits
from numpy.typing import NDArray

from floatscope.gl import Descriptor, FloatscopeError, Grid

from ..data.notes import noting_warnings
from ..data.packing import Packing
from .access.arrays import array_source
from .access.bands import Bands, as_planes, write_planes
from .access.flat import FlatArray
from .access.limits import check_size
from .axis_record import record, restored
from .captions import image_name
from .contract import ReadRequest, StoredRaster
from .failures import truncated
from .fits_axes import LABEL, describe, is_celestial, number_in, read_axis
from .fits_cards import AXES, OF_AXES, RECIPE, STALE, carried_over, loses_sip
from .integers import nodata_of
from .units import canonical

_DTYPES = {8: "u1", 16: ">i2", 32: ">i4", 64: ">i8", -32: ">f4", -64: ">f8"}
_BLOCK = 2880


def read(request: ReadRequest) -> StoredRaster:
    file = request.open_unzipped()
    with noting_warnings(request.notes):
        primary = fits.Header.fromfile(file, padding=False)
        if min(claimed := [primary.get(f"NAXIS{i}", 0) for i in (2, 1)]) > 0:
            check_size(claimed)  # astropy starts by seeking past the data
        file.seek(0)
        hdus = fits.open(file, memmap=False, do_not_scale_image_data=True, ignore_missing_simple=True)
        images = {
            f"HDU {i} ({hdu.name})" if hdu.name else f"HDU {i}": (i, hdu)
            for i, hdu in enumerate(hdus)
            if hdu.is_image and len(hdu.shape) > 1 and min(hdu.shape) > 0
        }
        if not images:
            raise FloatscopeError("it holds no image, only tables, spectra or empty HDUs, or it is truncated")
        aliases = {
            name: (str(i), f"HDU {i}", hdu.name, f"{hdu.name},{hdu.ver}") for name, (i, hdu) in images.items()
        }
        choice = request.choose(aliases, next((name for name in images if name.endswith("(SCI)")), None))
        number, hdu = images[choice.name]
        cards = _readable(hdu.header)
        if number and not hdus[0].shape and cards.get("INHERIT", True):
            general = [card for card in _readable(hdus[0].header).cards if not STALE.fullmatch(card.keyword)]
            cards.extend(
                [card for card in general if not OF_AXES.fullmatch(card.keyword)], unique=True, strip=False
            )
        place = hdus.fileinfo(number) if isinstance(hdu, fits.CompImageHDU) else hdu.fileinfo()

    if isinstance(hdu, fits.CompImageHDU):
        if (end := place["datLoc"] + place["datSpan"] - _BLOCK) > (size := file.seek(0, io.SEEK_END)):
            raise truncated(end, size)
        array, chunks = hdu.section, hdu.tile_shape
    else:
        dtype = np.dtype(_DTYPES[cards["BITPIX"]])
        array, chunks = FlatArray(file, place["datLoc"], hdu.shape, dtype), None
    source = _described(array, cards, hdus, request.notes, chunks)
    return replace(source, choice=choice, colour=source.colour and replace(source.colour, choice=choice))


def in_memory(values: NDArray[Any], cards: Any, hdus: Any, notes: list[str]) -> StoredRaster:
    """An HDU's data as astropy gives it, which is scaled unless it still has the type of the file's."""
    cards = _readable(cards)
    if values.dtype.name != np.dtype(_DTYPES.get(cards.get("BITPIX"), "?")).name:
        for key in ("BSCALE", "BZERO", "BLANK"):
            cards.remove(key, ignore_missing=True)
    return _described(values, cards, hdus, notes, None)


def _described(array: Any, cards: Any, hdus: Any, notes: list[str], chunks: Any) -> StoredRaster:
    shape = tuple(array.shape)
    with noting_warnings(notes):
        # An export's labels are written afresh, for whichever axes are then left.
        kept = [card for card in cards.cards if not (AXES in cards and LABEL.fullmatch(card.keyword))]
        text = fits.Header(kept).tostring()
    axes = [read_axis(cards, hdus, len(shape) - i, size, notes) for i, size in enumerate(shape[:-2])]
    if any(is_celestial(cards, len(shape) - i) for i, axis in enumerate(axes) if axis.size > 1):
        notes.append("Its first two axes are not both on the sky, but are shown as columns and rows.")
    source = array_source(array, stack=axes, chunks=chunks)
    header = restored(source.header, unquote(str(cards.get(AXES, ""))), notes)
    numbers = {axis.name: (len(shape) - i, axis.size) for i, axis in enumerate(header.stack)}
    native = {**header.native, "fits": text, "axes": numbers}
    unit = str(cards.get("BUNIT") or "").strip()
    header = replace(header, grid=_grid(cards), unit=unit, flavour="fits", native=native)
    metadata = {
        key: list(cards[key]) if key in ("COMMENT", "HISTORY") else cards[key]
        for key in dict.fromkeys(cards)
        if key
    }
    source = _scaled(replace(source, header=header, metadata=metadata, colour=None), cards)
    return replace(source, colour=_as_colour(source)) if shape[:-2] == (3,) else source


def _as_colour(source: StoredRaster) -> StoredRaster:
    """Three planes as red, green and blue, which is how astrophotographers' programs store colour."""

    def fetch(_: int, rows: slice, columns: slice) -> NDArray[Any]:
        return np.dstack([source.fetch(plane, rows, columns) for plane in range(3)])

    return replace(source, header=replace(source.header, stack=(), channels=3), fetch=fetch)


def _readable(cards: Any) -> Any:
    """A copy of a header without the cards that cannot be parsed."""
    kept = []
    for card in cards.copy().cards:
        try:
            card.verify("silentfix+exception")
            fits.Card.fromstring(card.image).verify("exception")
        except (fits.VerifyError, ValueError):
            if card.keyword in ("BSCALE", "BZERO", "BLANK"):
                raise
        else:
            kept.append(card)
    return fits.Header(kept)


def _scaled(source: StoredRaster, cards: Any) -> StoredRaster:
    scale, zero, blank = float(cards.get("BSCALE", 1)), cards.get("BZERO", 0), cards.get("BLANK")
    missing = (blank,) if isinstance(blank, int) and source.dtype.kind != "f" else ()
    half = 2 ** (8 * source.dtype.itemsize - 1)
    if source.dtype.kind != "i" or (scale, zero) != (1, half):
        return replace(source, packings=(Packing(missing, scale, float(zero)),))
    # FITS's way to store unsigned integers. Undone in integers, it is exact at 64 bits too.
    unsigned = np.dtype(f"u{source.dtype.itemsize}")

    def fetch(layer: int, rows: slice, columns: slice) -> NDArray[Any]:
        values = source.fetch(layer, rows, columns).astype(unsigned)
        values ^= unsigned.type(half)
        return values

    packing = Packing(tuple(value + half for value in missing))
    return replace(source, fetch=fetch, dtype=unsigned, dtype_name=source.dtype.name, packings=(packing,))


def _grid(cards: Any) -> Grid:
    bottom_up = str(cards.get("ROWORDER")).upper() != "TOP-DOWN"
    units = [canonical(cards.get(f"CUNIT{i}")) or "deg" * is_celestial(cards, i) for i in (1, 2)]
    has_cd = any(f"CD{i}_{j}" in cards for i in (1, 2) for j in (1, 2))

    def matrix(i: int, j: int) -> float:
        if has_cd:
            return number_in(cards, f"CD{i}_{j}")
        default = any(f"PC{n}_{n}" in cards for n in (1, 2))
        return number_in(cards, f"CDELT{i}", default) * number_in(cards, f"PC{i}_{j}", i == j)

    x, y = (math.hypot(matrix(1, j), matrix(2, j)) for j in (1, 2))
    if not (x and y) or units[0] != units[1]:  # a spectrum's wavelength against angle has no pixel size
        return Grid(bottom_up=bottom_up)
    return Grid((x, y), units[0], bottom_up)


def headed(header: Descriptor) -> tuple[Any, tuple[int, ...], bytes]:
    """The cards that describe a result, the shape that they give it, and the extensions that they name."""
    header = as_planes(header)
    with noting_warnings():
        cards, shape, axes = carried_over(header)
        if header.unit:
            cards["BUNIT"] = re.sub(r"[^ -~]", "?", header.unit.replace("µ", "u"))
        if not header.grid.bottom_up:
            cards["ROWORDER"] = "TOP-DOWN"
        return cards, shape, describe(cards, axes, image_name(header))


def write(path: Path, header: Descriptor, bands: Bands, recipe: str) -> None:
    (cards, shape, extensions), header = headed(header), as_planes(header)
    with noting_warnings():
        # A header is ASCII, and quotes and ampersands trip readers of continued cards.
        for key, value in ((RECIPE, recipe), (AXES, record(header, coordinates=False))):
            if value:
                cards["LONGSTRN"] = "OGIP 1.0"
                cards[key] = quote(value, safe='=[]",:/')
        # FITS has no unsigned 16 bits: they are stored as signed ones, less an offset.
        zero, floats = 2**15 * (header.dtype == np.uint16), header.dtype.kind == "f"
        if zero:
            cards["BSCALE"], cards["BZERO"] = 1, zero
        if (nodata := nodata_of(header)) is not None:
            cards["BLANK"] = nodata - zero
        sizes = [(f"NAXIS{i}", size) for i, size in enumerate(reversed(shape), 1)]
        bits = (-8 if floats else 8) * header.dtype.itemsize
        first = fits.Header([("SIMPLE", True), ("BITPIX", bits), ("NAXIS", len(shape)), *sizes])
        text = fits.Header([*first.cards, *cards.cards]).tostring()
    with path.open("wb") as file:
        file.write(text.encode("ascii"))
        stored = (band ^ np.uint16(zero) for band in bands) if zero else bands
        write_planes(file, stored, header.height, header.dtype.newbyteorder(">"))
        file.write(bytes(-file.tell() % _BLOCK) + extensions)


def omissions(header: Descriptor) -> list[str]:
    return [
        "Its WCS lacks its source's SIP distortion, which FITS allows only in the first two axes."
    ] * loses_sip(header)


def recipe(path: Path) -> str | None:
    with noting_warnings(), path.open("rb") as file, fits.open(file, memmap=False) as hdus:
        return unquote(str(hdus[0].header.get(RECIPE, "")))
