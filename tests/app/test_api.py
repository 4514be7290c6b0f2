import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from rasters import terrain
from systems import WINDOWS

import floatscope


def python(code):
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, timeout=120, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_public_names():
    assert set(floatscope.__all__) >= {"load", "process", "export", "view", "FloatscopeError"}
    assert all(hasattr(floatscope, name) for name in floatscope.__all__)


def test_importing_loads_neither_qt_nor_a_format_library():
    loaded = set(python("import sys, floatscope; print(*sys.modules)").split())
    assert not loaded & {
        "PySide6",
        "pyqtgraph",
        "tifffile",
        "PIL",
        "rasterio",
        "astropy",
        "h5py",
        "zarr",
        "dask",
    }


def test_an_array_that_changes_between_calls_is_read_again():
    values = np.ones((4, 4), np.float32)
    assert floatscope.process(values, "scale:factor=2")[0, 0] == 2
    values += 1
    assert floatscope.process(values, "scale:factor=2")[0, 0] == 4


def test_any_memory_layout():
    values = terrain((30, 40))
    for view in (
        values.T,
        values[::-1, ::-2],
        values[3:9, 5:20],
        np.broadcast_to(values[0], (5, 40)),
        values[:1],
        values[:, :1],
    ):
        np.testing.assert_array_equal(floatscope.process(view, "scale:factor=2"), 2 * view)


def test_several_threads_with_their_own_settings():
    values = terrain((50, 60))

    def scaled(factor):
        return floatscope.process(
            values, f"scale:factor={factor}", tile=20 + factor, backend=("compute", "fragment")[factor % 2]
        )

    with ThreadPoolExecutor(4) as pool:
        for factor, result in enumerate(pool.map(scaled, range(16))):
            np.testing.assert_array_equal(result, values * np.float32(factor))


@pytest.mark.skipif(WINDOWS, reason="it has no fork")
def test_a_forked_process_works_or_says_why_not():
    printed = python("""
import os, numpy, floatscope
def child():
    if not os.fork():
        try:
            print(floatscope.process(numpy.ones((1, 1)), "scale:factor=3")[0, 0], flush=True)
        except floatscope.FloatscopeError as error:
            print(error, flush=True)
        os._exit(0)
    os.wait()
child()
floatscope.process(numpy.ones((1, 1)), "scale")
child()
""").splitlines()
    assert printed[0] == "3.0"
    assert "'spawn'" in printed[1]
