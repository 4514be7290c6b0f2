"""Scans that are stored as a TIFF or as HDF5, where a plain reader finds a thumbnail or unscaled counts.

They open as calibrated heights. The container's own images stay within reach, under their own names.
"""

import re
from contextlib import suppress
from dataclasses import replace

from floatscope.gl import FloatscopeError

from .. import signatures
from ..contract import ReadRequest, StoredRaster
from ..registry import BY_KEY, first_bytes

_CONTAINERS_OWN = re.compile(r"\d+(:.*)?|(?i:[RGBA]|colou?r|stack)")  # its numbers and views


def read(request: ReadRequest) -> StoredRaster:
    head = first_bytes(request.path)[0]
    container = BY_KEY["tiff" if head.startswith((b"II", b"MM")) else "hdf5"]
    kind = signatures.scan_in_container(request.path, head) or signatures.PARK

    def uncalibrated(reason: str = "") -> StoredRaster:
        source: StoredRaster = container.module().read(request)
        if reason:
            request.notes.append(f"These are not its calibrated heights, which {reason}.")
        return source

    if BY_KEY["topography"].missing():
        return uncalibrated("need `pip install SurfaceTopography`")
    if _CONTAINERS_OWN.fullmatch(request.select or ""):
        return uncalibrated()
    if container.key == "hdf5":  # the library would follow any link
        container.module().check_references(request)
    topography, attempt = BY_KEY["topography"].module(), replace(request, notes=[])
    try:
        heights: StoredRaster = topography.read_as(kind.name, attempt)
    except topography.NoSuchChannelError:
        with suppress(FloatscopeError):
            return uncalibrated()
        raise
    except Exception as error:  # on a file that it cannot read, the library raises every type there is
        return uncalibrated(f"cannot be read ({error})")
    request.notes.extend(attempt.notes)
    return heights
