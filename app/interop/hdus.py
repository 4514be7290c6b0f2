"""astropy's image HDUs as datasets, and results as such HDUs."""

from dataclasses import replace
from typing import Any

import numpy as np
from astropy.io import fits

from floatscope.gl import Descriptor, FloatscopeError

from ..data.dataset import Dataset, stand_in
from ..data.notes import noting_warnings
from ..data.packing import Unpacker
from ..formats.fits import headed, in_memory
from ..formats.metadata import as_text, plain
from .kinds import Kind


class Hdu(Kind):
    """Of an HDUList it takes the image that `load` would."""

    is_calibrated = True

    def __init__(self, given: Any) -> None:
        self._hdus = given if isinstance(given, fits.HDUList) else fits.HDUList()
        every = given if isinstance(given, fits.HDUList) else [given]
        images = [hdu for hdu in every if hdu.is_image and len(hdu.shape) > 1]
        if not images:
            raise FloatscopeError("This FITS data holds no image: only tables, spectra or empty HDUs.")
        self._hdu = next((hdu for hdu in images if hdu.name == "SCI"), images[0])

    def dataset(self, name: str, *, colour: bool, copy: bool) -> Dataset:
        name, notes = plain(self._hdu.name) or name, list[str]()
        try:
            with noting_warnings(notes):
                values = self._hdu.data  # first, since astropy changes the header as it scales them
                stand_in(values.shape, values.dtype, name=name, colour=False)
                source = in_memory(values.copy() if copy else values, self._hdu.header, self._hdus, notes)
        except (OSError, ValueError, TypeError, fits.VerifyError) as error:
            raise FloatscopeError(f"Cannot read {name}: {str(error).rstrip('.')}.") from error
        if colour and not source.colour:
            raise FloatscopeError(f"Colour needs three planes; {name} has the shape {values.shape}.")
        source = source.colour if colour and source.colour else source
        read = Unpacker.of(source.fetch, source.dtype, source.packings)
        return Dataset(
            name,
            replace(source.header, dtype=read.dtype),
            read,
            stored_shape=values.shape,
            stored_dtype=source.dtype.name,
            metadata=as_text(source.metadata),
            notes=tuple(notes),
        )

    def dressed(self, values: Any, header: Descriptor, layer: int | None) -> Any:
        """Its channels are planes, as in a file."""
        header = header.of_layer(layer)
        planes = np.moveaxis(values, -1, -3) if header.channels > 1 else values
        cards, shape, _ = headed(replace(header, stack=tuple(axis for axis in header.stack if axis.size > 1)))
        if isinstance(self._hdu, fits.PrimaryHDU):
            return fits.PrimaryHDU(planes.reshape(shape), cards)
        return fits.ImageHDU(planes.reshape(shape), cards, self._hdu.name)
