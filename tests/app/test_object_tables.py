"""Tables of objects, read back with the csv module and held to scikit-image's regionprops."""

import csv

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage
from skimage import filters, measure
from stages.objects import HARD, blobs

import floatscope
from floatscope.cli import main
from floatscope.gl import UsageError

IMAGE = blobs((97, 131), 2.5) * 100
LABELS = ndimage.label(IMAGE > 5)[0]
STEPS = "threshold:level=5", "label"


def read(path):
    with path.open(newline="", encoding="utf-8") as file:
        names, *rows = csv.reader(file)
    columns = {name: [row[index] for row in rows] for index, name in enumerate(names)}
    return {name: numbers(cells) for name, cells in columns.items()}


def numbers(cells):
    try:
        return np.array([float(cell or "nan") for cell in cells])
    except ValueError:
        return cells


@pytest.fixture
def table(tmp_path):
    def exported(data, *steps, **options):
        floatscope.export(data, None, *steps, table=tmp_path / "table.csv", **options)
        return read(tmp_path / "table.csv")

    return exported


def by_label(function, values, labels):
    return function(np.asarray(values, float), labels, np.arange(labels.max()) + 1)


def test_every_column_is_scikit_images(table, backend):
    found = table(IMAGE, *STEPS, pixel_size="0.25 µm", backend=backend)
    regions = measure.regionprops(LABELS, IMAGE.astype(float), spacing=0.25)
    plain = measure.regionprops(LABELS)
    assert [*found][:8] == ["label", "area", "x", "y", "mean", "min", "max", "sum"]
    assert set(found.pop("unit")) == {"µm"}
    each = {
        "label": lambda one, _: one.label,
        "area": lambda one, _: one.area,
        "x": lambda one, _: one.centroid[1],
        "y": lambda one, _: one.centroid[0],
        "mean": lambda one, _: one.intensity_mean,
        "min": lambda one, _: one.intensity_min,
        "max": lambda one, _: one.intensity_max,
        "sum": lambda one, _: one.image_intensity.sum(),
        "std": lambda one, _: one.intensity_std,
        "diameter": lambda one, _: one.equivalent_diameter_area,
        "perimeter": lambda one, _: one.perimeter_crofton,
        "circularity": lambda one, _: 4 * np.pi * one.area / one.perimeter_crofton**2,
        "major_axis": lambda one, _: one.axis_major_length,
        "minor_axis": lambda one, _: one.axis_minor_length,
        "eccentricity": lambda one, _: one.eccentricity,
        "pixels": lambda _, one: one.area,
        "column": lambda _, one: one.bbox[1],
        "row": lambda _, one: one.bbox[0],
        "width": lambda _, one: one.image.shape[1],
        "height": lambda _, one: one.image.shape[0],
        "at_edge": lambda _, one: 0 in one.bbox or one.bbox[2] == 97 or one.bbox[3] == 131,
    }
    assert found.keys() == {*each, "angle"}
    for name, of in each.items():
        assert_allclose(found[name], [*map(of, regions, plain)], 2e-7, 2e-6, err_msg=name)
    long = found["eccentricity"] > 0.3
    turn = found["angle"] - np.degrees([one.orientation for one in plain]) - 90
    slanted = long & (abs(found["angle"] % 90 - 45) > 1e-6)  # at 45° scikit-image's sign varies by version
    assert_allclose(np.sin(np.radians(turn[slanted])), 0, atol=1e-6)


@pytest.mark.parametrize("name", HARD)
def test_hard_masks(table, name, backend):
    labels, values = ndimage.label(HARD[name] > 0)[0], HARD[name]
    found = table(values, "label", backend=backend)
    rows, columns = np.indices(labels.shape)
    assert_array_equal(found["area"], np.bincount(labels.ravel())[1:])
    for column, given in (("x", columns), ("y", rows), ("mean", values)):
        assert_allclose(found[column], by_label(ndimage.mean, given, labels), 2e-7)


def test_sums_keep_every_digit_and_leave_holes_out(table, backend, monkeypatch):
    monkeypatch.setattr("floatscope.gl.objects.compute._BATCH", 7)
    counts = np.random.default_rng(0).integers(0, 65536, IMAGE.shape).astype(np.float32)
    counts[LABELS == 3], counts[LABELS == 4], counts[50], counts[60] = np.nan, 3e38, np.nan, np.inf
    counts[LABELS == 5] *= np.float32(1e-20)
    found = table(IMAGE, STEPS[0], "label:intensities=counts", inputs={"counts": counts}, backend=backend)
    finite = np.where(np.isfinite(counts), LABELS, 0)
    expected = np.where(
        by_label(ndimage.sum, finite > 0, LABELS),
        by_label(ndimage.sum, np.where(finite, counts, 0), LABELS),
        np.nan,
    )
    assert np.isnan([found[name][2] for name in ("mean", "min", "max", "sum", "std")]).all()
    assert_array_equal(found["sum"][5:], expected[5:])
    assert_allclose(found["sum"], expected, 1e-7)


def test_a_large_offset_costs_no_digits(table, backend):
    values = 1e9 + IMAGE.astype(float).round(2)
    found = table(values, "threshold:level=1000000005.001", "label", backend=backend)
    labels = ndimage.label(values > 1000000005.001)[0]
    assert_allclose(found["mean"], by_label(ndimage.mean, values, labels), 0, 1e-5)


def test_oblong_pixels(table):
    y, x = np.indices((101, 301))
    found = table((np.hypot(3 * (y - 50), x - 150) < 120).astype(np.float32), "label", pixel_size=(1, 3))
    figures = [
        found[name].item() for name in ("diameter", "major_axis", "minor_axis", "perimeter", "circularity")
    ]
    assert_allclose(figures, [240, 240, 240, 240 * np.pi, 1], 0.01)


def test_places_on_a_map_after_a_crop(table, tmp_path):
    from maps import save_map  # so that the other tests also run without rasterio

    save_map(tmp_path / "map.tif", IMAGE, transform=(2, 0, 500_000, 0, -2, 5_100_000), crs="EPSG:32633")
    found = table(tmp_path / "map.tif", "crop:column=20,row=10,width=80,height=60", *STEPS)
    part = IMAGE[10:70, 20:100]
    labels = ndimage.label(part > 5)[0]
    rows, columns = np.indices(labels.shape)
    assert_allclose(found["x"], 500_041 + 2 * by_label(ndimage.mean, columns, labels), 0, 1e-6)
    assert_allclose(found["y"], 5_099_979 - 2 * by_label(ndimage.mean, rows, labels), 0, 1e-6)
    assert_allclose(found["mean"], by_label(ndimage.mean, part, labels), 2e-7)
    assert_array_equal(found["area"], 4 * found["pixels"])


def test_intensities_follow_a_flip_and_say_when_they_are_interpolated(table):
    flipped = table(IMAGE, "flip", *STEPS)
    assert_allclose(np.sort(flipped["sum"]), np.sort(by_label(ndimage.sum, IMAGE, LABELS)), 2e-7)
    with pytest.warns(RuntimeWarning, match="interpolated.*intensities=LABEL"):
        table(IMAGE, "bin:factor=2", *STEPS)
    assert (table(IMAGE, "bin:factor=2,name=small", STEPS[0], "label:intensities=small")["min"] > 5).all()


@pytest.fixture
def cells(tmp_path):
    stack = blobs((3, 2, 60, 70)) * 100
    names = {"Channel": {"Name": ["=DAPI()", "GFP"]}, "TimeIncrement": 30, "TimeIncrementUnit": "s"}
    tifffile.imwrite(tmp_path / "cells.ome.tif", stack, metadata={"axes": "TCYX", **names})
    return tmp_path / "cells.ome.tif", stack


def test_each_time_has_its_objects_with_intensities_in_every_channel(table, cells):
    path, stack = cells
    found = table(path, "select:axis=channel,first=1,last=1", *STEPS)
    labels = [ndimage.label(one > 5)[0] for one in stack[:, 1]]
    assert_array_equal(found["time (s)"], np.repeat([0, 30, 60], [one.max() for one in labels]))
    for channel, name in enumerate(["mean_=DAPI()", "mean_GFP"]):
        means = [by_label(ndimage.mean, stack[time, channel], labels[time]) for time in range(3)]
        assert_allclose(found[name], np.concatenate(means), 2e-7, 1e-6)
    assert set(table(path, *STEPS)["channel"]) == {"'=DAPI()", "GFP"}
    assert len(table(path, *STEPS, layer=3)["label"]) == labels[1].max()


def test_a_projection_has_no_intensities_until_a_step_is_named(table, cells):
    with pytest.warns(RuntimeWarning, match="no intensities: the labels have no axis 'time'"):
        assert not [name for name in table(cells[0], "project", *STEPS) if "mean" in name]
    assert "mean_GFP" in table(cells[0], "project:name=all", STEPS[0], "label:intensities=all")


def test_colour_has_columns_for_its_channels(table):
    colour = np.dstack([IMAGE, 2 * IMAGE, -IMAGE])
    found = table(
        colour, "// channels: 1\nfloat process(ivec2 p) { return colour_at(p).r; }", *STEPS, colour=True
    )
    assert_allclose(found["max_Blue"], -by_label(ndimage.minimum, IMAGE, LABELS), 2e-7)


def test_a_batch_gives_one_table_or_one_each(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    np.save("=a.npy", IMAGE)
    np.save("b.npy", np.stack([-IMAGE, IMAGE * 0]))
    smooth = [ndimage.gaussian_filter(one, 1.5) for one in (IMAGE, -IMAGE)]
    sizes = [np.bincount(ndimage.label(one > filters.threshold_otsu(one))[0].ravel())[1:] for one in smooth]
    a, b = (one[one >= 10].tolist() for one in sizes)
    words = ["render", "=a.npy", "b.npy", "-r", "count_objects"]
    assert main([*words, "--table", "all.csv"]) == 0
    found = read(tmp_path / "all.csv")
    assert (found["file"], found["area"].tolist()) == (["'=a.npy"] * len(a) + ["b.npy"] * len(b), a + b)
    assert [*found][:3] == ["file", "layer", "label"]
    assert main([*words, "--table", "out/{stem}.csv", "-o", "out/{stem}.png"]) == 0
    assert read(tmp_path / "out/b.csv")["area"].tolist() == b
    assert capsys.readouterr().err == ""
    assert main(["render", "gone.npy", *words[1:], "--table", "rest.csv"]) == 1
    assert read(tmp_path / "rest.csv")["area"].tolist() == a + b


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-s label", "-o/--output OUT or --table"),
        ("-s threshold --table t.csv -o t.png", "needs a 'label' stage"),
        ("-s label --table t.xlsx -o t.png", "must end in .csv"),
        ("-s label --table in.csv --overwrite -o t.png", "This is the input"),
        ("-s label --table old.csv -o t.png", "This file exists"),
        ("-s label --table t.csv -o t.csv", "would both be written"),
        ("-s label:intensities=nothing --table t.csv", "nothing"),
    ],
)
def test_what_is_refused_before_any_work(tmp_path, monkeypatch, capsys, words, message):
    monkeypatch.chdir(tmp_path)
    for name in ("in.csv", "old.csv"):
        (tmp_path / name).write_text("1,0\n0,1\n")
    assert main(["render", "in.csv", *words.split()]) in (1, 2)
    (said,) = capsys.readouterr().err.splitlines()
    assert message in said
    assert sorted(one.name for one in tmp_path.iterdir()) == ["in.csv", "old.csv"]


def test_an_export_needs_something_to_write():
    with pytest.raises(UsageError, match="Give a path, a table"):
        floatscope.export(IMAGE, None, "label")


def test_labels_show_in_distinct_colours_and_their_recipe_replays(tmp_path, table):
    steps = "scale:factor=2,name=twice", "threshold:method=otsu", "label:intensities=twice"
    floatscope.export(IMAGE, tmp_path / "labels.png", *steps, colour_bar=True)
    labels = floatscope.process(IMAGE, recipe=tmp_path / "labels.png").astype(int)
    pixels = np.asarray(Image.open(tmp_path / "labels.png").convert("RGB"))[:97, :131]
    colours = [np.unique(pixels[labels == one], axis=0) for one in range(labels.max() + 1)]
    assert len(np.unique(np.concatenate(colours), axis=0)) == len(colours) > 10
    assert not colours[0].any()
    assert_allclose(
        table(IMAGE, recipe=tmp_path / "labels.png")["sum"], by_label(ndimage.sum, 2 * IMAGE, labels), 2e-7
    )


@pytest.mark.parametrize(
    ("steps", "missed"),
    [
        (["align", *STEPS], "'align'"),
        (["expression:formula=v/flat,name=even", *STEPS], "'even'"),
        (["expression:formula=v/flat,name=even", "align", STEPS[0], "label:intensities=even"], "'align'"),
        (["expression:formula=v/flat", STEPS[0], "label:intensities=source"], ""),
        (["expression:formula=v/flat", "align", "count_objects"], ""),
        (["gaussian", *STEPS], ""),
    ],
)
def test_intensities_from_before_a_correction_get_a_note(tmp_path, monkeypatch, capsys, steps, missed):
    monkeypatch.chdir(tmp_path)
    np.save("series.npy", [IMAGE, np.roll(IMAGE, 4, 1)])
    np.save("flat.npy", np.full(IMAGE.shape, 2.0))
    specs = [word for step in steps for word in ("-s", step)]
    assert main(["render", "series.npy", "-i", "flat=flat.npy", *specs, "--table", "t.csv"]) == 0
    assert capsys.readouterr().err.partition("from before ")[2].partition(".")[0] == missed
