"""Times opening and reading a whole raster, against each format's reference library.

The reference ends with the same array: native floats, scaled, with NaN for no data. Libraries are already
imported and files are in the page cache. Each figure is the least CPU time of several runs.

    python benchmarks/opening.py [--size 4096] [--runs 5] [NAME ...]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import imagecodecs
import mrcfile
import netCDF4
import numpy as np
import OpenEXR
import rasterio
import tifffile
import zarr
from astropy.io import fits
from numpy.typing import NDArray
from PIL import Image

from floatscope.formats import load

Values = NDArray[Any]


class Case(NamedTuple):
    save: Callable[[Path, Values], object]
    reference: Callable[[Path], Any]
    shrink: int = 1  # text is tried at a smaller size


def gdal_case(driver: str, shrink: int = 1, **options: object) -> Case:
    def save(path: Path, values: Values) -> None:
        place = {"crs": "EPSG:32633", "transform": rasterio.Affine(2, 0, 500, 0, -2, 900), "nodata": -9999}
        with rasterio.open(path, "w", driver, *values.shape, 1, dtype="float32", **place, **options) as file:
            file.write(values, 1)

    def reference(path: Path) -> Any:
        with rasterio.open(path) as file:
            values = file.read(1)
            values[values == file.nodata] = np.nan
            return values

    return Case(save, reference, shrink)


def save_hdf5(path: Path, values: Values) -> None:
    with h5py.File(path, "w") as file:
        file.create_dataset("v", data=values, chunks=True, compression="gzip", compression_opts=1)


def read_hdf5(path: Path) -> Any:
    with h5py.File(path) as file:
        return file["v"][:]


def save_netcdf(path: Path, values: Values) -> None:
    with netCDF4.Dataset(path, "w") as file:
        for name, size in zip("yx", values.shape, strict=True):
            file.createDimension(name, size)
        variable = file.createVariable("v", "i2", ("y", "x"), compression="zlib", complevel=1, fill_value=-1)
        variable.scale_factor = np.float32(0.125)
        variable[:] = values


def read_netcdf(path: Path) -> Any:
    with netCDF4.Dataset(path) as file:
        return np.ma.filled(file["v"][:], np.nan)


def read_with_pillow(path: Path) -> Values:
    with Image.open(path) as image:
        return np.asarray(image)


CASES = {
    "float.npy": Case(np.save, np.load),
    "stack.npy": Case(lambda path, values: np.save(path, values.reshape(16, -1, len(values))), np.load),
    "deflate.npz": Case(np.savez_compressed, lambda path: np.load(path)["arr_0"]),
    "plain.tif": Case(tifffile.imwrite, tifffile.imread),
    "deflate.tif": Case(
        lambda path, values: tifffile.imwrite(path, values, compression="zlib"), tifffile.imread
    ),
    "imagej-stack.tif": Case(
        lambda path, values: tifffile.imwrite(
            path, values.astype("u2").reshape(16, -1, len(values)), imagej=True
        ),
        tifffile.imread,
    ),
    "geo-lzw.tif": gdal_case("GTiff", compress="lzw"),
    "geo-tiled.tif": gdal_case("GTiff", tiled=True),
    "envi.img": gdal_case("ENVI"),
    "grid.asc": gdal_case("AAIGrid", shrink=4, significant_digits=9),
    "20-digit.asc": gdal_case("AAIGrid", shrink=4),
    "float.fits": Case(fits.writeto, fits.getdata),
    "rice.fits": Case(
        lambda path, values: fits.CompImageHDU(values.astype("i2")).writeto(path), fits.getdata
    ),
    "zip.exr": Case(
        lambda path, values: OpenEXR.File({}, {"Y": values}).write(str(path)),
        lambda path: OpenEXR.File(str(path)).channels()["Y"].pixels,
    ),
    "16-bit.png": Case(
        lambda path, values: Image.fromarray(values.astype("u2")).save(path), read_with_pillow
    ),
    "grey.jpg": Case(
        lambda path, values: Image.fromarray((values / 8).astype("u1")).save(path), read_with_pillow
    ),
    "rgbe.hdr": Case(
        lambda path, values: path.write_bytes(imagecodecs.rgbe_encode(np.dstack([values] * 3))),
        lambda path: imagecodecs.rgbe_decode(path.read_bytes()),
    ),
    "gzip.h5": Case(save_hdf5, read_hdf5),
    "packed.nc": Case(save_netcdf, read_netcdf),
    "zstd.zarr": Case(
        lambda path, values: zarr.create_array(path, data=values), lambda path: zarr.open_array(path)[:]
    ),
    "float.mrc": Case(mrcfile.write, mrcfile.read),
    "matrix.csv": Case(
        lambda path, values: np.savetxt(path, values, "%.7g", ","),
        lambda path: np.loadtxt(path, delimiter=","),
        4,
    ),
}


def compare(case: Case, path: Path, runs: int) -> tuple[float, float]:
    """Seconds for the reference, and for Floatscope. Runs alternate, so that both meet the same load."""

    def reference() -> Values:
        values = np.asarray(case.reference(path))
        return values.astype(np.promote_types(values.dtype, np.float32), copy=False)

    readers: list[Callable[[], Values]] = [reference, lambda: np.asarray(load(path))]
    np.testing.assert_allclose(readers[1](), readers[0](), rtol=1e-7)
    best = [np.inf, np.inf]
    for _ in range(runs):
        for i, reader in enumerate(readers):
            start = time.process_time()
            reader()
            best[i] = min(best[i], time.process_time() - start)
    return best[0], best[1]


def main() -> None:
    parser = argparse.ArgumentParser(description="Times opening a raster, against its reference library.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"from {', '.join(CASES)}")
    parser.add_argument("--size", type=int, default=4096, help="pixels a side; a multiple of 16")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    wave = np.sin(np.linspace(0, 20, arguments.size))
    noise = np.random.default_rng(0).normal(size=(arguments.size,) * 2)
    values = (1000 + 500 * np.outer(wave, wave) + noise).astype(np.float32)
    print(f"{'file':18}{'reference':>12}{'Floatscope':>12}{'ratio':>8}")
    for name in arguments.names or CASES:
        with tempfile.TemporaryDirectory() as folder:
            case, path = CASES[name], Path(folder, name)
            case.save(path, np.ascontiguousarray(values[:: case.shrink, :: case.shrink]))
            theirs, ours = compare(case, path, arguments.runs)
        print(f"{name:18}{1e3 * theirs:9.1f} ms{1e3 * ours:9.1f} ms{ours / theirs:8.2f}", flush=True)


if __name__ == "__main__":
    main()
