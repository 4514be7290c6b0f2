"""A glTF file's JSON, and the arrays that it points to."""

import base64
import json
import struct
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import FloatscopeError

from ..access.limits import check_decodable, local_file
from ..contract import ReadRequest
from ..failures import truncated

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class GltfFile:
    def __init__(self, request: ReadRequest) -> None:
        data = request.path.read_bytes()
        text, embedded = _chunks(data) if data.startswith(b"glTF") else (data, b"")
        self.tree: dict[str, Any] = json.loads(text)
        if not str(self.tree["asset"]["version"]).startswith("2"):
            raise FloatscopeError("only glTF 2 is read")
        for extension in self.tree.get("extensionsRequired", ()):
            if "compression" in extension:
                raise FloatscopeError(f"it needs {extension!r}: export it again without compression")
        self.buffers = [_buffer(request, entry, embedded) for entry in self.tree.get("buffers", ())]

    def array(self, number: int) -> NDArray[Any]:
        """An accessor, as (element, component)."""
        entry = self.tree["accessors"][number]
        shape, dtype = (entry["count"], _WIDTHS[entry["type"]]), np.dtype(_COMPONENTS[entry["componentType"]])
        check_decodable(shape, dtype.itemsize)
        values = self._view(entry, shape, dtype) if "bufferView" in entry else np.zeros(shape, dtype)
        if sparse := entry.get("sparse"):
            kind = np.dtype(_COMPONENTS[sparse["indices"]["componentType"]])
            values = values.copy()
            changed = self._view(sparse["indices"], (sparse["count"], 1), kind)[:, 0]
            values[changed] = self._view(sparse["values"], (sparse["count"], shape[1]), dtype)
        return np.maximum(values / np.iinfo(dtype).max, -1) if entry.get("normalized") else values

    def as_glb(self) -> bytes:
        """One GLB that refers to no other file, so that whoever reads it has nothing to fetch."""
        starts = np.cumsum([0, *(len(_padded(buffer)) for buffer in self.buffers)]).tolist()
        views = [
            {**view, "buffer": 0, "byteOffset": view.get("byteOffset", 0) + starts[view["buffer"]]}
            for view in self.tree.get("bufferViews", ())
        ]
        tree = {**self.tree, "buffers": [{"byteLength": starts[-1]}], "bufferViews": views, "images": []}
        text = _padded(json.dumps(tree).encode())
        head = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + starts[-1], len(text), b"JSON")
        return b"".join([head, text, struct.pack("<I4s", starts[-1], b"BIN\0"), *map(_padded, self.buffers)])

    def _view(self, entry: dict[str, Any], shape: tuple[int, int], dtype: np.dtype[Any]) -> NDArray[Any]:
        view = self.tree["bufferViews"][entry["bufferView"]]
        offset = view.get("byteOffset", 0) + entry.get("byteOffset", 0)
        stride = view.get("byteStride") or shape[1] * dtype.itemsize
        return np.ndarray(shape, dtype, self.buffers[view["buffer"]], offset, (stride, dtype.itemsize))


def _chunks(data: bytes) -> tuple[bytes, bytes]:
    """The JSON and the binary chunk of a GLB."""
    needed = max(20, int.from_bytes(data[8:12], "little"))
    if len(data) < needed:
        raise truncated(needed, len(data))
    end = 20 + int.from_bytes(data[12:16], "little")
    return data[20:end], data[end + 8 : needed]


def _buffer(request: ReadRequest, entry: dict[str, Any], embedded: bytes) -> bytes:
    uri, data = entry.get("uri", ""), embedded
    if uri.startswith("data:"):
        data = base64.b64decode(uri.partition(",")[2])
    elif uri:
        request.files.append(local_file(unquote(uri), request.path.parent))
        data = request.files[-1].read_bytes()
    if len(data) < entry["byteLength"]:
        raise truncated(entry["byteLength"], len(data))
    return data


def _padded(data: bytes) -> bytes:
    return data + b" " * (-len(data) % 4)
