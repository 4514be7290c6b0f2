"""What an export keeps of a map's CRS, RPCs and band names, against rasterio."""

import h5py
import netCDF4
import numpy as np
import pytest
import rasterio
import tifffile
from maps import COLUMN, ROW, save_map, turned
from numpy.testing import assert_allclose
from rasterio import CRS
from rasterio.rpc import RPC
from rasterio.transform import RPCTransformer
from rasterio.warp import transform as reproject

import floatscope
from floatscope.formats import load
from floatscope.gl import metres_in

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
CROP = "crop:column=4,row=7,width=9,height=8"
COMPOUND = CRS.from_user_input("EPSG:26918+6360")


def netcdf(
    path,
    mapping,
    unit="m",
    start=(1e5, 2e5),
    step=1000.0,
    heights=COLUMN,
    names=("projection_{}_coordinate",) * 2,
):
    with netCDF4.Dataset(path, "w") as file:
        for axis, size, first, name in zip("xy", (30, 20), start, names, strict=True):
            file.createDimension(axis, size)
            coordinate = file.createVariable(axis, "f8", axis)
            coordinate[:], coordinate.units, coordinate.standard_name = (
                first + step * np.arange(size),
                unit,
                name.format(axis),
            )
        variable = file.createVariable("z", "f4", ("y", "x"))
        variable[:], variable.grid_mapping = heights, "crs"
        file.createVariable("crs", "i4").setncatts(mapping)
    return path


def compound_file(folder, way):
    if way in ("keys", "hdf5"):
        path = save_map(folder / "a.tif", ROW, crs=COMPOUND)
        if way == "hdf5":
            floatscope.export(path, path := folder / "a.h5")
        return path
    if way == "netcdf":
        return netcdf(folder / "a.nc", {"crs_wkt": COMPOUND.to_wkt(version="WKT2_2019")})
    if way == "vrt":
        save_map(folder / "a.tif", ROW)
        (folder / "a.vrt").write_text(
            f'<VRTDataset rasterXSize="30" rasterYSize="20"><SRS>{COMPOUND.to_wkt()}</SRS>'
            '<GeoTransform>0,10,0,0,0,-10</GeoTransform><VRTRasterBand dataType="Float32" band="1">'
            '<SimpleSource><SourceFilename relativeToVRT="1">a.tif</SourceFilename></SimpleSource>'
            "</VRTRasterBand></VRTDataset>"
        )
        return folder / "a.vrt"
    if way == "aux.xml":
        path = save_map(folder / "a.tif", ROW)
        (folder / "a.tif.aux.xml").write_text(f"<PAMDataset><SRS>{COMPOUND.to_wkt()}</SRS></PAMDataset>")
        return path
    path = save_map(folder / "a.asc", ROW + 0.5, crs=None, driver="AAIGrid")
    third_axis = CRS.from_proj4("+proj=utm +zone=18 +datum=NAD83 +vunits=us-ft")
    (folder / "a.prj").write_text(
        COMPOUND.to_wkt(version="WKT1_ESRI") if way == "prj" else third_axis.to_wkt()
    )
    return path


@pytest.mark.parametrize("way", ["keys", "aux.xml", "vrt", "prj", "third axis", "netcdf", "hdf5"])
def test_only_heights_keep_their_vertical_crs(tmp_path, way):
    path = compound_file(tmp_path, way)
    assert metres_in(load(path).header.unit) == 1200 / 3937
    for name, stage, options in (("shade", "hillshade", {}), ("picture", "median", {"picture": True})):
        floatscope.export(path, tmp_path / f"{name}.tif", stage, **options)
        with rasterio.open(tmp_path / f"{name}.tif") as file:
            assert (file.crs.to_epsg(), file.units[0]) == (26918, None)
    floatscope.export(path, tmp_path / "shade.h5", "hillshade")
    with h5py.File(tmp_path / "shade.h5") as file:
        assert {CRS.from_user_input(file["data"].attrs[name]).to_epsg() for name in ("crs", "crs_wkt")} == {
            26918
        }
    assert load(tmp_path / "shade.h5").header.unit == ""
    floatscope.export(path, tmp_path / "heights.tif", "median")
    with rasterio.open(tmp_path / "heights.tif") as file:
        assert metres_in(file.units[0]) == 1200 / 3937
        assert way == "third axis" or "NAVD88" in file.crs.to_wkt()


@pytest.mark.usefixtures("either_reader")
@pytest.mark.parametrize(
    ("crs", "flat"), [("EPSG:7405", 27700), ("EPSG:4979", 4326), ("EPSG:4326+3855", 4326)]
)
def test_keys_lose_their_vertical_crs(tmp_path, crs, flat):
    path = save_map(tmp_path / "a.tif", ROW, (0.1, 0, 0, 0, -0.1, 50), crs)
    assert load(path).header.unit == "metre"
    floatscope.export(path, tmp_path / "b.tif", "hillshade")
    with rasterio.open(tmp_path / "b.tif") as file:
        assert (file.crs.to_epsg(), file.units[0]) == (flat, None)


def test_a_compound_code_in_the_key_of_the_projected_crs(tmp_path):
    keys = (1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 7405)
    tags = [(34735, "H", 12, keys), (33550, "d", 3, (1, 1, 0)), (33922, "d", 6, (0, 0, 0, 5, 5, 0))]
    tifffile.imwrite(tmp_path / "a.tif", ROW, extratags=tags)
    floatscope.export(tmp_path / "a.tif", tmp_path / "b.tif", "hillshade")
    with rasterio.open(tmp_path / "b.tif") as file:
        assert (file.crs.to_epsg(), file.units[0]) == (27700, None)


def origin(longitude, latitude):
    return {"longitude_of_projection_origin": longitude, "latitude_of_projection_origin": latitude}


CONE = {"longitude_of_central_meridian": -97.0, "latitude_of_projection_origin": 25.0}
MAPPINGS = [
    ("albers_conical_equal_area", CONE | {"standard_parallel": [29.5, 45.5]}),
    ("azimuthal_equidistant", origin(10.0, 50.0)),
    ("lambert_azimuthal_equal_area", origin(10.0, 52.0) | {"false_easting": 4e5, "false_northing": 3e5}),
    ("lambert_conformal_conic", CONE | {"standard_parallel": [33.0, 45.0]}),
    ("lambert_conformal_conic", CONE | {"standard_parallel": 25.0}),
    ("lambert_cylindrical_equal_area", {"longitude_of_central_meridian": 5.0, "standard_parallel": 30.0}),
    ("mercator", {"longitude_of_projection_origin": 100.0, "standard_parallel": -41.0}),
    ("orthographic", origin(10.0, 50.0)),
    (
        "polar_stereographic",
        {
            "straight_vertical_longitude_from_pole": -45.0,
            "latitude_of_projection_origin": -90.0,
            "standard_parallel": -71.0,
        },
    ),
    ("stereographic", origin(10.0, 50.0) | {"scale_factor_at_projection_origin": 0.99}),
    ("transverse_mercator", CONE | {"scale_factor_at_central_meridian": 0.9996, "false_easting": 5e5}),
]
BODY = {"semi_major_axis": 6377563.396, "inverse_flattening": 299.3249646}


def places(file, body="+ellps=airy"):
    """The longitudes and latitudes of the corners, whichever way the rows run."""
    left, bottom, right, top = file.bounds
    return reproject(file.crs, f"+proj=longlat {body}", [left, right], sorted([bottom, top]))


@pytest.mark.parametrize(("name", "mapping"), MAPPINGS)
def test_a_grid_mapping_is_exported_as_gdal_reads_it(tmp_path, name, mapping):
    path = netcdf(tmp_path / "a.nc", {"grid_mapping_name": name, **mapping, **BODY})
    assert not load(path).notes
    floatscope.export(path, tmp_path / "b.tif")
    with rasterio.open(path) as expected, rasterio.open(tmp_path / "b.tif") as actual:
        assert_allclose(places(actual), places(expected), atol=1e-8)


@pytest.mark.parametrize(
    ("mapping", "unit", "step", "factor", "proj"),
    [
        (
            {"grid_mapping_name": "sinusoidal", "longitude_of_projection_origin": 9.0, "false_easting": 50.0},
            "km",
            2.0,
            1000,
            "+proj=sinu +lon_0=9 +x_0=50000",
        ),
        (
            {
                "grid_mapping_name": "geostationary",
                **origin(-75.0, 0.0),
                "perspective_point_height": 35786023.0,
                "sweep_angle_axis": "x",
            },
            "rad",
            2e-3,
            35786023,
            "+proj=geos +lon_0=-75 +h=35786023 +sweep=x",
        ),
        (
            {"grid_mapping_name": "oblique_mercator", **origin(7.0, 46.0), "azimuth_of_central_line": 40.0},
            "m",
            1e3,
            1,
            "+proj=omerc +lonc=7 +lat_0=46 +alpha=40",
        ),
    ],
)
def test_coordinates_are_brought_to_the_unit_of_the_crs(tmp_path, mapping, unit, step, factor, proj):
    floatscope.export(
        netcdf(tmp_path / "a.nc", mapping | BODY, unit, (step / 2,) * 2, step), tmp_path / "b.tif"
    )
    corners = np.array([[0, 30], [0, 20]]) * step * factor
    with rasterio.open(tmp_path / "b.tif") as file:
        assert_allclose(
            places(file), reproject(f"{proj} +ellps=airy", "+proj=longlat +ellps=airy", *corners), atol=1e-7
        )


POLE = {
    "grid_mapping_name": "rotated_latitude_longitude",
    "grid_north_pole_latitude": 39.25,
    "grid_north_pole_longitude": -162.0,
    "earth_radius": 6371229.0,
}


def rotated(path):
    heights = ROW * np.radians(0.11) * 6371229
    return netcdf(path, POLE, "degrees", (0.055, 0.055), 0.11, heights, ("grid_longitude", "grid_latitude"))


@pytest.mark.usefixtures("either_reader")
@pytest.mark.filterwarnings("ignore:.*pip install rasterio")
def test_a_rotated_pole_has_true_slopes(tmp_path):
    assert_allclose(floatscope.process(rotated(tmp_path / "a.nc"), "slope"), 45, rtol=1e-5)


def test_a_rotated_pole_is_exported(tmp_path, without):
    floatscope.export(rotated(tmp_path / "a.nc"), tmp_path / "b.tif")
    with rasterio.open(tmp_path / "b.tif") as file:  # EURO-CORDEX, whose origin is at 18° E, 50.75° N
        assert_allclose(np.transpose(places(file, "+R=6371229"))[0], (18, 50.75))
    assert_allclose(floatscope.process(tmp_path / "b.tif", "slope"), 45, rtol=1e-5)
    without("rasterio")
    assert_allclose(floatscope.process(tmp_path / "b.tif", "slope"), 45, rtol=1e-5)


@pytest.mark.parametrize(
    ("mapping", "hidden", "words"),
    [
        ({"grid_mapping_name": "made_up"}, (), "no name that CF defines"),
        (
            {"grid_mapping_name": "lambert_conformal_conic", "standard_parallel": [-30.0, 30.0]},
            (),
            "not a valid",
        ),
        ({"grid_mapping_name": "orthographic"}, ("rasterio",), "pip install rasterio"),
    ],
)
def test_a_grid_mapping_that_cannot_be_exported_gets_a_note(tmp_path, without, mapping, hidden, words):
    without(*hidden)
    path = netcdf(tmp_path / "a.nc", mapping)
    with pytest.warns(RuntimeWarning, match=words):
        floatscope.export(path, tmp_path / "b.tif")
    with rasterio.open(tmp_path / "b.tif") as file:
        assert (file.crs, file.res) == (None, (1000, 1000))


ONE = [1] + [0] * 19
RPCS = RPC(0, 100, 50, 1, ONE, [0, 0.1, -1] + [0] * 17, 10, 10, 10, 1, ONE, [0, 1, 0.2] + [0] * 17, 15, 15)


def pixel(path):
    """The (row, column) at which its RPCs put one place."""
    with rasterio.open(path) as file, RPCTransformer(file.rpcs) as transformer:
        return np.array(transformer.rowcol(10.2, 50.1, op=float))


@pytest.mark.usefixtures("either_reader")
def test_rpcs_move_with_a_crop_and_with_a_picture(tmp_path):
    path = save_map(tmp_path / "a.tif", ROW, None, None, rpcs=RPCS)
    floatscope.export(path, tmp_path / "b.tif", CROP, "median")
    assert_allclose(pixel(tmp_path / "b.tif"), pixel(path) - (7, 4))
    path = save_map(tmp_path / "c.tif", ROW, turned(180), rpcs=RPCS)
    floatscope.export(path, tmp_path / "d.tif", CROP, picture=True)
    assert_allclose(pixel(tmp_path / "d.tif"), (8, 9) - (pixel(path) - (7, 4)))


@pytest.mark.parametrize("option", ["rpb", "rpctxt"])
def test_rpcs_from_a_sidecar(tmp_path, option):
    path = save_map(tmp_path / "a.tif", ROW, None, None, rpcs=RPCS, profile="BASELINE", **{option: True})
    (tmp_path / "a.tif.aux.xml").unlink(missing_ok=True)
    floatscope.export(path, tmp_path / "b.tif")
    assert_allclose(pixel(tmp_path / "b.tif"), pixel(path))


@pytest.mark.usefixtures("either_reader")
@pytest.mark.parametrize(
    ("names", "options", "layer", "expected"),
    [
        (("VV",), {}, None, ("VV",)),
        (("VV", "VH"), {}, 1, ("VH",)),
        (("B4", "B3", "B2"), {"photometric": "RGB"}, None, ("B4", "B3", "B2")),
    ],
)
def test_band_names(tmp_path, names, options, layer, expected):
    path = save_map(tmp_path / "a.tif", [ROW] * len(names), names=names, **options)
    floatscope.export(path, tmp_path / "b.tif", "median", layer=layer)
    with rasterio.open(tmp_path / "b.tif") as file:
        assert file.descriptions == expected


@pytest.mark.usefixtures("either_reader")
def test_samples_at_points_stay_so(tmp_path):
    with rasterio.open(path := save_map(tmp_path / "a.tif", ROW), "r+") as file:
        file.update_tags(AREA_OR_POINT="Point")
    floatscope.export(path, tmp_path / "b.tif", CROP)
    with rasterio.open(path) as before, rasterio.open(tmp_path / "b.tif") as after:
        assert (after.tags()["AREA_OR_POINT"], after.xy(0, 0)) == ("Point", before.xy(7, 4))
