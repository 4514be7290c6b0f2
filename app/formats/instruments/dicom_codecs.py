"""A plugin that gives pydicom imagecodecs' lossless and 12-bit JPEG, JPEG-LS and JPEG 2000.

pydicom's usual plugin for lossless JPEG, which most compressed CT and MR uses, is under the GPL.
"""

import functools
from typing import Any

import numpy as np
from pydicom import uid
from pydicom.pixels import get_decoder
from pydicom.pixels.decoders.base import Decoder

from floatscope.gl import FloatscopeError

from ..failures import not_installed
from ..registry import installed

_JPEG = (uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1)
_ALL = (*_JPEG, *uid.JPEGLSTransferSyntaxes, *uid.JPEG2000TransferSyntaxes)

DECODER_DEPENDENCIES = dict.fromkeys(_ALL, ("imagecodecs",))  # this and `is_available` are for pydicom


def is_available(syntax: str) -> bool:
    return syntax in _ALL


def decoder(syntax: Any) -> Any:
    if syntax in _ALL:
        if not installed("imagecodecs"):
            raise not_installed(f"its compression, {syntax.name},", "imagecodecs")
        return _own_decoder(syntax)
    try:
        return get_decoder(syntax)
    except NotImplementedError:
        raise FloatscopeError(f"its transfer syntax, {syntax.name}, is not read") from None


@functools.cache
def _own_decoder(syntax: Any) -> Any:
    """Apart from pydicom's own, which other code in the process may be using."""
    own = Decoder(syntax)
    own.add_plugin("imagecodecs", (__name__, "decode_frame"))
    return own


def decode_frame(data: bytes, runner: Any) -> bytes:
    import imagecodecs

    syntax = runner.transfer_syntax
    if syntax in _JPEG:  # pydicom converts the colours, by what the data set says of them
        space = "RGB" if runner.samples_per_pixel == 3 else None
        values = imagecodecs.jpeg8_decode(data, colorspace=space, outcolorspace=space)
    elif syntax in uid.JPEGLSTransferSyntaxes:
        values = imagecodecs.jpegls_decode(data)
    else:
        values = imagecodecs.jpeg2k_decode(data)
        if runner.photometric_interpretation in ("YBR_ICT", "YBR_RCT"):
            runner.set_option("photometric_interpretation", "RGB")
    if runner.samples_per_pixel > 1:
        runner.set_option("planar_configuration", int(values.shape[:2] != (runner.rows, runner.columns)))
    return np.asarray(values).astype(runner.pixel_dtype).tobytes()
