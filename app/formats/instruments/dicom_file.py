"""One DICOM file: its header, what that says of each frame, and its frames' stored values."""

import io
import math
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pydicom
from numpy.typing import NDArray
from pydicom import uid
from pydicom.pixels import as_pixel_options

from floatscope.gl import FloatscopeError

from ...data.packing import Packing
from ..access.limits import check_decodable, check_size
from ..failures import truncated
from . import axes
from .dicom_codecs import decoder

_PIXELS = {0x10: "PixelData", 0x08: "FloatPixelData", 0x09: "DoubleFloatPixelData"}  # in group 7FE0
_UNDEFINED_LENGTH = 0xFFFFFFFF
_END_OF_FRAGMENTS = b"\xfe\xff\xdd\xe0"
_TAIL_BYTES = 1 << 20  # of padding and signatures, after the pixels
_UNITS = {"US": "", "NONE": "", "RELATIVE": "", "BQML": "Bq/ml", "CNTS": "counts", "GY": "Gy"}


class Frame(NamedTuple):
    file: "DicomFile"
    number: int
    position: tuple[float, ...]  # of its first pixel, in the patient's millimetres; empty if not known
    orientation: tuple[float, ...]  # the directions of a row, then of a column
    spacing: tuple[float, ...]  # between rows, then between columns, in millimetres
    packing: Packing
    unit: str
    echo: float  # the echo time, in ms
    turn: tuple[float, ...]  # orders the frames that lie in one place


class DicomFile:
    """It is open only during a call. Callers keep pydicom's warnings off the terminal."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file:
            self.header = header = pydicom.dcmread(file, stop_before_pixels=True, force=True)
            implicit, little = header.original_encoding
            plain = uid.ExplicitVRLittleEndian if little else uid.ExplicitVRBigEndian
            self.syntax = header.file_meta.get("TransferSyntaxUID") or (
                uid.ImplicitVRLittleEndian if implicit else plain
            )
            self._start, self._element, self._size = file.tell(), file.read(12), file.seek(0, io.SEEK_END)
        self._inflated: Any = None

    @property
    def has_image(self) -> bool:
        return bool(self.header.get("Rows") and self.header.get("Columns"))

    @property
    def lacks_image(self) -> bool:
        """Whether it is of a class that has one, and ends before it."""
        kind = self.header.file_meta.get("MediaStorageSOPClassUID")
        return not self.has_image and "Image Storage" in getattr(kind, "name", "")

    @property
    def series(self) -> str:
        return str(self.header.get("SeriesInstanceUID", ""))

    @property
    def shape(self) -> tuple[int, int, int]:
        return int(self.header.Rows), int(self.header.Columns), int(self.header.get("SamplesPerPixel") or 1)

    @property
    def count(self) -> int:
        return int(axes.number(self.header.get("NumberOfFrames")) or 1)

    def check_whole(self) -> None:
        if not self.has_image:
            raise FloatscopeError("it is truncated, or its pixels were removed")
        check_decodable(self.shape, 8)
        if self.syntax == uid.DeflatedExplicitVRLittleEndian:
            return
        start, length, _ = self._pixels()
        if length != _UNDEFINED_LENGTH:
            chroma = 2 / 3 if self.header.get("PhotometricInterpretation") == "YBR_FULL_422" else 1
            needed = int(self.count * math.prod(self.shape) * chroma * self.header.BitsAllocated / 8)
            if start + needed > self._size:
                raise truncated(start + needed, self._size)
            return
        with self.path.open("rb") as file:
            file.seek(self._size - 8)
            if not file.read().startswith(_END_OF_FRAGMENTS):
                file.seek(max(start, self._size - _TAIL_BYTES))
                if _END_OF_FRAGMENTS not in file.read():
                    raise FloatscopeError("it is truncated: its compressed pixels have no end")

    def values(self, number: int) -> NDArray[Any]:
        """A frame's stored values, with colour as red, green and blue."""
        options = as_pixel_options(self.header)
        codec = decoder(self.syntax)
        if self.syntax == uid.DeflatedExplicitVRLittleEndian:
            whole = self._inflated or pydicom.dcmread(self.path, force=True)
            self._inflated = whole if self.count > 1 else None
            return np.asarray(codec.as_array(whole, index=number, **options)[0])
        start, _, element = self._pixels()
        with self.path.open("rb") as file:
            file.seek(start)
            return np.asarray(codec.as_array(file, index=number, **options, **element)[0])

    def _pixels(self) -> tuple[int, int, dict[str, str]]:
        """Where the pixels start, their length in bytes, and what pydicom must be told of their element."""
        if len(self._element) < 12 - 4 * (
            implicit := self._element[4:6] not in (b"OB", b"OW", b"OF", b"OD", b"UN")
        ):
            raise FloatscopeError("it is truncated, or its pixels were removed")
        order = "<" if self.syntax.is_little_endian else ">"
        _, number, length = struct.unpack_from(order + ("HHI" if implicit else "HH4xI"), self._element)
        element = {
            "pixel_keyword": _PIXELS[number],
            "pixel_vr": "OW" if implicit else self._element[4:6].decode(),
        }
        return self._start + (8 if implicit else 12), length, element

    def frames(self) -> Iterator[Frame]:
        check_size((self.count, *self.shape), self.count)
        header = self.header
        shared = next(iter(header.get("SharedFunctionalGroupsSequence") or ()), None)
        each = header.get("PerFrameFunctionalGroupsSequence") or ()
        offsets = numbers_in(header, "GridFrameOffsetVector")  # of a dose
        order = [
            number_in(header, key)
            for key in ("TemporalPositionIdentifier", "TriggerTime", "AcquisitionNumber", "InstanceNumber")
        ]
        for number in range(self.count):
            groups = (each[number] if number < len(each) else None, shared)

            def part(name: str, groups: tuple[Any, ...] = groups) -> Any:
                """An enhanced file says in a group what others say at the top."""
                return next((group.get(name)[0] for group in groups if group and group.get(name)), header)

            place = part("PlanePositionSequence")
            position = numbers_in(place, "ImagePositionPatient", 3)
            orientation = numbers_in(part("PlaneOrientationSequence"), "ImageOrientationPatient", 6)
            if position and orientation and len(offsets) == self.count:
                shift = np.cross(orientation[:3], orientation[3:]) * (offsets[number] - offsets[0])
                position = tuple((position + shift).tolist())
            elif self.count > 1 and (place is header or not each):
                position = ()
            rescale = part("PixelValueTransformationSequence")
            yield Frame(
                self,
                number,
                position,
                orientation,
                numbers_in(part("PixelMeasuresSequence"), "PixelSpacing", 2),
                self._packing(rescale),
                self._unit(rescale),
                number_in(header, "EchoTime") or number_in(part("MREchoSequence"), "EffectiveEchoTime"),
                (number_in(part("FrameContentSequence"), "TemporalPositionIndex"), *order, number),
            )

    def _packing(self, rescale: Any) -> Packing:
        if self.header.get("ModalityLUTSequence") or self.shape[2] > 1:
            return Packing()
        slope = number_in(rescale, "RescaleSlope") or 1.0
        dose = number_in(self.header, "DoseGridScaling") or 1.0
        return Packing((), slope * dose, number_in(rescale, "RescaleIntercept") * dose)

    def _unit(self, rescale: Any) -> str:
        header = self.header
        table: Any = next(iter(header.get("ModalityLUTSequence") or ()), {})
        said = (
            header.get("DoseUnits")
            or header.get("Units")
            or table.get("ModalityLUTType")
            or rescale.get("RescaleType")
        )
        if not said and header.get("Modality") == "CT" and "RescaleIntercept" in rescale:
            return "HU"
        return _UNITS.get(str(said or ""), str(said or ""))


def number_in(group: Any, name: str) -> float:
    return next(iter(numbers_in(group, name)), 0.0)


def numbers_in(group: Any, name: str, count: int | None = None) -> tuple[float, ...]:
    """Empty unless it holds so many numbers."""
    said = group.get(name)
    found = [
        axes.number(one) for one in (said if isinstance(said, pydicom.multival.MultiValue | list) else [said])
    ]
    numbers = tuple(one for one in found if one is not None)
    return numbers if len(numbers) == len(found) == (count or len(found)) else ()
