"""GeoTIFF, VRT, ASCII grids, SRTM and ENVI, against rasterio."""

import socket
from dataclasses import replace

import numpy as np
import pytest
import rasterio
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from rasterio import Affine
from rasterio.control import GroundControlPoint
from rasterio.enums import ColorInterp
from systems import WINDOWS

from floatscope.formats import load
from floatscope.gl.errors import FloatscopeError
from floatscope.gl.geometry import Region

NORTH_UP = Affine(2, 0, 500_000, 0, -3, 4_000_000)
CUSTOM = "+proj=laea +lat_0=12 +lon_0=34 +ellps=GRS80 +units=m"


def save(path, values, driver="GTiff", edit=None, **options):
    bands = values.reshape(-1, *values.shape[-2:])
    options = {"crs": "EPSG:32633", "transform": NORTH_UP, **options}
    with rasterio.open(path, "w", driver, *bands.shape[::-1], dtype=bands.dtype, **options) as file:
        file.write(bands)
        if edit:
            edit(file)
    return path


@pytest.mark.usefixtures("either_reader")
class TestGeoTiff:
    @pytest.mark.parametrize(
        ("crs", "transform", "size", "bottom_up"),
        [
            ("EPSG:32633", NORTH_UP, (2, 3), False),
            ("EPSG:4326", Affine(0.25, 0, 10, 0, 0.5, -40), (0.25, 0.5), True),
            (CUSTOM, Affine(3, 8, 100, 4, -6, 200), (5, 10), False),
        ],
    )
    @pytest.mark.parametrize("anchor", ["Area", "Point"])
    def test_georeferencing_comes_back(
        self, tmp_path, export, field, crs, transform, size, bottom_up, anchor
    ):
        field[2, 3] = -9999
        path = save(
            tmp_path / f"a b!#{'?' * (not WINDOWS)}.tif",
            field,
            crs=crs,
            transform=transform,
            nodata=-9999,
            compress="lzw",
            edit=lambda file: file.update_tags(AREA_OR_POINT=anchor),
        )
        dataset = load(path)
        grid = dataset.header.grid
        assert (grid.pixel_size, grid.bottom_up, grid.geographic) == (size, bottom_up, crs == "EPSG:4326")
        assert (dataset.shape, dataset.stored_shape, dataset.nodata) == ((37, 53), (1, 37, 53), -9999)
        region = slice(2, 30), slice(1, 9)
        out = export("out.tif", dataset.header.cropped(Region(1, 2, 9, 30)), np.asarray(dataset)[region])
        with rasterio.open(path) as before, rasterio.open(out) as after:
            assert after.crs == before.crs
            assert after.xy(0, 0) == before.xy(2, 1)
            assert after.res == before.res
            assert np.isnan(after.nodata)
            assert_array_equal(after.read(1, masked=True).filled(-9999), field[region])

    def test_bands_have_their_own_scale_and_name(self, tmp_path, export):
        def describe(file):
            file.scales, file.offsets = (0.0001, 0.5), (1000, -3)
            file.descriptions, file.units = ("a<b & ü", "two"), ("K", "K")

        stored = np.arange(2 * 300 * 270).reshape(2, 300, 270).astype(np.int16)
        dataset = load(save(tmp_path / "in.tif", stored, nodata=0, edit=describe))
        expected = np.where(
            stored == 0, np.nan, stored * np.c_[[0.0001, 0.5]][..., None] + [[[1000]], [[-3]]]
        )
        assert_array_equal(dataset, expected)
        with rasterio.open(export("out.tif", dataset)) as file:
            assert (file.scales, file.descriptions, file.units) == ((1, 1), ("a<b & ü", "two"), ("K", "K"))
            assert_array_equal(file.read(), expected)

    @pytest.mark.parametrize(
        ("dtype", "nodata"), [("int16", 32767), ("float32", -3.4028234663852886e38), ("float32", 0.1)]
    )
    def test_awkward_nodata(self, tmp_path, dtype, nodata):
        path = save(tmp_path / "in.tif", np.array([[0, nodata]], dtype), nodata=nodata)
        assert_array_equal(load(path), [[0, np.nan]])
        assert_array_equal(load(path, nodata=0), [[np.nan, np.array(nodata, dtype)]])

    @pytest.mark.parametrize("factors", [[2, 4], [8]])
    def test_overviews_are_previews_and_not_layers(self, tmp_path, factors):
        stripes = np.tile(np.array([0, 2], "f4"), (64, 32))
        path = save(
            tmp_path / "in.tif",
            stripes,
            edit=lambda file: file.build_overviews(factors, rasterio.enums.Resampling.average),
        )
        dataset = load(path)
        assert_array_equal(dataset, stripes)
        assert_array_equal(dataset.read(0, slice(0, 64, 8), slice(2, 64, 8)), np.ones((8, 8, 1)))
        assert not dataset.choices

    def test_four_bands_are_not_colour_unless_asked(self, tmp_path):
        bands = np.arange(4 * 6 * 7, dtype=np.uint8).reshape(4, 6, 7)
        bands[3, 0] = 0
        assert_array_equal(load(save(tmp_path / "four.tif", bands)), bands)
        assert_array_equal(load(tmp_path / "four.tif", select="colour"), np.dstack(bands))
        assert_array_equal(load(save(tmp_path / "three.tif", bands[:3])), np.dstack(bands[:3]))

    def test_bands_taken_as_colour_keep_their_place_and_no_data(self, tmp_path, export):
        bands = np.arange(4 * 6 * 7, dtype=np.uint8).reshape(4, 6, 7)
        dataset = load(save(tmp_path / "four.tif", bands, nodata=9), select="colour")
        assert np.argwhere(np.isnan(dataset)).tolist() == [[1, 2, 0]]
        with rasterio.open(export("out.tif", dataset)) as file:
            assert (file.crs, file.transform) == ("EPSG:32633", NORTH_UP)

    def test_an_exported_picture_opens_in_colour(self, tmp_path, field, export):
        header = replace(load(save(tmp_path / "in.tif", field)).header, channels=4, dtype=np.dtype("u1"))
        picture = np.random.default_rng(0).integers(0, 256, header.shape, np.uint8)
        dataset = load(export("out.tif", header, picture))
        assert_array_equal(dataset, picture)
        assert dataset.header.grid == header.grid

    def test_sparse_tiles_are_no_data(self, tmp_path):
        values = np.full((32, 32), -1, "f4")
        values[:16, :16] = 5
        path = save(
            tmp_path / "in.tif", values, nodata=-1, sparse_ok=True, tiled=True, blockxsize=16, blockysize=16
        )
        assert_array_equal(load(path), np.where(values < 0, np.nan, values))

    def test_control_points_come_back(self, tmp_path, export, field):
        points = [
            GroundControlPoint(row, column, column * 2, row * 3) for row, column in ((0, 0), (9, 0), (0, 9))
        ]
        dataset = load(save(tmp_path / "in.tif", field, transform=None, gcps=points))
        with rasterio.open(
            export("out.tif", dataset.header.cropped(Region(0, 4, *field.shape[::-1])), field[4:])
        ) as file:
            assert [(point.row, point.y) for point in file.gcps[0]] == [(-4, 0), (5, 27), (-4, 0)]

    def test_a_picture_of_a_south_up_grid_stays_in_place(self, tmp_path, export, field):
        header = load(save(tmp_path / "in.tif", field, transform=Affine(2, 0, 10, 0, 3, 20))).header
        pixels = np.random.default_rng(0).integers(0, 256, (37, 53, 4), np.uint8)
        with rasterio.open(
            export("out.tif", replace(header.flipped(), channels=4, dtype=pixels.dtype), pixels)
        ) as file:
            assert (file.crs, file.transform) == ("EPSG:32633", Affine(2, 0, 10, 0, -3, 20 + 3 * 37))
            assert (file.colorinterp[3], file.nodata) == (ColorInterp.alpha, None)
            assert_array_equal(np.dstack(file.read()), pixels)


def test_nodata_of_complex_values_is_not_that_of_their_parts(tmp_path):
    path = save(tmp_path / "in.tif", np.array([[0, 2, 3j]], "c8"), nodata=0)
    assert_array_equal(load(path, select="imaginary"), [[np.nan, 0, 3]])


def test_masks_and_world_files(tmp_path, field):
    masked = load(save(tmp_path / "in.tif", field, edit=lambda file: file.write_mask(field > 90)))
    assert_array_equal(masked, np.where(field > 90, field, np.nan))
    tifffile.imwrite(tmp_path / "plain.tif", field)
    (tmp_path / "plain.tfw").write_text("2\n0\n0\n-2\n101\n199\n")
    dataset = load(tmp_path / "plain.tif")
    assert dataset.header.grid.transform == (2, 0, 100, 0, -2, 200)
    assert tmp_path / "plain.tfw" in dataset.files


@pytest.mark.parametrize(("name", "driver"), [("a.asc", "AAIGrid"), ("a.img", "ENVI"), ("a.bil", "EHdr")])
def test_other_grids_become_geotiffs(tmp_path, export, field, name, driver):
    field[1, 1] = -9999
    path = save(tmp_path / name, field, driver, nodata=-9999, transform=Affine(2, 0, 500, 0, -2, 900))
    dataset = load(path)
    assert len(dataset.files) > 1
    with rasterio.open(export("out.tif", dataset)) as file:
        assert (file.crs.to_epsg(), file.transform) == (32633, Affine(2, 0, 500, 0, -2, 900))
        assert_array_equal(file.read(1).astype("f4"), np.where(field == -9999, np.nan, field))
    if driver != "AAIGrid":
        assert_array_equal(load(path.with_suffix(".hdr")), dataset)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(FloatscopeError, match="truncated"):
        load(path)


def test_ascii_grid_as_typed_by_hand(tmp_path):
    text = "NCOLS 3\r\nNROWS 2\r\nXLLCENTER 1\r\nYLLCENTER 1\r\nCELLSIZE 2\r\n\r\n1,5 2\r\n3 4 5 6\r\n"
    (tmp_path / "a.txt").write_text(text, "utf-8-sig", newline="")
    dataset = load(tmp_path / "a.txt")
    assert_array_equal(dataset, [[1.5, 2, 3], [4, 5, 6]])
    assert dataset.header.grid.transform == (2, 0, 0, 0, -2, 4)
    (tmp_path / "a.txt").write_text(text.replace("5 6", "5 b"), newline="")
    with pytest.raises(FloatscopeError, match="line 8 has 'b'"):
        load(tmp_path / "a.txt")


def test_srtm(tmp_path):
    heights = np.arange(1201**2).reshape(1201, 1201).astype(">i2")
    heights[0, :2] = -40, -32  # the bytes that a JPEG starts with
    heights.tofile(path := tmp_path / "S05E120.hgt")
    dataset = load(path)
    with rasterio.open(path) as file:
        assert_allclose(dataset.header.grid.transform, file.transform[:6], rtol=1e-15)
        assert_array_equal(dataset, file.read(1, masked=True).astype("f4").filled(np.nan))
    assert "does not give its place" in load(path.rename(tmp_path / "tile.hgt")).notes[0]


def mosaic(path, *sources, band=""):
    items = "".join(
        f'<SimpleSource><SourceFilename relativeToVRT="1">{name}</SourceFilename><SourceBand>1</SourceBand>'
        '<SrcRect xOff="0" yOff="0" xSize="53" ySize="37"/>'
        f'<DstRect xOff="{53 * i}" yOff="0" xSize="53" ySize="37"/></SimpleSource>'
        for i, name in enumerate(sources)
    )
    path.write_text(
        '<VRTDataset rasterXSize="110" rasterYSize="37"><SRS>EPSG:32633</SRS>'
        "<GeoTransform>5,2,0,9,0,-3</GeoTransform>"
        f'<VRTRasterBand dataType="Float32" band="1"><NoDataValue>-1</NoDataValue>'
        f"{band}{items}</VRTRasterBand></VRTDataset>"
    )
    return path


def test_mosaic(tmp_path, field):
    members = [
        save(tmp_path / "a.tif", field),
        save(tmp_path / "b.tif", field + 1),
        mosaic(tmp_path / "b.vrt", "b.tif"),
    ]
    dataset = load(mosaic(tmp_path / "all.vrt", "a.tif", "b.vrt"))
    assert_array_equal(dataset, np.hstack([field, field + 1, np.full((37, 4), np.nan)]))
    assert set(members) < set(dataset.files)
    assert (dataset.header.grid.crs, dataset.header.grid.pixel_size) == ("EPSG:32633", (2, 3))
    with pytest.raises(FloatscopeError, match=r"'gone\.tif', which is missing"):
        load(mosaic(tmp_path / "holed.vrt", "a.tif", "gone.tif"))
    with pytest.raises(FloatscopeError, match="includes itself"):
        load(mosaic(tmp_path / "loop.vrt", "loop.vrt"))


def test_no_file_leads_to_the_network(tmp_path, field):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.tif"
        remote = mosaic(tmp_path / "remote.vrt", f"/vsicurl/{url}")
        (tmp_path / "service.xml").write_text(
            f"<GDAL_WMTS><GetCapabilitiesUrl>{url}</GetCapabilitiesUrl></GDAL_WMTS>"
        )
        (tmp_path / "overviews.tif.ovr").write_text(remote.read_text())
        (tmp_path / "pam.tif.aux.xml").write_text(
            '<PAMDataset><Metadata domain="OVERVIEWS">'
            f'<MDI key="OVERVIEW_FILE">{url}</MDI></Metadata></PAMDataset>'
        )
        paths = [
            remote,
            mosaic(tmp_path / "url.vrt", url),
            mosaic(tmp_path / "nested.vrt", "remote.vrt"),
            mosaic(tmp_path / "service.vrt", "service.xml"),
            mosaic(
                tmp_path / "overview.vrt", band=f"<Overview><sourcefilename>{url}</sourcefilename></Overview>"
            ),
            mosaic(tmp_path / "python.vrt", band="<PixelFunctionLanguage>Python</PixelFunctionLanguage>"),
        ]
        source = save(tmp_path / "plain.tif", field).read_bytes()
        for name in ("overviews.tif", "pam.tif"):
            (tmp_path / name).write_bytes(source)
            paths += [tmp_path / name, mosaic(tmp_path / f"of {name}.vrt", name)]
        for path in paths:
            with pytest.raises(FloatscopeError) as refusal:
                load(path)
            assert isinstance(refusal.value.__cause__, FloatscopeError)  # and not GDAL's own failure
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.usefixtures("either_reader")
@pytest.mark.parametrize("kind", ["internal", "sidecar", "alpha"])
def test_every_kind_of_mask_is_no_data(tmp_path, field, kind):
    valid = field > 90
    if kind == "alpha":
        path = save(tmp_path / "a.tif", np.stack([field, valid * np.float32(255)]), alpha="yes")
    else:
        with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=kind == "internal"):
            path = save(tmp_path / "a.tif", field, edit=lambda file: file.write_mask(valid))
    expected = np.where(valid, field, np.nan)
    assert_array_equal(load(path).read(0, slice(0, 37, 1), slice(0, 53, 1))[..., 0], expected)
    assert_array_equal(load(path).read(0, slice(3, 30, 1), slice(9, 50, 1))[..., 0], expected[3:30, 9:50])


@pytest.mark.usefixtures("either_reader")
@pytest.mark.parametrize(("name", "driver"), [("a.png", "PNG"), ("a.jpg", "JPEG"), ("a.tif", "GTiff")])
def test_a_world_file_places_a_picture(tmp_path, export, field, name, driver):
    options = {"profile": "baseline", "tfw": "yes"} if driver == "GTiff" else {"worldfile": "yes"}
    turned = Affine(3, 8, 100, 4, -6, 200)
    dataset = load(save(tmp_path / name, field.astype("u1"), driver, transform=turned, **options))
    assert (dataset.header.grid.pixel_size, dataset.header.grid.unit) == ((5, 10), "m")
    with rasterio.open(export("out.tif", dataset)) as file:
        assert (file.transform, file.crs) == (turned, "EPSG:32633")


def test_gdal_zarr_keeps_its_crs(tmp_path, field):
    grid = load(save(tmp_path / "a.zarr", field, "Zarr")).header.grid
    assert (grid.crs, grid.unit, grid.transform) == ("EPSG:32633", "m", NORTH_UP[:6])


def test_a_folder_of_tiles_says_how_to_keep_them_apart(tmp_path, field):
    for left in (0, 53):
        save(tmp_path / f"{left}.tif", field, transform=Affine(1, 0, left, 0, -1, 9))
    assert f"{tmp_path.name}/*.tif" in load(tmp_path).notes[0]
