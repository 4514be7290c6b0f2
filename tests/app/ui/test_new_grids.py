"""What the window says of a result stays true when a step has changed its grid."""

import csv
from dataclasses import replace

import numpy as np
import pytest
import rasterio
from maps import save_map
from PySide6.QtCore import QPointF
from skimage.measure import profile_line

import floatscope
from floatscope.data.dataset import from_array
from floatscope.exports.files import ExportOptions
from floatscope.gl import Axis, Grid, Region
from floatscope.measure.shapes import Area, Pixel, Transect
from floatscope.recipe import parse_spec
from floatscope.ui.files.export_dialog import Target
from floatscope.ui.measure.curves import write_csv

VALUES = np.random.default_rng(0).integers(0, 250, (48, 64)).astype(np.float32)
TRANSFORM = rasterio.Affine(2, 0, 1000, 0, -2, 5000)


@pytest.fixture
def dem(tmp_path):
    return floatscope.load(save_map(tmp_path / "dem.tif", VALUES, TRANSFORM[:6]))


@pytest.fixture
def cube():
    """Each value tells its place: 100 · time + 10 · z + column. The z step is 4 pixels."""
    time, z, _, column = np.indices((2, 6, 8, 10))
    dataset = from_array((100 * time + 10 * z + column).astype(np.float32))
    stack = Axis("time", 2), Axis("z", 6, 2.0, "µm")
    return replace(dataset, header=replace(dataset.header, stack=stack, grid=Grid((0.5, 0.5), "µm")))


def change(user, *specs):
    user.window.document.edit_steps(tuple(map(parse_spec, specs)))
    user.settle()


def test_the_readout_the_split_and_the_scale_bar_agree_with_the_exported_grid(user, dem, tmp_path):
    user.show(dem)
    window = user.window
    user.press("V")
    window.comparison.move_split(1)
    for specs in (
        ["bin:factor=3"],
        ["resize:scale=1.5"],
        ["rotate:angle=30"],
        ["flip", "crop:column=5,row=3,width=40,height=30", "rotate:angle=90"],
    ):
        change(user, *specs)
        floatscope.export(dem, tmp_path / "out.tif", *specs)
        with rasterio.open(tmp_path / "out.tif") as file:
            result, transform = file.read(1), file.transform
        row, column = result.shape[0] // 2 + 3, result.shape[1] // 2 - 4
        x, y = transform @ (column + 0.5, row + 0.5)
        across, down = (int(one + 1e-6) for one in ~TRANSFORM @ (x, y))
        source, shown = user.readout(column, row)
        assert source.split(" at ")[0] == f"source {VALUES[down, across]:g}"
        assert source.endswith(f" at {across}, {down}") or "flip" in specs
        assert np.float32(shown.split()[1]) == result[row, column]
        place = window.measure.measurements.world.answer.texts(column, row)
        assert tuple(map(float, place)) == pytest.approx((x, y), abs=0.06)
        # Each of the source's own pixels lies at its place on the map.
        for step in range(3):
            centre = ~transform @ (TRANSFORM @ (across + step + 0.5, down + 0.5))
            assert user.gray_at(centre[0] - 0.5, centre[1] - 0.5) == VALUES[down, across + step]
        length, label = window.legend.scale()
        pixels = length / window.canvas.pixel_sides[0]
        assert float(label.removesuffix(" m")) == pytest.approx(pixels * np.hypot(transform.a, transform.d))


def test_marks_keep_their_ground_and_measure_the_sources_own_pixels(user):
    user.show(VALUES)
    marks, found = user.window.measure.marks, user.window.measure.measurements
    user.draw("Q", (12, 6), (35, 29))
    user.draw("T", (4, 40), (58, 43))
    change(user, "bin:factor=3,mode=sum")
    assert (marks.area, marks.plotted) == (Area(Region(4, 2, 12, 10)), Transect(Pixel(1, 13), Pixel(19, 14)))
    figures = found.figures[0]
    assert figures.source.summary.count == 9 * figures.result.summary.count
    assert figures.source.sum == figures.result.sum == VALUES[6:30, 12:36].sum()
    along = np.linspace((40, 4), (43, 58), len(found.curves.answer.along))
    expected = [profile_line(VALUES.astype(float), one, one)[0] for one in along]
    np.testing.assert_allclose(found.curves.answer.source[:, 0], expected, atol=1e-6)

    change(user, "rotate:angle=90")
    assert found.figures[0].result.sum == found.figures[0].source.sum == VALUES[6:30, 12:36].sum()
    np.testing.assert_allclose(found.curves.answer.result, found.curves.answer.source, atol=1e-6)
    change(user, "rotate:angle=20")
    assert marks.area is None
    assert "no place on this grid" in user.window.status.message.text()
    change(user)
    assert (marks.area, marks.plotted) == (Area(Region(12, 6, 36, 30)), Transect(Pixel(4, 40), Pixel(58, 43)))


def test_a_drawn_region_crops_what_is_shown(user):
    user.show(VALUES, "bin:factor=2,mode=max", "flip", "scale:offset=1")
    user.click(user.window.chain.cards[0].title)
    user.settle()
    user.draw("Q", (3, 2), (20, 12))
    user.click(user.window.measure.region.crop_button)
    user.settle()
    assert [step.stage.name for step in user.recipe.steps] == ["bin", "crop", "flip", "scale"]
    binned = VALUES.reshape(24, 2, 32, 2).max(axis=(1, 3))
    assert user.window.canvas.frame.extent.region() == Region(0, 0, 18, 11)
    assert (user.gray_at(0, 0), user.gray_at(17, 10)) == (binned[2, 3], binned[12, 20])
    user.draw("Q", (1, 1), (6, 4))
    user.press("K")
    assert user.gray_at(5, 3) == binned[6, 9]


def test_the_view_stays_fitted_or_on_its_place(user):
    user.show(VALUES)
    canvas = user.window.canvas
    change(user, "rotate:angle=90")
    assert canvas.zoom == canvas.height() * canvas.devicePixelRatioF() / 64
    change(user)
    canvas.zoom_by(32 / canvas.zoom)
    canvas.centre_on(20, 10)
    middle = QPointF(canvas.width(), canvas.height()) / 2
    for spec, zoom, place in (
        ("bin:factor=2", 64, (10.25, 5.25)),
        ("crop:column=8,row=4,width=30,height=30", 32, (12.5, 6.5)),
        ("resize:scale=2", 16, (41, 21)),
        ("rotate:angle=180", 32, (43.5, 37.5)),
    ):
        change(user, spec)
        assert (canvas.zoom, canvas.to_image(middle).toTuple()) == (zoom, pytest.approx(place, abs=0.1))


def test_selected_and_projected_layers_keep_their_source(user, cube):
    user.show(cube)
    window = user.window
    window.document.set_layer(6 + 3)
    user.settle()
    user.press("V")
    change(user, "select:first=1,step=2")
    assert window.layers.rows[1].position.text() == "1 / 2  6 µm"
    assert user.readout(7, 2) == ("source 137", "result 137")
    assert (user.gray_at(2, 2), user.gray_at(7, 2)) == (132, 137)
    user.press("Down")
    user.draw("Y", (7, 2))
    assert window.measure.measurements.curves.answer.source[:, 0].tolist() == [117, 137, 157]
    change(user, "project:axis=time,mode=mean")
    assert user.readout(7, 2) == ("", "result 87")
    assert (user.gray_at(2, 2), window.comparison.caption) == (32, "Source, layer 3")


def test_a_section_has_its_true_proportions_and_no_source(user, cube):
    user.show(cube, "reslice")
    window, canvas = user.window, user.window.canvas
    size = canvas.from_image(QPointF(10, 6)) - canvas.from_image(QPointF(0, 0))
    assert abs(size.y() / size.x()) == pytest.approx(12 / 5)
    user.press("V")
    assert (user.gray_at(1, 4), user.gray_at(8, 1)) == (41, 18)
    assert window.comparison.caption == "The source has no such plane"
    assert user.readout(8, 4) == ("", "result 48")
    window.comparison.set_split(False)
    user.draw("T", (2, 0), (2, 5))
    curves = window.measure.measurements.curves.answer
    assert (curves.along[-1], curves.source) == (10, None)


def test_a_section_is_split_against_the_same_one_of_a_reference(user, cube):
    user.show(cube)
    user.window.opening.inputs.show({"second": from_array(np.asarray(cube) + 5)})
    user.press("V")
    change(user, "reslice:axis=1")
    assert (user.gray_at(1, 4), user.gray_at(8, 1)) == (46, 18)


def test_a_composite_is_split_against_the_channels_that_it_has(user, cube):
    stack = Axis("time", 2), Axis("channel", 6)
    user.show(replace(cube, header=replace(cube.header, stack=stack)), "select:axis=channel,first=3,last=4")
    user.window.document.edit_composite(True)
    user.settle()
    user.window.document.set_layer(1)
    result = user.colour_at(2, 2)
    user.press("V")
    assert (user.colour_at(2, 2), user.window.comparison.caption) == (result, "Source")
    assert user.readout(2, 2) == ("source 132, 142", "result 132, 142")


def test_a_long_section_is_merged_along_its_rows_alone(user):
    values = np.zeros((12, 2, 4000), np.float32)
    values[5, :, ::2] = 200
    dataset = from_array(values)
    header = replace(dataset.header, stack=(Axis("z", 12, 40.0, "µm"),), grid=Grid((1, 1), "µm"))
    user.show(replace(dataset, header=header), "reslice")
    assert [user.gray_at(2000, row) for row in (4, 5, 6)] == [0, pytest.approx(100, abs=15), 0]


def test_a_turn_is_previewed_on_its_place_while_its_slider_moves(user, monkeypatch):
    monkeypatch.setattr("floatscope.gl.live.scheduler.BUDGET", 0)
    values = np.zeros((900, 1200), np.float32)
    values[200:360, 800:960] = 200
    user.show(values, "rotate:angle=5")
    canvas, seen = user.window.canvas, []
    canvas.centre_on(*map(round, canvas.frame.descriptor.to_base.inverse(880, 280)))

    def look():
        user.until(user.window.presenter.shows_document)
        screen = user.screen()
        seen.append((canvas.frame.overview.level > 0, screen[len(screen) // 2, screen.shape[1] // 2, 0]))

    user.slide(user.window.chain.cards[0].controls["angle"].slider, 0.6, 0.7, 0.8, 0.95, between=look)
    assert any(preview for preview, _ in seen)
    assert [gray for _, gray in seen] == [200] * 3
    assert canvas.zoom == 1


@pytest.mark.parametrize("names", [("up", "down"), ("up", "down", "half", "one")])
def test_named_channels_are_shown_read_out_and_profiled(user, ramp, names, tmp_path):
    count = len(names)
    parts = ", ".join(["at(p)", "200.0 - at(p)", "0.5 * at(p)", "1.0"][:count])
    user.show(
        ramp,
        f"// channels: {', '.join(names)}\nvec{count} process(ivec2 p) {{ return vec{count}({parts}); }}",
    )
    window, values = user.window, (40, 160, 20, 1)[:count]
    assert user.colour_at(20, 5) == (*values, 0)[:3]
    assert user.readout(20, 5)[1] == "result " + ", ".join(map("{} {}".format, names, values))
    user.draw("T", (20, 5), (40, 5))
    assert window.measure.plot.legend.names == [*(f"result {one}" for one in names), "source"]
    write_csv(window.measure.measurements.curves.answer, tmp_path / "line.csv")
    first = next(csv.DictReader((tmp_path / "line.csv").read_text().splitlines()))
    assert tuple(float(first[f"result {name}"]) for name in names) == values
    user.choose(window.display.channel, names[-1])
    user.draw("Q", (20, 10), (20, 20))
    assert user.gray_at(20, 30) == values[-1]
    region = window.measure.region
    assert (region.channels.text(), region.table.cells["Result", "Mean"].text()) == (
        names[-1],
        str(values[-1]),
    )


def test_a_region_of_a_new_grid_is_exported_at_its_place(user, dem, tmp_path):
    user.show(dem)
    user.draw("Q", (12, 6), (35, 29))
    change(user, "bin:factor=2,mode=max", "rotate:angle=90")
    options = ExportOptions(region=user.window.measure.marks.area.bounds)
    user.window.exports.write(Target(tmp_path / "region.tif", options))
    user.until(lambda: "Exported" in user.window.status.message.text())
    with rasterio.open(tmp_path / "region.tif") as file:
        for row, column in ((6, 12), (28, 12), (28, 34)):
            across, down = map(int, ~file.transform @ (TRANSFORM @ (column + 1, row + 1)))
            assert file.read(1)[down, across] == VALUES[row : row + 2, column : column + 2].max()
        assert file.shape == (12, 12)
