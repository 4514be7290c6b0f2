"""Reading and writing files. Importing this loads no format library; `registry` lists the formats."""

from floatscope.formats.failures import UnknownFormatError
from floatscope.formats.options import RawLayout, TextOptions
from floatscope.formats.reading import embedded_recipe, load
from floatscope.formats.registry import FORMATS, Format
from floatscope.formats.writing import output_kind, write

__all__ = [
    "FORMATS",
    "Format",
    "RawLayout",
    "TextOptions",
    "UnknownFormatError",
    "embedded_recipe",
    "load",
    "output_kind",
    "write",
]
