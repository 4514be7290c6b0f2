"""Sliders' scales, the histogram's axis, digits and rates."""

import numpy as np
import pytest

from floatscope.gl.language import library
from floatscope.gl.language.parameter import declare
from floatscope.ui.controls import digits
from floatscope.ui.controls.scale import scale_for
from floatscope.ui.panels.histogram_axis import HistogramAxis

NUMBERS = {
    f"{stage.name}.{name}": parameter
    for stage in library.built_ins().values()
    for name, parameter in stage.parameters.items()
    if parameter.kind in ("float", "int")
}


def figures(values):
    p2, p50, p98 = np.percentile(values, (2, 50, 98)).tolist()
    low, high, mean, std = (float(f(values)) for f in (np.min, np.max, np.mean, np.std))
    return {
        "low": low,
        "high": high,
        "mean": mean,
        "std": std,
        "p2": p2,
        "p50": p50,
        "p98": p98,
        "width": 5000,
        "height": 7,
    }


@pytest.mark.parametrize(
    "data", [None, figures(np.linspace(0, 1e-9)), figures(np.linspace(-5, 65535)), figures(np.ones(3))]
)
def test_every_slider_of_every_stage_gives_rising_values_that_its_parameter_takes(data):
    for name, parameter in NUMBERS.items():
        scale = scale_for(parameter, data)
        values = [parameter.check(scale.value(position)) for position in range(scale.last + 1)]
        assert values == sorted(values), name
        assert values[0] < values[-1], name


def test_an_odd_slider_has_a_position_for_each_odd_number():
    scale = scale_for(declare("int", "size", "3", "min=2 max=10 odd"))
    assert [scale.value(position) for position in range(scale.last + 1)] == [3, 5, 7, 9]


def test_the_middle_of_a_log_slider_is_the_geometric_mean():
    scale = scale_for(declare("float", "gain", "1", "min=0.1 max=1000 log"))
    assert scale.value(scale.last // 2) == 10
    assert scale.position(10) == scale.last // 2


def test_a_level_slider_spans_the_data_but_not_a_hot_pixel():
    level = declare("float", "level", "0", "unit=data")
    scale = scale_for(level, figures(np.append(1e9 + np.linspace(0, 1, 999), 1e30)))
    assert scale.low == 1e9
    assert 1e9 + 1 <= scale.high < 1e9 + 5
    assert scale.value(0) < scale.value(1)


@pytest.mark.parametrize(
    "edges", [1e9 + np.linspace(0, 0.01, 257), np.geomspace(1, 1e6, 257), np.linspace(-3e-12, 1e-12, 257)]
)
def test_ticks_are_distinct_true_values_at_their_own_positions(edges):
    axis = HistogramAxis(edges)
    ticks = axis.ticks(4)
    assert 1 < len({text for _, text in ticks}) == len(ticks) <= 4
    for position, text in ticks:
        assert np.interp(float(text), edges, np.linspace(0, 1, 257)) == pytest.approx(position, abs=1e-6)


def test_the_axis_carries_on_beyond_its_ends():
    axis = HistogramAxis(np.linspace(10, 20, 11))
    assert axis.value(1.2) == pytest.approx(22)
    assert axis.position(9) == pytest.approx(-0.1)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (np.float32(0.1), "0.1"),
        (np.float32(1234.5677), "1234.5677"),
        (np.float64(1e9 + 0.125), "1000000000.125"),
        (np.float32(3e-12), "3e-12"),
        (np.float32("nan"), "no data"),
        (np.float32("-inf"), "-inf"),
    ],
)
def test_a_pixel_shows_all_its_digits_and_no_more(value, text):
    assert digits.pixel_value(value) == text
