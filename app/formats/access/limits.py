"""What a file may claim: how large it is, and which other files it refers to."""

import io
import math
import re
from collections.abc import Sequence
from pathlib import Path

from floatscope.gl import FloatscopeError

MAX_SIDE = 2**21
MAX_LAYERS = 2**20
MAX_VALUES = 2**38
MAX_DECODED_BYTES = 2**32  # of an image, strip or chunk that can only be decoded whole

# A URL, a driver's prefix, one of GDAL's virtual file systems or a Windows share. One letter is a drive.
_REMOTE = re.compile(r"\s*([a-z][\w+.-]+:|[/\\]vsi|[/\\]{2}|\\\?\?)", re.IGNORECASE)


def check_size(shape: Sequence[int], layers: int = 1) -> None:
    claim = f"it claims the shape {_times(shape)}"
    if min(shape) < 1:
        raise FloatscopeError(f"it holds no values: {claim}")
    if max(shape) > MAX_SIDE:
        raise FloatscopeError(f"{claim}, and the limit is {MAX_SIDE:,} along an axis")
    if layers > MAX_LAYERS:
        raise FloatscopeError(f"{claim}, and the limit is {MAX_LAYERS:,} layers")
    if math.prod(map(int, shape)) > MAX_VALUES:
        raise FloatscopeError(f"{claim}, and the limit is {MAX_VALUES:,} values")


def check_decodable(shape: Sequence[int], itemsize: int) -> None:
    if math.prod(map(int, shape)) * itemsize > MAX_DECODED_BYTES:
        raise FloatscopeError(
            f"it claims {_times(shape)} values that can only be decoded at once, "
            f"and the limit for that is {MAX_DECODED_BYTES >> 30} GiB"
        )


def read_whole(file: io.BufferedIOBase) -> bytes:
    """All that a stream unpacks to, if that is within the limit."""
    whole = io.BytesIO()
    while piece := file.read(1 << 20):
        whole.write(piece)
        if whole.tell() > MAX_DECODED_BYTES:
            raise FloatscopeError(f"it unpacks to more than the limit of {MAX_DECODED_BYTES >> 30} GiB")
    return whole.getvalue()


def local_file(name: str, folder: Path) -> Path:
    """The file that another one refers to as `name`. A remote name is refused before it is looked up."""
    if _REMOTE.match(name):
        raise FloatscopeError(f"it refers to '{name}', and only local files are read")
    path = folder / name
    if not path.is_file():
        raise FloatscopeError(f"it refers to '{name}', which is missing")
    return path


def _times(shape: Sequence[int]) -> str:
    return " × ".join(map(str, shape))
