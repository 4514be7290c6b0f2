from dataclasses import replace

import numpy as np
from PySide6.QtGui import QGuiApplication

from floatscope.data.dataset import from_array
from floatscope.exports.legend import caption
from floatscope.gl import Grid


def measured(values, unit, grid):
    dataset = from_array(values)
    return replace(dataset, header=replace(dataset.header, unit=unit, grid=grid))


def test_small_lengths_and_values_get_prefixes_but_copies_do_not(user, ramp):
    currents = (ramp.astype(float) * 1e-9).astype(np.float32)
    user.show(measured(currents, "A", Grid((3.9e-8, 3.9e-8), "m")))
    window = user.window
    window.display.set_range_mode("minmax")
    user.settle()
    assert window.source.pixel_size.text() == "39 nm"
    assert caption(window.legend.bars[0]) == "nA"
    assert [text for _, text in window.legend.ticks()] == ["0", "20", "40", "60", "80", "100", "120"]
    assert window.legend.scale()[1].endswith(" nm")
    user.hover(10, 2)
    user.until(lambda: window.status.result.text() == "result 20 nA")
    assert window.status.place.text() == "x 0.390 µm   y 0.078 µm"

    user.draw("T", (0, 5), (10, 5))
    user.until(lambda: window.measure.plot.caption.text().startswith("distance (nm)"))
    along, values = window.measure.plot.plot.lines["result"][0].getData()
    np.testing.assert_allclose((along[-1], values[-1]), (390, 20), rtol=1e-6)
    assert window.measure.measurements.curves.answer.title == "distance (m)"

    user.draw("Q", (20, 20), (30, 30))
    region = window.measure.region
    assert region.table.headings["Result"].text() == "Result (nA)"
    assert region.table.cells["Result", "Max"].text() == "60"
    assert region.whereabouts.text() == "Area 184041 nm²   Centroid x 0.975 µm   y 0.975 µm"
    region.copy()
    assert "Max\t5.99" in QGuiApplication.clipboard().text()


def test_a_size_is_typed_with_its_unit_and_a_map_keeps_its_digits(user, ramp):
    user.show(ramp)
    window = user.window
    for typed, shown in (("0,5 x 0,25 um", "0.5 × 0.25 µm"), ("0.0005 deg", "1.8 arcsec"), ("", "")):
        user.type(window.source.pixel_size, typed)
        assert window.source.pixel_size.text() == shown
    user.type(window.source.pixel_size, "39 mn")
    assert "Unknown unit 'mn'" in window.source.error.text()

    user.show(measured(ramp, "m", Grid.from_transform((0.05, 0, 5e5, 0, -0.05, 4e6), "EPSG:32633", "m")))
    user.hover(30, 2)
    user.until(window.status.place.text)
    assert window.status.place.text() == "x 500001.525 m   y 3999999.875 m"
