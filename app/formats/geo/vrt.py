"""GDAL's virtual mosaics. Every file that one names is checked before GDAL sees it."""

import functools
import re
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

from floatscope.gl import FloatscopeError

from ..access.limits import local_file
from ..access.resources import Resources
from ..contract import ReadRequest, StoredRaster
from ..failures import explaining
from ..registry import kind_of, raster_header, recognise
from ..signatures import GDAL
from . import gdal

# Warped, pansharpened and processed VRTs can name files and URLs in many more places.
_PLAIN_CLASSES = {"vrtsourcedrasterband", "vrtderivedrasterband", "vrtrawrasterband"}
_REFUSED = {
    "sourcedataset",
    "openoptions",
    "arraysource",
    "group",
    "pixelfunctioncode",
    "pixelfunctionlanguage",
}
_MEMBER_FORMATS = {"tiff", "png", "jpeg", "ascii_grid", "srtm", "envi", "jpeg_2000", "erdas"}
_MAX_DEPTH = 8


def read(request: ReadRequest) -> StoredRaster:
    members: dict[Path, None] = {}
    _check(request.path, members, functools.cache(gdal.listing), _MAX_DEPTH)
    request.files.extend(members)
    return gdal.read(request, "VRT")


def _check(
    path: Path, members: dict[Path, None], listing: Callable[[Path], gdal.Listing], depth: int
) -> None:
    """Adds the mosaic's files to `members`. GDAL ignores case, and takes attributes for elements."""
    text = gdal.xml_text(path)
    if not depth:
        raise FloatscopeError("it includes itself, or nests too many other mosaics")
    if re.search(
        r"<!(?!--)|\sxmlns|<\?(?!xml\s[^<>]*\?>)", text
    ):  # where GDAL's parser and ours could differ
        raise FloatscopeError("it uses a DOCTYPE, CDATA or namespaces, which a mosaic does not need")
    parser = ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
    for parent in ElementTree.fromstring(text, parser).iter():
        settings = {key.lower(): value for key, value in parent.attrib.items()}
        children = [(child.tag.lower(), child) for child in parent if isinstance(child.tag, str)]
        kinds = [settings.get("subclass"), *(child.text for tag, child in children if tag == "subclass")]
        refused = [kind for kind in kinds if kind and kind.lower() not in _PLAIN_CLASSES]
        refused += _REFUSED.intersection([*settings, *(tag for tag, _ in children)])
        refused += {"sourcefilename"}.intersection(settings)
        if refused:
            raise FloatscopeError(f"it uses {refused[0]}, and only plain mosaics of local files are read")
        raw = settings.get("subclass", "").lower() == "vrtrawrasterband"
        for element in (child for tag, child in children if tag == "sourcefilename"):
            member = _member(element, path, raw)
            if not raw:
                _check_member(member, members, listing, depth)
            members[member] = None
    gdal.refuse_redirection(path, text)


def _member(element: ElementTree.Element, mosaic: Path, raw: bool) -> Path:
    name = (element.text or "").lstrip()
    flags = [value for key, value in element.attrib.items() if key.lower() == "relativetovrt"]
    if len(element) or "<" in name or flags not in ([], ["0"], ["1"]):
        raise FloatscopeError(f"its source '{name}' is not a plain file name")
    if "\ufffd" in name:  # GDAL would open the file that the original bytes name
        raise FloatscopeError(f"the name of its source '{name}' is not UTF-8: save the mosaic as UTF-8")
    relative = flags == ["1"] or (raw and not flags)
    folder = mosaic.resolve().parent if mosaic.is_symlink() else mosaic.parent
    return local_file(name, folder if relative else Path.cwd())


def _check_member(
    path: Path, members: dict[Path, None], listing: Callable[[Path], gdal.Listing], depth: int
) -> None:
    if path in members:
        return
    with explaining("read", path):
        kind = recognise(path).key
        if kind == "vrt":
            _check(path, members, listing, depth - 1)
        elif not (kind in _MEMBER_FORMATS or gdal.is_tiff(path)) or gdal.starts_with_markup(path):
            raise FloatscopeError(
                "a mosaic's members must be TIFF, PNG, JPEG, ASCII grid, SRTM, ENVI, JPEG 2000 or ERDAS"
            )
        elif kind in ("jpeg_2000", "erdas"):  # their own metadata could name an overview
            with Resources() as resources:
                gdal.opened(ReadRequest(path, resources=resources), kind_of(path, GDAL).name, path)
        members.update(dict.fromkeys(gdal.sidecars(path, listing(path.parent))))
        if kind == "envi" and (header := raster_header(path)):
            members[header] = None
