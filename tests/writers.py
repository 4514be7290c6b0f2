"""Saves an array through the libraries that keep a handle of their own. The name says in which variant."""

import h5py
import netCDF4
from maps import save_map


def hdf5(path, values):
    with h5py.File(path, "w") as file:
        file["d"] = values


def netcdf(path, values):
    with netCDF4.Dataset(path, "w", format="NETCDF4" if path.stem == "4" else "NETCDF3_CLASSIC") as file:
        for name, size in zip("yx", values.shape, strict=True):
            file.createDimension(name, size)
        file.createVariable("v", "f4", ("y", "x"))[:] = values


def gdal(path, values, west=5e5):
    save_map(path, values, (1, 0, west, 0, -1, 4e6), driver="ENVI" if path.suffix == ".img" else "GTiff")
