"""Other libraries' arrays as datasets, and results in the form in which their data came."""

import sys

from floatscope.gl import UsageError

from .gpu import GpuKind
from .gpu_libraries import library_of
from .kinds import NUMPY, Kind, Plain

__all__ = ["NUMPY", "Kind", "kind_of"]


def kind_of(data: object) -> Kind:
    if library := library_of(data):
        return GpuKind(library)
    if _is(data, "xarray", "DataArray"):
        from .labelled import Labelled

        return Labelled(data, kind_of)
    if _is(data, "xarray", "Dataset"):
        names = ", ".join(map(str, getattr(data, "data_vars", ()))) or "none"
        raise UsageError(f"Give one variable of an xarray Dataset, as dataset[NAME]. It has: {names}.")
    if _is(data, "astropy.io.fits", "HDUList") or _is(data, "astropy.io.fits.hdu.base", "_BaseHDU"):
        from .hdus import Hdu

        return Hdu(data)
    return Plain(data)


def _is(data: object, module: str, name: str) -> bool:
    """Without importing the module: whoever has such an object has done that."""
    return isinstance(data, getattr(sys.modules.get(module), name, ()))
