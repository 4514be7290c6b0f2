"""Small georeferenced rasters, written by rasterio."""

import numpy as np
import rasterio

ROW, COLUMN = np.mgrid[:20, :30].astype(float)
NORTH_UP = (10, 0, 5e5, 0, -10, 5e6)


def save_map(
    path, values, transform=NORTH_UP, crs="EPSG:32633", unit=None, names=None, driver="GTiff", **options
):
    bands = np.asarray(values, np.float32).reshape(-1, *np.shape(values)[-2:])
    place = {"crs": crs, "transform": transform and rasterio.Affine(*transform)}
    with rasterio.open(path, "w", driver, *bands.shape[::-1], dtype="float32", **place, **options) as file:
        file.write(bands)
        if unit:
            file.units = [unit] * len(bands)
        if names:
            file.descriptions = names
    return path


def turned(degrees, size=(10, 10), mirrored=False):
    """The transform of a north-up grid that is turned anticlockwise."""
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    x, y = size[0], -size[1] if mirrored else size[1]
    return (x * cosine, y * sine, 5e5, x * sine, -y * cosine, 5e6)


def offsets(transform):
    """How far east and north of the first pixel each one lies."""
    a, b, _, d, e, _ = transform
    return a * COLUMN + b * ROW, d * COLUMN + e * ROW
