"""What a writer must know of values that are written as whole numbers."""

from typing import NamedTuple

from floatscope.gl import Descriptor

INTEGERS = "integers"  # in `Descriptor.native`. A header of unsigned integers that lacks it is a picture's


class Integers(NamedTuple):
    spare: int | None  # a value of the type that the data does not have
    holes: bool  # there are some, and `spare` stands for them


def is_picture(header: Descriptor) -> bool:
    return header.dtype.kind == "u" and INTEGERS not in header.native


def nodata_of(header: Descriptor) -> int | None:
    """None for floats, whose holes are NaN, and for integers without holes."""
    integers: Integers = header.native.get(INTEGERS, Integers(None, False))
    return integers.spare if integers.holes else None
