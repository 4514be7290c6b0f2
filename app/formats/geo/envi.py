"""ENVI, and ESRI's .bil and .flt: a .hdr beside raw values. Either file opens the pair."""

import math
import re
from pathlib import Path

from floatscope.gl import FloatscopeError, decode_text

from ..contract import ReadRequest, StoredRaster
from ..failures import truncated
from ..registry import BY_KEY, raster_header
from . import gdal


def read(request: ReadRequest) -> StoredRaster:
    data = _data_file(request.path) if request.path.suffix.lower() == ".hdr" else request.path
    header = raster_header(data)
    if header is None:
        raise FloatscopeError("an ENVI header must end in .hdr, and lie beside its data")
    text = decode_text(header.read_bytes())
    source = gdal.read(request, "ENVI" if text.startswith("ENVI") else "EHdr", data)
    offset = re.search(r"(?im)^\s*(?:header offset\s*=|skipbytes)\s*(\d+)", text)
    needed = math.prod(source.shape) * source.dtype.itemsize + (int(offset[1]) if offset else 0)
    packed = re.search(r"(?im)^\s*(file compression\s*=\s*1|nbits\s+[1-7]\b)", text)
    if not packed and needed > (size := data.stat().st_size):  # GDAL would read zeros
        raise truncated(needed, size)
    return source


def _data_file(header: Path) -> Path:
    suffixes = [suffix for suffix in ("", *BY_KEY["envi"].suffixes, ".raw", ".bin") if suffix != ".hdr"]
    for suffix in (*suffixes, *map(str.upper, suffixes)):
        if (data := header.with_name(header.stem + suffix)).is_file():
            return data
    raise FloatscopeError(f"it is only a header, and no data file such as {header.stem}.img lies beside it")
