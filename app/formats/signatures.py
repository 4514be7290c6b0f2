"""The kinds of file that two libraries of many formats are asked to read, and how each kind is told apart."""

import re
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Kind(NamedTuple):
    name: str  # the library's own: a GDAL driver, or a format of SurfaceTopography
    suffixes: tuple[str, ...]
    signature: bytes | None = None  # a regular expression for the first bytes; without one, the name decides


def signed(kinds: Iterable[Kind], head: bytes) -> Kind | None:
    return next((one for one in kinds if one.signature and re.match(one.signature, head, re.DOTALL)), None)


def named(kinds: Iterable[Kind], path: Path) -> Kind | None:
    """Among those that have no signature."""
    return next((one for one in kinds if not one.signature and path.suffix.lower() in one.suffixes), None)


# These are the only GDAL drivers that are used besides GTiff, VRT, ENVI and EHdr. A driver may be added only
# if it neither uses the network nor hands a file that it is pointed to on to any other driver, as those for
# NITF, PCIDSK, MRF, KML and satellite products do. geo/drivers.py refuses the labels with which ERS, PDS and
# ISIS3 would.
JPEG_2000 = (Kind("JP2OpenJPEG", (".jp2", ".j2k", ".j2c", ".jpx", ".jpf"), rb"\0\0\0\x0cjP  |\xffO\xffQ"),)
GRIB = (Kind("GRIB", (".grib", ".grib2", ".grb", ".grb2", ".grib1"), rb"[^\0]{0,1024}?GRIB.{3}[\x01\x02]"),)
ERDAS = (Kind("HFA", (".img",), rb"EHFA_HEADER_TAG"), Kind("LAN", (".lan",), rb"HEAD(74|ER)[\0-\2]\0"))
PICTURES = (
    Kind("BMP", (".bmp",), rb"BM.{4}\0{4}"),
    Kind("GIF", (".gif",), rb"GIF8[79]a"),
    Kind("WEBP", (".webp",), rb"RIFF.{4}WEBP"),
    Kind("PNM", (".pgm", ".ppm", ".pnm"), rb"P[56]\s+[#\d]"),
)
PLANETARY = (
    Kind("ISIS3", (".cub",), rb"\s*Object\s*=\s*IsisCube"),
    Kind("PDS", (".img", ".lbl"), rb"[^\0]{0,128}?(PDS|ODL)_VERSION_ID"),
    Kind("VICAR", (".vic",), rb"LBLSIZE\s*="),
)
GRIDS = (
    Kind("GSAG", (".grd",), rb"DSAA\s"),
    Kind("GSBG", (".grd",), rb"DSBB"),
    Kind("GS7BG", (".grd",), rb"DSRB"),
    Kind("GPKG", (".gpkg",), rb"SQLite format 3\0.{52}GP(KG|1[01])"),
    Kind("AIG", (".adf",)),
    Kind("DTED", (".dt0", ".dt1", ".dt2"), rb"(VOL.{77})?(HDR.{77})?UHL[1 ]\d{7}"),
    Kind("USGSDEM", (".dem",), rb"(?![\s\d.+-]{144})[^\0]{150} {5}[14]( {5}[0-3]| -9999)"),
    Kind("ERS", (".ers",), rb"(?i)\s*(#[^\n]*\n\s*)*DatasetHeader\s+Begin"),
    Kind("SAGA", (".sdat",)),
    Kind("RST", (".rst",)),
    Kind("ZMap", (".zmap",), rb"(![^\n]*\n)*@[^\n,]*,\s*GRID\s*,"),
    Kind("HF2", (".hf2",), rb"HF2\0\0\0"),
    Kind("GTX", (".gtx",)),
)
GDAL = (*JPEG_2000, *GRIB, *ERDAS, *PICTURES, *PLANETARY, *GRIDS)

WYKO_TEXT = Kind("asc", (), rb"Wyko ASCII Data File Format")
NMM = Kind("nmm", ())  # a zip archive of a nanomeasuring machine's lines
TOPOGRAPHY = (
    Kind("di", (".spm", ".di", *(f".00{n}" for n in range(10))), rb"(?i)[\\?]\*(EC |Force )?File list"),
    Kind("ibw", (".ibw",)),
    Kind("gwy", (".gwy",), rb"GWYP"),
    Kind("mdt", (".mdt",), rb"\x01\xb0\x93\xff"),
    Kind("mi", (".mi",), rb"fileType\s"),
    Kind("ezd", (".nid", ".ezd"), rb"\[DataSet\]\r\n"),
    Kind(
        "bcr",
        (".bcr", ".bcrf"),
        rb"(\xff\xfe|\xfe\xff\0)?" + rb"\0?".join(map(str.encode, "fileformat = bcr")),
    ),
    Kind("wsxm", (".top", ".stp", ".tom", ".cur"), rb"WSxM file copyright"),
    Kind("x3p", (".x3p",), rb"PK\x03\x04.{26}(main\.xml|bindata/|md5checksum)"),
    Kind("x3p", (".x3p",)),
    Kind("sdf", (".sdf",), rb"[ab]ISO-1\.0"),
    Kind("sur", (".sur",), rb"DIGITAL SURF"),
    Kind("mnt", (".mnt",)),
    Kind("opd", (".opd",), rb"\x01\0Directory"),
    WYKO_TEXT,
    Kind("opdx", (".opdx",), rb"VCA DATA\x01"),
    Kind("metropro", (".dat",), rb"\x88\x1b\x03[opq]"),
    Kind("vk", (".vk3", ".vk4", ".vk6", ".vk7"), rb"VK[34]_|VK[67][^\n]{0,16}\0"),
    Kind("zon", (".zon",), rb"KPK[01]"),
    Kind("plu", (".plu", ".apx")),
    Kind("plux", (".plux",)),
    Kind("oir", (".oir",), rb"OLYMPUSRAWFORMAT"),
    Kind("poir", (".poir",)),
    Kind("al3d", (".al3d",), rb"AliconaImaging\0"),
    Kind("frt", (".frt",), rb"FRTM_GLIDERV"),
    Kind("nms", (".nms",)),
    Kind("os3d", (".os3d",), rb"OmniSurf3D"),
    Kind("qep", (".qep",)),
    Kind("tmd", (".tmd",), rb"Binary TrueMap Data File"),
    Kind("zmg", (".zmg",), rb"Zeta-Instruments"),
)
# Scans that are stored as a TIFF or as HDF5. Park's are named .tiff, and are known by a tag.
IN_CONTAINERS = (Kind("jpk", (".jpk", ".jpk-qi-image")), Kind("lext", (".lext",)), Kind("datx", (".datx",)))
PARK = Kind("ps", ())
_PARK_TAG = rb"\0\xc5[\x04\x09]\0\x01\0\0\0\x01\x13\x03\x0e"  # tag 50432, and its magic number

# After a preamble, or else starting with one of the first elements of a file or of a data set.
DICOM = (
    rb".{128}DICM|\0\x08\0[\0\x05\x08](UL|CS)"
    rb"|[\x02\x08]\0(\0\0(UL\x04\0|\x04\0\0\0).{4}[\x02\x08]\0"
    rb"|[\x01\x05\x08\x16]\0(UI|CS|OB|.\0\0\0[ -~]{4}))"
)


def is_dicom(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return bool(re.match(DICOM, file.read(132), re.DOTALL))
    return False


def is_nmm(path: Path) -> bool:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return any(name.endswith("_1_1.dsc") for name in archive.namelist())
    return False


def scan_in_container(path: Path, head: bytes) -> Kind | None:
    """For a TIFF or an HDF5 file that starts with `head`."""
    if (kind := named(IN_CONTAINERS, path)) or not head.startswith(b"II*\0"):
        return kind
    with path.open("rb") as file:
        file.seek(int.from_bytes(head[4:8], "little"))
        tags = file.read(12 * int.from_bytes(file.read(2), "little"))
    return PARK if re.search(_PARK_TAG, tags) else None
