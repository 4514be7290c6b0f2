"""Reading and writing files. Importing this loads no format library; `registry` lists the formats."""

from .access.versions import ChangedError
from .failures import UnknownFormatError
from .options import RawLayout, TextOptions
from .reading import common_folder, embedded_recipe, load
from .registry import FORMATS, ONLY_WRITTEN, WRITTEN, FileFormat
from .writing import OutputKind, output_format, output_kind, output_suffix, write, write_all, write_encoded

__all__ = [
    "FORMATS",
    "ONLY_WRITTEN",
    "WRITTEN",
    "ChangedError",
    "FileFormat",
    "OutputKind",
    "RawLayout",
    "TextOptions",
    "UnknownFormatError",
    "common_folder",
    "embedded_recipe",
    "load",
    "output_format",
    "output_kind",
    "output_suffix",
    "write",
    "write_all",
    "write_encoded",
]
