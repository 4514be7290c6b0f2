"""Map and sky coordinates, against rasterio and astropy."""

import warnings

import numpy as np
import pytest

from floatscope import formats
from floatscope.data import coordinates
from floatscope.gl import Descriptor, Grid
from floatscope.gl.errors import UsageError


@pytest.mark.parametrize(
    "name", ["dem_lidar_1m_lzw.tif", "geo_rotated.tif", "geo_south_up.tif", "N44W072.hgt"]
)
def test_map_coordinates_are_rasterios(shared_data, name):
    rasterio = pytest.importorskip("rasterio")
    header = formats.load(shared_data / name).header
    world = coordinates.world(header)
    with rasterio.open(shared_data / name) as file:
        expected = file.xy(7, 3)
    texts = world.texts(3, 7)
    assert tuple(map(float, texts)) == pytest.approx(expected, abs=min(header.grid.pixel_size) / 20)
    assert world.locate(*texts) == pytest.approx((3, 7), abs=0.1)


@pytest.mark.parametrize("name", ["fits_dss.fits.gz", "fits_m13_rice.fits", "fits_parkes_float_nan.fits"])
def test_sky_coordinates_are_astropys(shared_data, name):
    fits, wcs = pytest.importorskip("astropy.io.fits"), pytest.importorskip("astropy.wcs")
    from astropy.coordinates import Angle

    world = coordinates.world(formats.load(shared_data / name).header)
    with warnings.catch_warnings(action="ignore"), fits.open(shared_data / name) as hdus:
        reference = wcs.WCS(next(hdu.header for hdu in hdus if hdu.is_image and hdu.shape)).celestial
        expected = reference.all_pix2world([[60, 71]], 0)[0]
    texts = world.texts(60, 71)
    assert world.names == ("RA", "Dec")
    found = (Angle(texts[0], "hourangle").deg, Angle(texts[1], "deg").deg)
    assert found == pytest.approx(expected, abs=wcs.utils.proj_plane_pixel_scales(reference).min() / 10)
    assert world.locate(*texts) == pytest.approx((60, 71), abs=0.1)
    assert world.locate(*map(str, expected)) == pytest.approx((60, 71), abs=1e-3)
    with pytest.raises(UsageError, match="RA must be"):
        world.locate("12:75:00", "0")


def test_distances_are_in_real_units():
    columns, rows = np.linspace(0, 30, 51), np.linspace(0, 40, 51)
    lengths, unit = coordinates.distances(Grid((4, 4), "µm"), columns, rows)
    assert (lengths[-1], unit) == (pytest.approx(200), "µm")
    degrees = Grid.from_transform((0.02, 0, 0, 0, -0.02, 45.51), geographic=True)
    lengths, unit = coordinates.distances(degrees, np.zeros(51), np.arange(51.0))
    assert (lengths[-1], unit) == (pytest.approx(111_132, abs=1), "m")  # a degree of latitude at 45°
    assert coordinates.world(Descriptor(4, 4)) is None
