"""A DataArray brings its coordinates, and comes back with those of the result."""

import dask
import numpy as np
import pytest
import rasterio
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from rasters import terrain

import floatscope

WKT = rasterio.CRS.from_epsg(32633).to_wkt()
RISE = np.tan(np.radians(0.3))


@pytest.fixture
def dem():
    """Rises eastwards by 0.3°, as rioxarray would open it."""
    x, y = 500_015 + 30.0 * np.arange(40), 5_000_985 - 30.0 * np.arange(30)
    mapping = ((), 0, {"crs_wkt": WKT, "GeoTransform": "500000.0 30.0 0.0 5001000.0 0.0 -30.0"})
    heights = np.tile(RISE * (x - x[0]), (30, 1)).astype(np.float32)
    attributes = {"units": "m", "long_name": "height", "source": "survey", "grid_mapping": "spatial_ref"}
    return xr.DataArray(heights, {"y": y, "x": x, "spatial_ref": mapping}, ("y", "x"), "dem", attributes)


@pytest.fixture
def cube():
    coords = {
        "time": np.arange("2020-01-01", "2020-01-06", dtype="M8[D]").astype("M8[ns]"),
        "y": 2.0 * np.arange(12),
        "x": 100 + 2.0 * np.arange(16),
        "sensor": ("time", list("abcde")),
        "depth": (("y", "x"), terrain((12, 16))),
    }
    return xr.DataArray(terrain((5, 12, 16)).astype("f4"), coords, ("time", "y", "x"), "heat", {"units": "K"})


def test_a_slope_is_true(dem):
    slope = floatscope.process(dem, "slope")
    assert_allclose(slope[1:-1, 1:-1], 0.3, rtol=1e-4)
    assert (slope.name, slope.dims, slope.attrs["source"]) == ("dem", ("y", "x"), "survey")
    assert slope.attrs["units"].startswith(("deg", "°"))
    assert "long_name" not in slope.attrs
    xr.testing.assert_identical(slope.coords.to_dataset(), dem.coords.to_dataset())


def test_degrees_and_kilometres_become_metres(dem):
    km = dem.drop_vars("spatial_ref").assign_coords(
        {one: (one, dem[one].data / 1000, {"units": "km"}) for one in "yx"}
    )
    step = np.degrees(30 / 6378137)
    globe = xr.DataArray(
        dem.data, {"lat": step * (15 - np.arange(30)), "lon": step * np.arange(40)}, attrs={"units": "m"}
    )
    for one in (km, globe):
        assert_allclose(floatscope.process(one, "slope")[1:-1, 1:-1], 0.3, rtol=1e-3)


def test_north_is_where_the_coordinates_say(dem):
    hills = dem.copy(data=terrain((30, 40)))
    shade = floatscope.process(hills, "hillshade")
    for other in (hills[::-1], hills.T, hills[:, ::-1]):
        found = floatscope.process(other, "hillshade")
        assert found.dims == other.dims
        assert_allclose(found.reindex_like(shade).transpose("y", "x"), shade, atol=1e-5)


def test_nothing_changes_without_a_stage(dem, cube):
    bare = xr.DataArray(terrain((2, 1, 5, 6)))
    for one in (dem, cube, cube.transpose("x", "time", "y"), cube[:1], bare):
        xr.testing.assert_identical(floatscope.process(one), one)
    xr.testing.assert_identical(floatscope.submit(cube).result().values, cube)


@pytest.mark.parametrize(
    ("stage", "options", "twin"),
    [
        ("crop:column=3,row=2,width=7,height=5", {}, lambda one: one[:, 2:7, 3:10]),
        ("flip", {}, lambda one: one[:, ::-1]),
        ("bin:factor=2", {}, lambda one: one.drop_vars("depth").coarsen(y=2, x=2).mean()),
        ("project:mode=max", {}, lambda one: one.max("time")),
        ("select:first=1,step=2", {}, lambda one: one[1::2]),
        ("reslice", {}, lambda one: one.transpose("y", "time", "x")),
        ("scale", {"layer": 3}, lambda one: one[3]),
    ],
)
@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.filterwarnings("ignore:reslice.*no even step")
def test_coordinates_follow_the_stages(cube, stage, options, twin, lazy):
    result = floatscope.process(cube.chunk(y=6) if lazy else cube, stage, **options)
    assert (result.chunks is not None) == lazy
    xr.testing.assert_allclose(result, twin(cube))


@pytest.mark.parametrize("stages", [["rotate:angle=90"], ["rotate:angle=30"], ["resize:scale=1.5"]])
@pytest.mark.parametrize("lazy", [False, True])
def test_resampled_pixels_know_where_they_lie(dem, stages, lazy):
    plane = dem.copy(data=(dem.y - dem.y[0] + 2 * (dem.x - dem.x[0])).data)
    result = floatscope.process(plane.chunk(16) if lazy else plane, *stages)
    x, y = (one.broadcast_like(result).transpose(*result.dims).values for one in (result.x, result.y))
    inside = (np.abs(x - float(dem.x.mean())) < 500) & (np.abs(y - float(dem.y.mean())) < 350)
    assert_allclose(result.values[inside], (y - 5_000_985 + 2 * (x - 500_015))[inside], atol=0.01)
    transform = rasterio.Affine.from_gdal(*map(float, result.spatial_ref.GeoTransform.split()))
    assert_allclose(rasterio.transform.xy(transform, 7, 9), (x[7, 9], y[7, 9]), atol=1e-6, rtol=0)


def test_colour_and_new_channels(dem):
    rgb = xr.concat([dem, dem + 1, dem + 2], xr.DataArray(list("rgb"), dims="band", name="band"))
    xr.testing.assert_allclose(floatscope.process(rgb, "scale:factor=2", colour=True), 2 * rgb)
    vector = "// channels: east, south\nvec2 process(ivec2 p) { return vec2(at(p), 2.0); }"
    result = floatscope.process(dem, vector)
    assert result.dims == ("y", "x", "channel")
    assert_array_equal(result.sel(channel="east"), dem)


@pytest.mark.parametrize("crs", [None, "EPSG:32633", WKT])
def test_an_export_has_the_crs(dem, tmp_path, crs):
    given = dem.drop_vars("spatial_ref").assign_attrs(crs=crs) if crs else dem
    floatscope.export(given, tmp_path / "out.tif", "slope")
    with rasterio.open(tmp_path / "out.tif") as file:
        assert (file.crs.to_epsg(), file.transform[:6]) == (32633, (30, 0, 500_000, 0, -30, 5_001_000))


@pytest.mark.parametrize("lazy", [False, True])
def test_packed_values_are_unpacked_once(dem, lazy):
    stored = np.arange(1200, dtype="i2").reshape(30, 40)
    raw = dem.copy(data=stored).assign_attrs(
        scale_factor=0.5, add_offset=3.0, _FillValue=7, valid_range=[0, 5]
    )
    decoded = xr.decode_cf(raw.to_dataset()).dem
    for one in (raw, decoded, decoded.compute()):
        result = floatscope.process(one.chunk(16) if lazy else one, "scale")
        assert_allclose(result, np.where(stored == 7, np.nan, stored * 0.5 + 3))
        assert not {"scale_factor", "_FillValue"} & result.attrs.keys()
    assert_array_equal(raw, np.arange(1200).reshape(30, 40))


@pytest.mark.parametrize("stage", ["slope", "clahe", "threshold"])
def test_a_lazy_one_stays_lazy_whatever_the_stage(dem, stage):
    def refuse(*_, **__):
        pytest.fail("It was computed.")

    hills = dem.copy(data=terrain((30, 40)))
    with dask.config.set(scheduler=refuse):
        lazy = floatscope.process(hills.chunk(16), stage)
    assert lazy.chunks == (((16, 14), (16, 16, 8)) if stage == "slope" else ((30,), (40,)))
    xr.testing.assert_allclose(lazy, floatscope.process(hills, stage), atol=1e-5)


def test_a_file_is_read_only_where_it_is_needed(cube, tmp_path):
    cube.to_netcdf(tmp_path / "cube.nc")
    with xr.open_dataarray(tmp_path / "cube.nc") as opened:
        assert_array_equal(floatscope.process(opened, "scale:factor=2", layer=1), 2 * cube[1])
        assert not opened.variable._in_memory


@pytest.mark.parametrize("lazy", [False, True])
def test_inputs_are_paired_by_their_coordinates(dem, lazy):
    hills = dem.copy(data=terrain((30, 40)).astype("f4"))
    first, other = (one.chunk(16) if lazy else one for one in (hills[5:, 8:], hills[::-1]))
    assert not floatscope.process(first, "difference:other=second", second=other).any()


def test_one_on_a_gpu_stays_there(dem, library):
    if library.name.startswith(("torch", "jax-like")):
        pytest.skip("xarray holds only arrays that follow NumPy's or the array API's protocols.")
    result = floatscope.process(dem.copy(data=library.put(dem.data)), "slope")
    assert isinstance(result.data, library.type)
    assert_allclose(library.get(result.data)[1:-1, 1:-1], 0.3, rtol=1e-4)


def test_what_cannot_be_trusted_or_used_is_said(dem):
    with pytest.warns(RuntimeWarning, match="dem: Its coordinates are unevenly spaced"):
        floatscope.process(dem.isel(x=[0, 1, 2, 10, 30]), "scale")
    for wrong, cause in (
        (dem[0], "rows and columns"),
        (dem.to_dataset(), "It has: dem"),
        (dem.astype(str), "numbers"),
    ):
        with pytest.raises(floatscope.FloatscopeError, match=cause):
            floatscope.process(wrong)


def test_a_window_takes_it_and_gives_it_back(qapp, dem):
    viewer = floatscope.view(dem, "slope", block=False)
    assert viewer._link.window.windowTitle().startswith("dem")
    viewer.update(dem[:10] * 2)
    viewer.update(dem.data[:10] * 2)
    assert_allclose(viewer.result[1:-1, 1:-1], 0.6, rtol=1e-3)
    viewer.update(dem[3:])
    viewer.close()
    xr.testing.assert_identical(viewer.result, floatscope.process(dem[3:], "slope"))


def test_a_colour_result_is_colour_when_it_comes_back(dem, tmp_path):
    painted = floatscope.process(dem, "paint")
    assert_array_equal(floatscope.process(painted, "flip", "flip").channel, ["Red", "Green", "Blue"])
    floatscope.export(painted, tmp_path / "a.png", range=(0, 1))
    with Image.open(tmp_path / "a.png") as image:
        assert_allclose(np.asarray(image)[..., :3], 255 * painted, atol=0.501)
