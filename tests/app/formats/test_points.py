"""Tables of x, y and z."""

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from numpy.testing import assert_allclose, assert_array_equal

from floatscope.formats import load

NAN = np.nan


@pytest.fixture
def opened(tmp_path):
    def run(rows, name="points.csv", **options):
        (tmp_path / name).write_text(rows.replace(" / ", "\n"))
        return load(tmp_path / name, **options)

    return run


@pytest.mark.parametrize("step", [-2.5, 2.5])
@pytest.mark.parametrize("options", [{}, {"ADD_HEADER_LINE": "YES", "COLUMN_SEPARATOR": ";"}])
def test_what_gdal_writes_opens_as_its_source(tmp_path, field, step, options):
    transform = rasterio.Affine(2, 0, 563999.5, 0, step, 146999.5)
    with rasterio.open(tmp_path / "a.tif", "w", "GTiff", 53, 37, 1, None, transform, "float32") as file:
        file.write(field, 1)
    rasterio.shutil.copy(tmp_path / "a.tif", tmp_path / "a.txt", "XYZ", **options)
    (tmp_path / "a.prj").write_text(rasterio.CRS.from_epsg(3794).to_wkt())
    dataset = load(tmp_path / "a.txt")
    assert_array_equal(np.asarray(dataset, "f4"), field)
    assert (dataset.header.grid.transform, dataset.header.grid.crs) == (transform[:6], "EPSG:3794")
    assert load(tmp_path / "a.txt", select="table").shape == (field.size, 3)


def test_rounded_degrees_in_the_headers_order(opened):
    points = [
        f"{47 - row / 3600:.6f},{row * 1000 + column},{8 + column / 3600:.6f}"
        for column in range(900)
        for row in range(2)
    ]
    dataset = opened(" / ".join(["Latitude,depth (m),Longitude", *points]))
    assert_array_equal(dataset, [np.arange(900), 1000 + np.arange(900)])
    assert_allclose(dataset.header.grid.transform[:3], (1 / 3600, 0, 8 - 0.5 / 3600), rtol=1e-5)
    assert (dataset.header.grid.crs, dataset.header.grid.geographic) == ("EPSG:4326", True)


def test_missing_points_are_no_data_in_any_order(opened):
    dataset = opened("0.3 5 1 / 0 6 2 / 0.1 5 3 / 0.30000000000000004 4 4", "points.xyz")
    assert_array_equal(dataset, [[2, NAN, NAN, NAN], [NAN, 3, NAN, 1], [NAN, NAN, NAN, 4]])


@pytest.mark.parametrize("rows", ["4,1,2 / 5,2,7 / 6,3,1 / 7,4,4", "4,1,2 / 5,2,7 / 4,2,1 / 5,1,4", "7,7,7"])
def test_a_matrix_is_not_taken_for_points(opened, rows):
    dataset = opened(rows)
    assert (dataset.shape[1], dataset.choices, dataset.notes) == (3, (), ())


@pytest.mark.parametrize(
    "rows",
    [
        "0,0,1 / 1,0,2 / 2.6,0,3 / 0,1,4 / 1,1,5 / 2.6,1,6",
        "0,0,1 / 1,0,2 / 0,1,3 / 1,1,4 / 1,1,5",
        "0,0,1 / 0.01,0.01,2 / 7.53,9.12,3",
        "0,0,1 / 1,0,2 / nan,1,3 / 1,1,4",
    ],
    ids=["uneven", "repeated", "scattered", "no place"],
)
def test_points_that_are_no_grid_stay_a_table_and_say_so(opened, rows):
    dataset = opened(f"x,y,z / {rows}")
    assert dataset.shape == (rows.count("/") + 1, 3)
    assert "not a regular grid" in dataset.notes[-1]
