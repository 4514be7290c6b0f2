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


def read(request: ReadRequest) -> StoredRaster:
    head = first_bytes(request.path)[0]
    container = BY_KEY["tiff" if head.startswith((b"II", b"MM")) else "hdf5"]
    kind = signatures.scan_in_container(request.path, head) or signatures.PARK
    source: StoredRaster
    if BY_KEY["topography"].missing():
        source = container.module().read(request)
        request.notes.append(
            "These are not its calibrated heights, which need `pip install SurfaceTopography`."
        )
        return source
    if re.fullmatch(
        r"\d+(:.*)?|(?i:[RGBA]|colou?r|stack)", request.select or ""
    ):  # the container's numbers and views
        source = container.module().read(request)
        return source
    if container.key == "hdf5":  # the library would follow any link
        container.module().check_references(request)
    topography = BY_KEY["topography"].module()
    try:
        source = topography.read_as(kind.name, replace(request, notes=(notes := [])))
    except topography.NoSuchChannelError:
        with suppress(FloatscopeError):
            source = container.module().read(request)
            return source
        raise
    except Exception as error:  # on a file that it cannot read, the library raises every type there is
        source = container.module().read(request)
        request.notes.append(f"These are not its calibrated heights, which cannot be read ({error}).")
        return source
    request.notes.extend(notes)
    return source
