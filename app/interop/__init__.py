"""Other libraries' arrays as datasets, and results in the form in which their data came."""

from .gpu import GpuKind
from .gpu_libraries import library_of
from .kinds import NUMPY, Kind, Plain

__all__ = ["NUMPY", "Kind", "kind_of"]


def kind_of(data: object) -> Kind:
    if library := library_of(data):
        return GpuKind(library)
    return Plain(data)
