"""MP4 with H.264, and WebM with VP9, through PyAV. A movie's header has one axis, of seconds."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
from numpy.typing import NDArray

from floatscope.gl import Descriptor, FloatscopeError

from .access import parallel
from .access.bands import Bands, rebanded

# By the container, which is the header's flavour. These qualities keep single pixels visible.
_CODECS = {
    "mp4": ("libx264", {"crf": "18"}),
    "webm": ("libvpx-vp9", {"crf": "20", "b": "0", "row-mt": "1", "cpu-used": "4"}),
}
# FFmpeg's numbers. The matrix is BT.601's, which is what a reader that ignores the tags assumes.
_TAGS = {"colorspace": 6, "color_range": 1, "color_primaries": 1, "color_trc": 13}
_WAITING = 4  # frames before the encoder


class Encoder:
    """Takes the frames that `converted` gives."""

    def __init__(self, file: BinaryIO, header: Descriptor, recipe: str) -> None:
        codec, options = _CODECS[header.flavour]
        if codec not in av.codecs_available:
            raise FloatscopeError(f"this build of PyAV lacks the encoder {codec}")
        self._container = av.open(file, "w", header.flavour)
        if recipe:
            self._container.metadata["comment"] = recipe
        rate = Fraction(1 / (header.stack[0].step or 1)).limit_denominator(1001)
        self._stream: Any = self._container.add_stream(codec, rate, options)
        self._count = 0
        context: Any = self._stream.codec_context
        context.width, context.height = _stored_size(header)
        context.pix_fmt, context.thread_type = "yuv420p", "AUTO"
        for name, number in _TAGS.items():
            setattr(context, name, number)

    def add(self, frame: av.VideoFrame) -> None:
        frame.pts, self._count = self._count, self._count + 1
        self._container.mux(self._stream.encode(frame))

    def finish(self) -> None:
        self._container.mux(self._stream.encode())
        self._container.close()

    def abandon(self) -> None:
        """Does nothing after `finish`."""
        with suppress(av.FFmpegError, OSError):
            self._container.close()


def write(path: Path, header: Descriptor, bands: Bands, recipe: str) -> None:
    """Drawing, converting and encoding each have threads of their own, so the slowest sets the pace."""
    pictures, size = rebanded(header, bands, header.height), 4 * header.width * header.height
    waiting: deque[Future[None]] = deque()
    with path.open("wb") as file:
        encoder = Encoder(file, header, recipe)
        try:
            with (
                ThreadPoolExecutor(1, "floatscope-encode") as thread,
                parallel.mapped(partial(converted, header), pictures, 4 * size) as frames,
            ):
                for frame in frames:
                    waiting.append(thread.submit(encoder.add, frame))
                    if len(waiting) > _WAITING:
                        waiting.popleft().result()
            for future in waiting:
                future.result()
            encoder.finish()
        finally:
            encoder.abandon()


def converted(header: Descriptor, rgba: NDArray[np.uint8]) -> av.VideoFrame:
    width, height = _stored_size(header)
    if (width, height) != (header.width, header.height):
        rgba = np.pad(rgba, ((0, height - header.height), (0, width - header.width), (0, 0)), "edge")
    frame = av.VideoFrame.from_numpy_buffer(rgba, "rgba")
    return frame.reformat(format="yuv420p", dst_colorspace="ITU601", dst_color_range="MPEG")


def omissions(header: Descriptor) -> list[str]:
    if (size := _stored_size(header)) == (header.width, header.height):
        return []
    return ["Players need even sides, so its last row or column is repeated to make {} × {}.".format(*size)]


def recipe(path: Path) -> str | None:
    with path.open("rb") as file:
        kind = "mp4" if file.read(8).endswith(b"ftyp") else "webm"  # named, so that no other reader is tried
        file.seek(0)
        with av.open(file, "r", kind, metadata_errors="replace") as container:
            said = {key.lower(): text for key, text in container.metadata.items()}.get("comment", "")
    return said if said.startswith("version = ") else None


def _stored_size(header: Descriptor) -> tuple[int, int]:
    """H.264 with halved colour, which is all that many players take, has no odd sizes."""
    even = header.flavour == "mp4"
    return header.width + header.width % 2 * even, header.height + header.height % 2 * even
