"""Programs written against release af00510 keep working: its interface may gain, and never lose."""

import time
from concurrent.futures import Future

import numpy as np
import pytest
import released
from released import INPUTS, assert_kept_in_order, assert_takes_the_same_calls

import floatscope
from floatscope.gl import library

THEN = released.stored("interface.json")


def test_the_names():
    assert set(THEN["names"]) <= set(floatscope.__all__) & set(dir(floatscope))


@pytest.mark.parametrize("name", THEN["functions"])
def test_the_signatures(name):
    assert_takes_the_same_calls(getattr(floatscope, name), THEN["functions"][name])


def test_a_dataset_a_future_and_an_error(tmp_path):
    dataset = floatscope.load(INPUTS / "dem.tif")
    assert isinstance(dataset, floatscope.Dataset)
    assert dataset.shape == np.asarray(dataset).shape == (22, 27)
    future = floatscope.submit(dataset)
    assert isinstance(future, Future)
    np.testing.assert_array_equal(future.result().values, np.asarray(dataset), strict=True)
    assert future.result().buffers == {}
    assert issubclass(floatscope.FloatscopeError, Exception)
    with pytest.raises(floatscope.FloatscopeError):
        floatscope.load(tmp_path / "absent.tif")


@pytest.mark.parametrize("command", THEN["flags"], ids=lambda command: command or "window")
def test_the_flags(command):
    now = released.flags(command)
    for flag, words in THEN["flags"][command].items():
        assert flag in now
        assert (now[flag] is None) == (words is None), flag
        assert set(words or ()) <= set(now[flag] or ()), flag


def test_the_parameters_of_the_stages():
    stages = {one["name"]: released.without_prose(one) for one in released.json_of("stages")}
    for name, stage in THEN["stages"].items():
        assert stages[name]["second_input"] >= stage["second_input"], name
        assert_kept_in_order(stages[name]["parameters"], stage["parameters"], name)
        for key, then in stage["parameters"].items():
            now, where = stages[name]["parameters"][key], f"{name}:{key}"
            released.assert_holds(now, {one: then[one] for one in ("type", "default", "unit")}, where)
            assert_kept_in_order(now["choices"] or (), then["choices"] or (), where)
            assert now["min"] is None or (then["min"] is not None and now["min"] <= then["min"]), where
            assert now["max"] is None or (then["max"] is not None and now["max"] >= then["max"]), where


@pytest.mark.parametrize("report", THEN["json"])
def test_the_json_keys(report, monkeypatch):
    if report == "bench":  # with a fast clock it repeats each case only a few times; it sweeps one stage
        clock = time.perf_counter
        monkeypatch.setattr(time, "perf_counter", lambda: 100 * clock())
        monkeypatch.setattr("floatscope.cli.bench._stages", lambda _: [library.built_in("slope")])
    now = released.outline(released.json_of(*released.REPORTS[report]))
    for path, kinds in THEN["json"][report].items():
        assert path in now
        assert set(kinds) <= set(now[path]), path
