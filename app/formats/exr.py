"""OpenEXR. Its library decodes a file whole; only the chosen channels are kept."""

import contextlib
import io
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import OpenEXR

from floatscope.gl import Descriptor, FloatscopeError, Grid, Region

from ..data.coordinates import DATA_WINDOW, DISPLAY_WINDOW, in_display_window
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
        window = _region(said["dataWindow"])
        check_decodable((len(headers), window.height, window.width, len(said["channels"])), 2)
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
        if key not in _NOT_COPIED and (isinstance(value, str | int | float) or key == "chromaticities")
    }
    native = {"exr": kept, "channels": channels, "part": part}
    native |= {DATA_WINDOW: _region(said["dataWindow"]), DISPLAY_WINDOW: _region(said["displayWindow"])}
    metadata = {**said, "channels": [channel.name for channel in said["channels"]]}
    light = len(planes) > 1 or (channels == ["Y"] and _RECIPE not in said)  # any export of one channel is Y
    header = replace(source.header, flavour="exr", native=native, is_light=light)
    return replace(source, header=header, choice=choice, metadata=metadata)


def data_window(path: Path, part: int) -> Region:
    """It decodes no pixel."""
    return _region(_headers(path)[part]["dataWindow"])


def _region(window: Any) -> Region:
    (left, top), (right, bottom) = (map(int, corner) for corner in window)
    return Region(left, top, right + 1, bottom + 1)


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
    names = _channel_names(header)
    said = {**header.native.get("exr", {}), **_windows(header)}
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


def _channel_names(header: Descriptor) -> Sequence[str]:
    """No two may be the same."""
    if own := [printable(name)[:63] for name in header.channel_names]:
        usable = all(own) and len(set(own)) == len(own)
        return own if usable else [f"channel {number}" for number in range(len(own))]
    if len(names := header.native.get("channels", ())) == header.channels:
        return list(names)
    return "RGBA"[: header.channels] if header.channels > 1 else "Y"


def _windows(header: Descriptor) -> dict[str, Any]:
    """The display window is scaled and turned with the pixels, and the data keeps its place in it."""
    data = display = header.extent.region()
    a, b, _, d, e, _ = header.to_base
    upright = abs(a * b) + abs(d * e) < 1e-9
    if (given := header.native.get(DISPLAY_WINDOW)) and upright:
        to_own = in_display_window(header).inverse
        xs, ys = (sorted(edges) for edges in zip(to_own(*given[:2]), to_own(*given[2:]), strict=True))
        # A pixel that lies partly outside is left out, as a bin leaves out a partial block.
        left, top = (math.ceil(edges[0] - 1e-6) for edges in (xs, ys))
        right, bottom = (math.floor(edges[1] + 1e-6) for edges in (xs, ys))
        display = Region(left, top, max(right, left + 1), max(bottom, top + 1))
        data, display = (one.moved(given.left - left, given.top - top) for one in (data, display))
    elif header.to_base.is_shift:
        data = display = header.to_base.covering(data)
    said: dict[str, Any] = {
        name: (np.array(window[:2], np.int32), np.array(window[2:], np.int32) - 1)
        for name, window in (("dataWindow", data), ("displayWindow", display))
    }
    if ratio := header.native.get("exr", {}).get("pixelAspectRatio"):
        said["pixelAspectRatio"] = math.hypot(ratio * a, d) / math.hypot(ratio * b, e)
    return said


def _part_names(header: Descriptor) -> list[str]:
    """No two may be the same."""
    if header.layers == 1:
        return [image_name(header)]
    names = list(map(printable, layer_captions(header)))
    usable = any(axis.labels for axis in header.stack) and len(set(names)) == header.layers and all(names)
    return names if usable else [f"layer {number}" for number in range(header.layers)]


def recipe(path: Path) -> str | None:
    return str(_headers(path)[0].get(_RECIPE, ""))
