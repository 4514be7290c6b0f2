import gzip
from dataclasses import replace

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS
from numpy.testing import assert_allclose, assert_array_equal

from floatscope.data.dataset import from_array
from floatscope.formats import load
from floatscope.gl.errors import FloatscopeError
from floatscope.gl.geometry import Region

SKY = {
    "CTYPE1": "RA---TAN",
    "CTYPE2": "DEC--TAN",
    "CRVAL1": 250.0,
    "CRVAL2": 36.0,
    "CRPIX1": 20.0,
    "CRPIX2": 9.0,
}
SKY |= {"CDELT1": -0.002, "CDELT2": 0.001, "PC1_2": 0.0}
CUBE = {
    "CTYPE3": "FREQ",
    "CRVAL3": 1e9,
    "CDELT3": 1e6,
    "CRPIX3": 1.0,
    "CUNIT3": "Hz",
    "PC3_3": 1.0,
    "CTYPE4": "STOKES",
}


def image(values, cards=(), kind=fits.PrimaryHDU, **options):
    hdu = kind(values, **options)
    hdu.header.update(cards)
    return hdu


def test_scaling_and_blank_are_applied_and_not_exported(tmp_path, export):
    cards = {
        "BSCALE": 0.5,
        "BZERO": 10,
        "BLANK": -1,
        "BUNIT": "Jy",
        "DATAMAX": 3,
        "OBJECT": "M13",
        "HISTORY": "seen",
    }
    image(np.array([[4, -1], [0, 6]], "i2"), cards).writeto(tmp_path / "in.fits", checksum=True)
    dataset = load(tmp_path / "in.fits")
    assert_array_equal(dataset, [[12, np.nan], [10, 13]])
    assert (dataset.header.grid.bottom_up, dataset.metadata["OBJECT"]) == (True, "M13")
    with fits.open(export("out.fits", dataset)) as hdus:
        hdus.verify("exception")
        cards = hdus[0].header
        assert not {"BSCALE", "BZERO", "BLANK", "DATAMAX", "CHECKSUM", "ROWORDER"} & set(cards)
        assert (cards["OBJECT"], cards["BUNIT"], list(cards["HISTORY"])) == ("M13", "Jy", ["seen"])
        assert_array_equal(hdus[0].data, dataset)
    assert "BUNIT" not in fits.getheader(export("bare.fits", replace(dataset.header, unit=""), dataset))


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i4", "u4", "u8", "f4", "f8"])
def test_types_plain_and_gzipped(tmp_path, dtype):
    values = np.arange(24).reshape(2, 3, 4).astype(dtype)
    image(values).writeto(tmp_path / "in.fits")
    (tmp_path / "in.fits.gz").write_bytes(gzip.compress((tmp_path / "in.fits").read_bytes()))
    assert_array_equal(load(tmp_path / "in.fits"), values)
    assert_array_equal(load(tmp_path / "in.fits.gz"), values)


def test_extensions(tmp_path, export, field):
    counts = field.astype("u2")
    hdus = [
        image(None, {"TELESCOP": "HST"}),
        fits.BinTableHDU.from_columns([fits.Column("a", "E", array=[1])]),
        image(field, kind=fits.ImageHDU, name="ERR"),
        image(counts, SKY, fits.CompImageHDU, name="SCI", tile_shape=(8, 16)),
        image(field * 2, kind=fits.ImageHDU, name="SCI", ver=2),
    ]
    fits.HDUList(hdus).writeto(path := tmp_path / "in.fits")
    dataset = load(path)
    assert dataset.choices == ("HDU 2 (ERR)", "HDU 3 (SCI)", "HDU 4 (SCI)")
    assert_array_equal(dataset, counts)
    assert_array_equal(dataset.read(0, slice(3, 37, 5), slice(9, 50, 4))[..., 0], counts[3::5, 9:50:4])
    for spelling in ("4", "sci,2", "HDU 4 (SCI)"):
        assert_array_equal(load(path, select=spelling), field * 2)
    cards = fits.getheader(export("out.fits", dataset))
    assert (cards["TELESCOP"], cards["CRVAL1"], "XTENSION" in cards) == ("HST", 250, False)


def test_a_crop_keeps_its_place_on_the_sky(tmp_path, export, field):
    image(field, SKY).writeto(tmp_path / "in.fits")
    header = load(tmp_path / "in.fits").header
    assert (header.grid.pixel_size, header.grid.unit, header.grid.geographic) == (
        (0.002, 0.001),
        "deg",
        False,
    )
    header = header.cropped(Region(1, 2, 40, 30)).cropped(Region(6, 3, 39, 28))
    after = WCS(fits.getheader(export("out.fits", header, field[5:30, 7:40])))
    assert_allclose(after.pixel_to_world_values(0, 0), WCS(SKY).pixel_to_world_values(7, 5), rtol=1e-13)


@pytest.mark.parametrize("stokes", [1, 2])
def test_coordinates_follow_the_axes_that_remain(tmp_path, export, stokes):
    cube = np.arange(stokes * 60, dtype="f4").reshape(stokes, 3, 4, 5)
    image(cube, SKY | CUBE).writeto(tmp_path / "in.fits")
    dataset = load(tmp_path / "in.fits")
    assert (dataset.header.stack[-1].name, dataset.header.stack[-1].step) == ("freq", 1e6)
    values, cards = fits.getdata(export("whole.fits", dataset), header=True)
    assert_array_equal(values, cube)
    assert (cards["CTYPE3"], cards["CTYPE4"]) == ("FREQ", "STOKES")
    projected = replace(dataset.header, stack=dataset.header.stack[:-1])
    cards = fits.getheader(export("projected.fits", projected, cube[:, 0]))
    assert list(WCS(cards).wcs.ctype) == ["RA---TAN", "DEC--TAN", "STOKES"][: 1 + stokes]
    assert "CRVAL3" not in cards


def test_other_sources_keep_their_row_order_and_their_way_up(export):
    colour = np.random.default_rng(0).random((12, 5, 3), "f4")
    path = export("out.fits", from_array(colour, colour=True, pixel_size=2))
    assert_array_equal(fits.getdata(path), colour.transpose(2, 0, 1))
    assert (load(path).header.grid.bottom_up, load(path).header.grid.pixel_size) == (False, (2, 2))


def test_a_bad_card_does_not_stop_an_export(tmp_path, export, field):
    image(field, {"OBSERVER": "x" * 10, "GAIN": 1.5}).writeto(path := tmp_path / "in.fits")
    path.write_bytes(
        path.read_bytes().replace(b"'xxxxxxxxxx'", b"no quotes \xe9 ").replace(b"GAIN    =", b"ga in   =")
    )
    assert_array_equal(fits.getdata(export("out.fits", load(path))), field)


def test_tables_are_not_images(tmp_path):
    fits.BinTableHDU.from_columns([fits.Column("a", "E", array=[1])]).writeto(tmp_path / "t.fits")
    with pytest.raises(FloatscopeError, match="no image"):
        load(tmp_path / "t.fits")


def test_three_planes_can_be_colour(tmp_path, export):
    planes = np.arange(60_000, 60_090, dtype="u2").reshape(3, 5, 6)
    fits.writeto(tmp_path / "a.fits", planes)
    assert_array_equal(load(tmp_path / "a.fits"), planes)
    colour = load(tmp_path / "a.fits", select="colour")
    assert_array_equal(colour, planes.transpose(1, 2, 0))
    assert_array_equal(fits.getdata(export("b.fits", colour)), planes)
