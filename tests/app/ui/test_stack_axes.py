"""What the window shows of a file's axes: dates, coordinates, channel colours, and a hint at a fill."""

import csv
from dataclasses import replace

import netCDF4
import numpy as np
import pytest

from floatscope.data.dataset import from_array
from floatscope.gl import Axis
from floatscope.ui.measure.going import GoDialog


def stacked(axis):
    dataset = from_array(np.random.default_rng(0).random((axis.size, 12, 16), np.float32))
    return replace(dataset, header=replace(dataset.header, stack=(axis,)))


def plotted_table(user, path):
    user.draw("Y", (7, 4))
    user.until(user.window.measure.plot.export_button.isEnabled)
    user.press("Shift+T")
    user.name_file(path)
    user.until(lambda: path.name in user.window.status.message.text())
    with path.open(encoding="utf-8", newline="") as file:
        return {title: cells for title, *cells in zip(*csv.reader(file), strict=True)}


@pytest.fixture
def climate(tmp_path):
    with netCDF4.Dataset(path := tmp_path / "a.nc", "w") as file:
        for name, values, units in (
            ("lat", np.arange(12) * 5, "degrees_north"),
            ("lon", np.arange(36) * 10, "degrees_east"),
            ("time", [0, 6, 36], "hours since 2019-03-01"),
        ):
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", name)[:] = values
            file[name].units = units
        file.createVariable("v", "f4", ("lat", "lon", "time"))[:] = np.random.default_rng(0).random(
            (12, 36, 3)
        )
    return path


def test_time_shows_as_dates(user, climate, tmp_path):
    user.open(climate)
    user.window.document.set_layer(2)
    user.settle()
    assert user.window.layers.rows[0].position.text() == "2 / 2  2019-03-02 12:00"
    table = plotted_table(user, tmp_path / "a.csv")
    assert table["time"] == ["2019-03-01 00:00", "2019-03-01 06:00", "2019-03-02 12:00"]
    assert table["time (hours since 2019-03-01)"] == ["0.0", "6.0", "36.0"]
    (ticks,) = user.window.measure.plot.plot.widget.getAxis("bottom")._tickLevels
    assert {text for _, text in ticks} <= set(table["time"])
    assert ticks


def test_a_western_longitude_is_found_on_an_eastern_grid(user, climate):
    user.open(climate)
    user.until(lambda: user.window.measure.measurements.world.current)
    user.window.measure.going.ask()
    dialog = user.dialog(GoDialog)
    user.type(dialog.fields[0], -70, enter=False)
    user.type(dialog.fields[1], 20)
    assert user.window.measure.marks.found == (29, 4)


def test_uneven_coordinates_show_in_the_bar_and_the_plot(user, tmp_path):
    frequencies = [1.4204e9, 1.42040125e9, 1.420404e9]
    user.show(stacked(Axis("freq", 3, unit="Hz").at(frequencies)))
    user.window.document.set_layer(1)
    user.settle()
    assert user.window.layers.rows[0].position.text() == "1 / 2  1420401200 Hz"
    assert list(map(float, plotted_table(user, tmp_path / "a.csv")["freq (Hz)"])) == frequencies
    assert user.window.measure.plot.caption.text().startswith("freq (GHz)")
    assert user.window.measure.plot.plot.lines["result"][0].xData.tolist() == [1.4204, 1.42040125, 1.420404]


def test_a_composite_starts_in_the_files_colours(user):
    user.show(stacked(Axis("channel", 2, colours=("#0000ff", "#ff8000"))))
    user.click(user.window.display.composite)
    assert [tint.colour for tint in user.recipe.display.composite] == ["#0000ff", "#ff8000"]


def test_an_undeclared_fill_is_pointed_out_until_it_is_declared(user, ramp, tmp_path):
    ramp[:5] = -9999
    user.open(tmp_path / "a.npy", ramp)
    notice = user.window.chain.notice
    assert notice.isVisible()
    assert "-9999" in notice.text()
    user.window.opening.set_nodata(-9999)
    user.settle()
    assert not notice.isVisible()
