"""OpenEXR. Its library decodes a file whole; only the chosen channels are kept."""

import contextlib
import io
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import OpenEXR

from floatscope.gl import Descriptor, FloatscopeError, Grid

from .access.arrays import array_source
from .access.bands import Bands, rebanded
from .access.limits import check_decodable
from .captions import image_name, layer_captions, printable
from .contract import ReadRequest, StoredRaster
from .failures import silencing_stderr, truncated
from .luminance_chroma import to_rgb

_RECIPE, _BOTTOM_UP = "floatscope:recipe", "floatscope:bottomUp"
_NOT_COPIED = {"name", "version", "chunkCount", "dwaCompressionLevel", _RECIPE, _BOTTOM_UP}


def read(request: ReadRequest) -> StoredRaster:
    headers = _headers(request.path)
    images: dict[str, tuple[int, list[str]]] = {}
    aliases: dict[str, list[str]] = {}
    for part, said in enumerate(headers):
        (left, top), (right, bottom) = (map(int, corner) for corner in said["dataWindow"])
        check_decodable((len(headers), bottom - top + 1, right - left + 1, len(said["channels"])), 2)
        if said.get("type") in (OpenEXR.deepscanline, OpenEXR.deeptile):
            request.notes.append(f"Part {part} holds deep data, which is not read.")
            continue
        title = said.get("name") or f"part {part}"
        for label, channels in _images([channel.name for channel in said["channels"]]):
            name = f"{title}/{label}" if len(headers) > 1 else label
            images[name] = part, channels
            spelled = (f"part {part} channel{s} {','.join(channels)}" for s in ("", "s"))
            aliases[name] = [label, title, f"part {part}", f"layer {part}", str(part), *spelled]
    if not images:
        raise FloatscopeError("it holds only deep data, which is not supported")
    choice = request.choose(aliases)
    part, channels = images[choice.name]
    said = headers[part]

    with silencing_stderr(), contextlib.redirect_stdout(io.StringIO()):  # it warns, and drops the part
        parts = OpenEXR.File(str(request.path), separate_channels=True).parts
    if len(parts) < len(headers):
        raise FloatscopeError("it is truncated, or its pixel data is damaged")
    planes = [parts[part].channels[name].pixels for name in channels]
    if _is_luminance_chroma(channels):
        planes[:3] = to_rgb(planes[0], planes[1], planes[2], said.get("chromaticities"))
        channels = [channels[0][:-1] + letter for letter in "RGBA"[: len(planes)]]
    values = np.stack(planes, axis=-1) if len(planes) > 1 else planes[0]
    source = array_source(values, grid=Grid(bottom_up=_BOTTOM_UP in said), colour=len(planes) > 1)
    kept = {
        key: value
        for key, value in said.items()
        if key not in _NOT_COPIED
        and (isinstance(value, str | int | float) or key in ("chromaticities", "displayWindow"))
    }
    native = {"exr": kept, "corner": tuple(map(int, said["dataWindow"][0])), "channels": channels}
    metadata = {**said, "channels": [channel.name for channel in said["channels"]]}
    header = replace(source.header, flavour="exr", native=native)
    return replace(source, header=header, choice=choice, metadata=metadata)


def _check_whole(path: Path) -> None:
    """Walks to the last chunk. The library finds truncation too, but only once it has decoded the rest."""
    size = path.stat().st_size
    with path.open("rb") as file:

        def take(count: int) -> int:
            if file.tell() + count > size:
                raise truncated(file.tell() + count, size)
            return int.from_bytes(file.read(count), "little")

        def skip_text() -> bool:
            return bool(bytes(iter(lambda: take(1), 0)))

        flags = take(8) >> 32
        tiled, deep, multipart = (bool(flags & bit) for bit in (0x200, 0x800, 0x1000))
        while True:
            while skip_text():  # an attribute's name, then its type and its value
                skip_text()
                file.seek(take(4), io.SEEK_CUR)
            if not multipart or not take(1):
                break
            file.seek(-1, io.SEEK_CUR)
        first = last = take(8)
        while file.tell() < first:  # the table of offsets ends where the first chunk starts
            offset = take(8)
            first, last = min(first, offset), max(last, offset)
        file.seek(min(last, 2 * size))
        take(4)
        if not (deep or multipart):
            take(12 * tiled)
            if (end := take(4) + file.tell()) > size:
                raise truncated(end, size)


def _headers(path: Path) -> list[dict[str, Any]]:
    _check_whole(path)
    with silencing_stderr():
        return [dict(part.header) for part in OpenEXR.File(str(path), header_only=True).parts]


def _images(channels: list[str]) -> Iterator[tuple[str, list[str]]]:
    """What a part can show, the most plausible first: each layer's colour, then every channel alone."""
    by_name = {name.upper(): name for name in channels}
    layers = {name[: name.rfind(".") + 1] for name in channels}
    for layer in sorted(layers, key=lambda layer: (layer != "", not layer.endswith("Combined."), layer)):
        for model in (("R", "G", "B", "A"), ("Y", "RY", "BY", "A")):
            found = [by_name.get(layer.upper() + letters, "") for letters in model]
            if all(found[:3]):
                yield layer[:-1] or ("RGBA" if found[3] else "RGB"), [name for name in found if name]
                break
    order = {"Y": 0, "R": 1, "G": 2, "B": 3, "Z": 4, "A": 6}
    for name in sorted(
        channels, key=lambda name: (name[: name.rfind(".") + 1], order.get(name.split(".")[-1], 5))
    ):
        yield name, [name]


def _is_luminance_chroma(channels: list[str]) -> bool:
    return len(channels) > 2 and channels[1].upper().rpartition(".")[2] == "RY"


def write(path: Path, header: Descriptor, bands: Bands, recipe: str) -> None:
    """Each layer becomes a part, named after it."""
    names = header.native.get("channels", ())
    if len(names) != header.channels:
        names = "RGBA"[: header.channels] if header.channels > 1 else "Y"
    corner = np.array(header.native.get("corner", (0, 0)), np.int32) + np.array(header.origin[::-1], np.int32)
    window = (corner, corner + np.array([header.width - 1, header.height - 1], np.int32))
    said = {"displayWindow": window, **header.native.get("exr", {}), "dataWindow": window}
    said |= {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    said |= {
        key: value for key, value in ((_RECIPE, recipe), (_BOTTOM_UP, int(header.grid.bottom_up))) if value
    }
    parts, titles = [], _part_names(header)
    for number, layer in enumerate(rebanded(header, bands, header.height)):
        try:
            with np.errstate(over="raise"):
                planes = {name: layer[..., i].astype(np.float32, order="C") for i, name in enumerate(names)}
        except FloatingPointError:
            raise FloatscopeError(
                "its values are beyond the range of OpenEXR's float32. Write a .tif"
            ) from None
        parts.append(OpenEXR.Part(dict(said), planes, titles[number]))
    # Given a name, the library ignores errors in its last writes, and a full disk would go unnoticed.
    encoded = io.BytesIO()
    OpenEXR.File(parts).write(encoded)
    path.write_bytes(encoded.getbuffer())


def _part_names(header: Descriptor) -> list[str]:
    """No two may be the same."""
    if header.layers == 1:
        return [image_name(header)]
    names = list(map(printable, layer_captions(header)))
    usable = any(axis.labels for axis in header.stack) and len(set(names)) == header.layers and all(names)
    return names if usable else [f"layer {number}" for number in range(header.layers)]


def recipe(path: Path) -> str | None:
    return str(_headers(path)[0].get(_RECIPE, ""))
