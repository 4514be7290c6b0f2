"""Reading and writing files. Importing this loads no format library; `registry` lists the formats."""

from .access.versions import ChangedError
from .failures import UnknownFormatError
from .options import RawLayout, TextOptions
from .reading import common_folder, embedded_recipe, load
from .registry import FORMATS, FileFormat
from .writing import output_kind, write, write_all

__all__ = [
    "FORMATS",
    "ChangedError",
    "FileFormat",
    "RawLayout",
    "TextOptions",
    "UnknownFormatError",
    "common_folder",
    "embedded_recipe",
    "load",
    "output_kind",
    "write",
    "write_all",
]
