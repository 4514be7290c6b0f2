"""The formats that are left to GDAL. Each is opened with its one driver, from the list in signatures.py."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from floatscope.gl import FloatscopeError

from .. import signatures
from ..contract import ReadRequest, StoredRaster
from ..metadata import from_xml
from ..registry import kind_of
from . import gdal, grib

# What makes a label's driver open its data with any other driver.
_HANDS_ON = {"PDS": rb"\bcompressed_file", "ISIS3": rb"\^core|geotiff", "ERS": rb"translated"}
_LABEL_END = re.compile(rb"\r\n(END|End)\r\n|\n(END|End)\n")  # where GDAL stops reading one
_MAX_LABEL_BYTES = 16 << 20


def read(request: ReadRequest) -> StoredRaster:
    path = request.path
    driver = "AIG" if path.is_dir() else kind_of(path, signatures.GDAL).name
    if driver == "AIG" and not path.is_dir():  # the grid is the folder, and its sidecars lie beside that
        path = path.parent
    if driver in _HANDS_ON:
        _check_label(path, driver)
    elif driver == "GRIB":
        grib.check_end(path)
    elif driver == "JP2OpenJPEG":
        _check_boxes(path)
    file = gdal.opened(request, driver, path)
    choice = None
    if driver == "GPKG" and not file.count and (tables := gdal.tables(file)):
        choice = request.choose({name: (str(number),) for number, name in enumerate(tables)})
        file = gdal.opened(request, driver, path, TABLE=choice.name)
    source = replace(gdal.source_of(file, request), choice=choice)
    if driver == "GRIB":
        return grib.by_message(source, file, request)
    if driver != "JP2OpenJPEG":  # most drivers notice a truncated file only where its values are missing
        for row in (0, file.height - 1):
            source.fetch(
                source.header.layers - 1, slice(row, row + 1, 1), slice(file.width - 1, file.width, 1)
            )
    metadata = dict(source.metadata)
    for text in gdal.xml_metadata(file):
        with suppress(ElementTree.ParseError):
            metadata.update(from_xml(ElementTree.fromstring(text)))
    return replace(
        source, metadata=metadata, colour=source.colour and replace(source.colour, metadata=metadata)
    )


def _check_label(path: Path, driver: str) -> None:
    with path.open("rb") as file:
        label = file.read(_MAX_LABEL_BYTES)
    if driver != "ERS" and (end := _LABEL_END.search(label.partition(b"\0")[0])):
        label = label[: end.end() + 1024]  # GDAL reads in blocks
    elif len(label) == _MAX_LABEL_BYTES:
        raise FloatscopeError(f"its label has no end within {_MAX_LABEL_BYTES >> 20} MiB")
    named_tiff = driver == "ISIS3" and path.suffix.lower() in (
        ".tif",
        ".tiff",
    )  # it would hand on the label itself
    if named_tiff or re.search(_HANDS_ON[driver], label.replace(b"\0", b""), re.IGNORECASE):
        raise FloatscopeError("its label hands the values on to another file or format, and is not followed")


def _check_boxes(path: Path) -> None:
    """Refuses a truncated JPEG 2000 file, without decoding any of it."""
    size, place = path.stat().st_size, 0
    with path.open("rb") as file:
        while place < size:
            file.seek(place)
            box = file.read(16)
            length = int.from_bytes(box[8:] if box[:4] == b"\0\0\0\1" else box[:4])
            bare = not place and box.startswith(b"\xffO")
            if bare or box[4:8] == b"jp2c":
                end = size if bare or not length else place + length
                file.seek(max(0, end - 64))  # some writers pad the codestream after its end marker
                if end > size or b"\xff\xd9" not in file.read(64):
                    raise FloatscopeError("it is truncated: its JPEG 2000 codestream has no end")
                return
            place += max(length, 8)
