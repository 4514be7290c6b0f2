"""The formats, and how a file is matched to one without loading any library.

A format's module has `read(request) -> Source`. One that writes has `write(path, header, bands, recipe)`,
`recipe(path)` if its files have room for one, and `omissions(header)` if users must hear of what they lack.
Meshes give no Source: see mesh/reading.py.
"""

import bz2
import gzip
import importlib
import importlib.util
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import BinaryIO

from floatscope.gl import FloatscopeError, decode_text

from ..data.notes import noting_warnings
from . import signatures
from .access.versions import changed
from .failures import UnknownFormatError, not_installed
from .signatures import Kind

_HDF5 = rb"\x89HDF\r\n\x1a\n"
_HEAD_BYTES = 4096
_VAGUE_SUFFIXES = (".dat", ".img", ".bin", ".raw", ".map", ".rec", ".bil", ".bip", ".bsq", ".flt")
_GZIP, _BZIP2 = rb"\x1f\x8b\x08", rb"BZh\d1AY&SY"
_SLIDE = b"1.2.840.10008.5.1.4.1.1.77.1.6"  # DICOM's class for whole-slide images
_BY_GDAL = ("jpeg_2000", "grib", "erdas", "pictures", "planetary", "grids")
_MODULES = {
    "tiff": "tiff.reading",
    "cog": "tiff.cog",
    **dict.fromkeys(("mp4", "webm"), "video"),
    **dict.fromkeys(("pdf", "svg"), "documents"),
    "text": "text.matrix",
    "ascii_grid": "text.ascii_grid",
    **{key: f"geo.{key}" for key in ("envi", "srtm", "vrt")},
    **{key: f"containers.{key}" for key in ("hdf5", "netcdf", "npz", "zarr_store")},
    **{
        key: f"instruments.{key}" for key in ("czi", "nd2", "lif", "dicom", "topography", "scan_in_container")
    },
    **dict.fromkeys(_BY_GDAL, "geo.drivers"),
}
ZARR_MARKERS = ("zarr.json", ".zarray", ".zgroup")


@dataclass(frozen=True)
class FileFormat:
    name: str
    key: str  # also the name of its module, unless _MODULES gives one
    suffixes: tuple[str, ...]  # of the files that it reads
    signature: bytes | None = None  # a regular expression for a file's first bytes
    libraries: tuple[str, ...] = ()  # optional ones, by a name that both pip and import know
    writes: tuple[str, ...] = ()  # suffixes under which it writes the float result
    pictures: tuple[str, ...] = ()  # suffixes under which it writes the picture
    # In place of `signature`. These count only where a file is of no format that has none, since many of
    # their signatures are short and their suffixes have other uses.
    kinds: tuple[Kind, ...] = ()
    movies: tuple[str, ...] = ()  # suffixes under which it writes pictures as the frames of a movie
    figures: tuple[str, ...] = ()  # suffixes of the figures that are written in it

    @property
    def outputs(self) -> tuple[str, ...]:
        return (*self.writes, *self.pictures, *self.movies, *self.figures)

    def missing(self) -> list[str]:
        """The libraries to install before this format works."""
        return [library for library in self.libraries if not installed(library)]

    def module(self) -> ModuleType:
        if missing := self.missing():
            raise not_installed(self.name, *missing)
        with noting_warnings():  # about a library's own configuration
            return importlib.import_module(f".{_MODULES.get(self.key, self.key)}", __package__)


def _of_kinds(name: str, key: str, library: str, *kinds: Kind) -> FileFormat:
    suffixes = tuple(dict.fromkeys(suffix for kind in kinds for suffix in kind.suffixes))
    return FileFormat(name, key, suffixes, libraries=(library,), kinds=kinds)


def _also_zipped(*suffixes: str) -> tuple[str, ...]:
    return tuple(suffix + end for end in (".gz", ".bz2") for suffix in suffixes)


_TIFF = (".tif", ".tiff", ".btf", ".tf8")
_FITS = (".fits", ".fit", ".fts")
_JPEG = (".jpg", ".jpeg")
_MESH = (".obj", ".stl", ".ply", ".glb", ".gltf")
_TEXT = (".csv", ".tsv", ".txt")
_NETCDF = (".nc", ".nc4")
COG = (".cog.tif", ".cog.tiff")
_H5 = (".h5", ".hdf5", ".nxs")

FORMATS = (
    FileFormat("TIFF, GeoTIFF, OME-TIFF", "tiff", _TIFF, rb"II[*+]\0|MM\0[*+]", writes=_TIFF, pictures=_TIFF),
    FileFormat("NumPy", "npy", (".npy",), rb"\x93NUMPY", writes=(".npy",)),
    FileFormat("NumPy archive", "npz", (".npz",), rb"PK\x03\x04.{26}[^\0]*?\.npy"),
    FileFormat("PNG", "png", (".png",), rb"\x89PNG\r\n\x1a\n", pictures=(".png",)),
    FileFormat("JPEG", "jpeg", _JPEG, rb"\xff\xd8\xff[\xc0-\xfe]", pictures=_JPEG),
    FileFormat(
        "FITS", "fits", (*_FITS, ".fz", *_also_zipped(".fits", ".fit")), rb"SIMPLE *=", ("astropy",), _FITS
    ),
    FileFormat("OpenEXR", "exr", (".exr",), rb"v/1\x01", ("OpenEXR",), (".exr",)),
    FileFormat("PFM", "pfm", (".pfm",), rb"P[Ff]\s+[#\d]"),
    FileFormat("Radiance", "radiance", (".hdr", ".pic"), rb"#\?(RADIANCE|RGBE)", ("imagecodecs",)),
    FileFormat("HDF5, NeXus", "hdf5", (*_H5, ".hdf", ".he5", ".nx"), _HDF5, ("h5py",), _H5),
    FileFormat("NetCDF", "netcdf", (*_NETCDF, ".cdf", ".grd"), rb"CDF[\x01\x02\x05]", ("netCDF4",), _NETCDF),
    FileFormat("Zarr, OME-Zarr", "zarr_store", (".zarr",), None, ("zarr",)),
    FileFormat(
        "MRC",
        "mrc",
        (".mrc", ".mrcs", ".map", ".rec", ".st", *_also_zipped(".mrc", ".map")),
        rb".{208}MAP[ \0]",
        ("mrcfile",),
    ),
    FileFormat("VRT mosaic", "vrt", (".vrt",), rb"[^\0]*?<VRTDataset", ("rasterio",)),
    FileFormat("ESRI ASCII grid", "ascii_grid", (".asc",), rb"(?i)\s*n(cols|rows)\s.{0,200}\s[xy]llc"),
    FileFormat("SRTM", "srtm", (".hgt",)),
    FileFormat(
        "ENVI", "envi", (".hdr", ".img", ".dat", ".bil", ".bip", ".bsq", ".flt"), rb"ENVI\s", ("rasterio",)
    ),
    FileFormat("Text matrix", "text", (*_TEXT, ".dat", ".asc", ".xyz"), writes=_TEXT),
    FileFormat("OBJ, STL, PLY, glTF", "mesh", _MESH, rb"glTF\x02\0|ply\r?\nformat", ("trimesh",)),
    _of_kinds("Zeiss CZI", "czi", "czifile", Kind("CZI", (".czi",), rb"ZISRAWFILE")),
    _of_kinds("Nikon ND2", "nd2", "nd2", Kind("ND2", (".nd2",), rb"\xda\xce\xbe\x0a")),
    _of_kinds("Leica LIF", "lif", "liffile", Kind("LIF", (".lif", ".lof"), rb"p\0{3}.{4}\*.{4}[<L]\0")),
    _of_kinds("DICOM", "dicom", "pydicom", Kind("DICOM", (".dcm", ".dicom", ".ima"), signatures.DICOM)),
    _of_kinds("AFM and profilometer data", "topography", "SurfaceTopography", *signatures.TOPOGRAPHY),
    FileFormat(
        "JPK, LEXT, Zygo DATX, Park",
        "scan_in_container",
        tuple(suffix for kind in signatures.IN_CONTAINERS for suffix in kind.suffixes),
        kinds=signatures.IN_CONTAINERS,
    ),
    _of_kinds("JPEG 2000", "jpeg_2000", "rasterio", *signatures.JPEG_2000),
    _of_kinds("GRIB", "grib", "rasterio", *signatures.GRIB),
    _of_kinds("ERDAS Imagine", "erdas", "rasterio", *signatures.ERDAS),
    _of_kinds("BMP, GIF, WebP, PGM, PPM", "pictures", "rasterio", *signatures.PICTURES),
    _of_kinds("PDS3, ISIS3, VICAR", "planetary", "rasterio", *signatures.PLANETARY),
    _of_kinds("GIS grid", "grids", "rasterio", *signatures.GRIDS),
    FileFormat("Raw binary", "raw", (".raw", ".bin")),
    FileFormat("Folder of images", "folder", ()),
)
# These are not read as such. A signature serves to find the recipe.
ONLY_WRITTEN = (
    FileFormat("Cloud-optimised GeoTIFF", "cog", (), None, ("rasterio",), COG, COG),
    FileFormat("MP4", "mp4", (), rb".{4}ftyp", ("av",), movies=(".mp4",)),
    FileFormat("WebM", "webm", (), rb"\x1aE\xdf\xa3", ("av",), movies=(".webm",)),
    FileFormat("Animated GIF", "gif", (), rb"GIF89a", movies=(".gif",)),
    FileFormat("PDF", "pdf", (), rb"%PDF-", ("matplotlib",), figures=(".pdf",)),
    FileFormat("SVG", "svg", (), rb"<\?xml.{,300}<svg", ("matplotlib",), figures=(".svg",)),
)
WRITTEN = tuple(entry for entry in (*FORMATS, *ONLY_WRITTEN) if entry.outputs)
# What people may well try, and would be misled to hear called headerless binary.
_CONVERT, _UNPACK = "convert it to a TIFF, as gdal_translate does", "unpack it first"
_FOREIGN = (
    (rb"PK\x03\x04", "a zip archive", _UNPACK),
    (rb"\xfd7zXZ\0|7z\xbc\xaf'\x1c|\(\xb5/\xfd|.{257}ustar", "an archive", _UNPACK),
    (rb"\x0e\x03\x13\x01", "an HDF4 file", _CONVERT),
    (rb"(NITF|NSIF)0\d\.\d\d|PCIDSK  ", "an NITF or PCIDSK file", _CONVERT),
    (rb"SQLite format 3\0", "a database", _CONVERT),
    (rb"P[23]\s*\n", "a PGM or PPM picture in plain text", "save it in binary"),
    (rb"MATLAB 5\.0 MAT", "a MATLAB file older than version 7.3", "save it with -v7.3"),
    (rb"version https://git-lfs", "a Git LFS pointer", "run `git lfs pull`"),
    (rb"(?i)\s*<(!doctype html|html)", "a web page", "download the file again"),
)
BY_KEY = {entry.key: entry for entry in FORMATS}


def installed(library: str) -> bool:
    return importlib.util.find_spec(library) is not None


def named_for(path: Path) -> list[FileFormat]:
    """The formats that the name of `path` suggests."""
    return [entry for entry in FORMATS if path.name.lower().endswith(entry.suffixes)]


def recognise(path: Path) -> FileFormat:
    """The format of a file or folder: by its content where that has a signature, or else by its name."""
    if path.is_dir():
        if any((path / name).is_file() for name in ZARR_MARKERS):
            return BY_KEY["zarr_store"]
        return BY_KEY[
            "grids" if any((path / name).is_file() for name in ("hdr.adf", "HDR.ADF")) else "folder"
        ]
    if path.name in ZARR_MARKERS:
        return BY_KEY["zarr_store"]
    head, zipped = first_bytes(path)
    named = [entry.key for entry in named_for(path) if not entry.kinds]
    if head[128:132] == b"DICM" and not zipped and not _stays_tiff(head, named):
        return BY_KEY["dicom"]
    if {"hdf5", "netcdf"} & set(named) or not _signed(head):
        head = _after_user_block(path) or head
    if path.suffix.lower() == ".hdr" and raster_header(path.with_suffix("")):
        return BY_KEY["envi"]
    vague = not named or path.suffix.lower() in _VAGUE_SUFFIXES
    bare = "srtm" if "srtm" in named else "envi" if vague and raster_header(path) else None
    entry = _signed(head)
    text = b"" if entry else _as_text(head)
    # Bare values can start as a JPEG does: two heights a little below sea level are enough.
    if (entry := entry or _signed(text)) and not (bare and entry.key == "jpeg"):
        if zipped and entry.key not in ("fits", "mrc", "ascii_grid"):
            raise _packed(entry)
        if entry.key in ("tiff", "hdf5") and signatures.scan_in_container(path, head):
            return BY_KEY["scan_in_container"]
        netcdf = entry.key == "hdf5" and ("netcdf" in named or b"_NCProperties" in head)
        return BY_KEY["netcdf"] if netcdf and (installed("netCDF4") or entry.missing()) else entry
    if bare:
        return BY_KEY[bare]
    if entry := _signed_kind(path, head, is_text=bool(text)):
        if zipped:
            raise _packed(entry)
        return entry
    unsigned = next((one for one in FORMATS if one.libraries and signatures.named(one.kinds, path)), None)
    for signature, what, advice in _FOREIGN:
        if re.match(signature, head, re.DOTALL) and "npz" not in named and (text or not unsigned):
            raise FloatscopeError(f"it is {what}, which is not read: {advice}")
    if "mesh" in named:  # OBJ and STL have no signature
        return BY_KEY["mesh"]
    if text and (
        "text" in named or re.search(rb"(?m)^[\s\d.,;|eE+-]*\d[\s,;|]+[-+.]?\d[\s\d.,;|eE+-]*$", text)
    ):
        return BY_KEY["text"]
    if unsigned:
        return unsigned
    if not named and (suggested := named_for(path)):
        named, vague = [suggested[0].key], False
    if zipped and "mrc" not in named:
        raise FloatscopeError("it is compressed, and holds neither FITS, MRC nor text: unpack it first")
    if vague:
        raise UnknownFormatError(
            "its format is not recognised. If it is headerless binary, give its layout, "
            "as in --raw 480x640,float32"
        )
    if "mrc" in named:  # older files lack the signature
        return BY_KEY["mrc"]
    raise FloatscopeError(f"its content is not {BY_KEY[named[0]].name}, nor any other known format")


def _stays_tiff(head: bytes, named: Sequence[str]) -> bool:
    """A DICOM file may start as a TIFF, often one that is no longer valid. A slide's places its tiles."""
    return bool(re.match(BY_KEY["tiff"].signature or b"", head)) and ("tiff" in named or _SLIDE in head)


def _signed_kind(path: Path, head: bytes, *, is_text: bool) -> FileFormat | None:
    entry = next((one for one in FORMATS if signatures.signed(one.kinds, head)), None)
    suffix = path.suffix.lower()
    if entry is BY_KEY["jpeg_2000"] and suffix == ".nd2":  # as Nikon's older files are
        return BY_KEY["nd2"]
    if entry is BY_KEY["topography"] and is_text and suffix in (*_TEXT, ".asc", ".xyz"):
        # Instruments export plain matrices under their usual header. Wyko's text is not one.
        return entry if signatures.signed([signatures.WYKO_TEXT], head) else None
    return BY_KEY["topography"] if head.startswith(b"PK") and signatures.is_nmm(path) else entry


def kind_of(path: Path, kinds: Sequence[Kind]) -> Kind:
    """Which of them a file is that has been recognised as one of them."""
    kind = signatures.signed(kinds, first_bytes(path)[0]) or signatures.named(kinds, path)
    if kind is None:
        raise changed()
    return kind


def _packed(entry: FileFormat) -> FloatscopeError:
    return FloatscopeError(f"it is a compressed {entry.name} file: unpack it first")


def raster_header(path: Path) -> Path | None:
    """The ENVI or ESRI header that lies beside a data file."""
    for name in (path.name + ".hdr", path.stem + ".hdr", path.name + ".HDR", path.stem + ".HDR"):
        if (header := path.with_name(name)).is_file():
            with header.open("rb") as file:
                if re.search(rb"(?im)\AENVI|^\s*ncols\s", file.read(_HEAD_BYTES)):
                    return header
    return None


def first_bytes(path: Path) -> tuple[bytes, bool]:
    """And whether they had to be unpacked."""
    if path.exists() and not path.is_file():
        raise FloatscopeError("it is not a regular file")
    with path.open("rb") as file:
        stream = unzipped(file)
        head = (stream or file).read(_HEAD_BYTES)
    if not head:
        raise FloatscopeError("it is empty")
    return head, stream is not None


def unzipped(file: BinaryIO) -> io.BufferedIOBase | None:
    """What a gzip or bzip2 file unpacks to. None for any other, which is left at its start."""
    start = file.read(10)
    file.seek(0)
    if re.match(_GZIP, start):
        return gzip.GzipFile(fileobj=file)
    return bz2.BZ2File(file) if re.match(_BZIP2, start) else None


def only_written(path: Path) -> FileFormat | None:
    """Its format, if it is a movie or a figure."""
    return _signed(first_bytes(path)[0], ONLY_WRITTEN) if path.is_file() else None


def _signed(head: bytes, formats: Sequence[FileFormat] = FORMATS) -> FileFormat | None:
    return next((e for e in formats if e.signature and re.match(e.signature, head, re.DOTALL)), None)


def _after_user_block(path: Path) -> bytes:
    """The start of the HDF5 data in a file, if any. It may follow 512, 1024, 2048... bytes of anything."""
    with path.open("rb") as file:
        for offset in (0, *(2**power for power in range(9, path.stat().st_size.bit_length()))):
            file.seek(offset)
            if re.match(_HDF5, head := file.read(_HEAD_BYTES)):
                return head
    return b""


def _as_text(head: bytes) -> bytes:
    """The start of a text file as UTF-8, with no byte-order mark; nothing if it is binary."""
    text = decode_text(head).lstrip("\ufeffï»¿")  # the mark, if the head ends inside a character
    return b"" if re.search(r"[\0-\x08\x0e-\x19]", text) else text.encode()
