"""Decoding and encoding on several threads gives what one thread does, in bounded memory."""

import os
import subprocess
import sys
import threading
import zlib

import imagecodecs
import numpy as np
import pytest
import rasterio
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image

from floatscope.formats import load, write
from floatscope.formats.access import parallel
from floatscope.formats.failures import silencing_stderr
from floatscope.gl import CancelledError, Descriptor, FloatscopeError

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


@pytest.fixture(autouse=True)
def many_jobs(monkeypatch):
    monkeypatch.setattr(parallel, "JOB_BYTES", 6000)
    monkeypatch.setattr(parallel, "cores", lambda: 4)


def noise(shape, dtype):
    return np.random.default_rng(0).uniform(0, 255 if dtype == "u1" else 30000, shape).astype(dtype)


def picture_header(values):
    return Descriptor(*values.shape[:2], (), 4, values.dtype)


def in_one_buffer(values, rows):
    buffer = np.empty_like(values[:rows])
    for top in range(0, len(values), rows):
        band = buffer[: len(values) - top]
        band[...] = values[top : top + rows]
        yield band


def write_geotiff(path, values, **options):
    height, width, count = values.shape
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(1, 0, 5e5, 0, -1, 5e6)}
    with rasterio.open(
        path, "w", "GTiff", width, height, count, dtype=values.dtype, **place, **options
    ) as file:
        file.write(values.transpose(2, 0, 1))


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_a_picture_is_the_same_file_on_any_number_of_cores(tmp_path, monkeypatch, name, dtype):
    values, path, files = noise((300, 270, 4), dtype), tmp_path / name, set()
    for cores, rows in ((1, 300), (2, 7), (16, 64)):
        monkeypatch.setattr(parallel, "cores", lambda cores=cores: cores)
        monkeypatch.setattr(tifffile.TIFF, "MAXWORKERS", cores)
        write(path, picture_header(values), in_one_buffer(values, rows), recipe="x", picture=True)
        files.add(path.read_bytes())
    assert len(files) == 1
    with rasterio.open(path) as file:
        assert_array_equal(file.read().transpose(1, 2, 0), values)
    with Image.open(path) as image:
        assert_array_equal(image, values >> 8 * (values.itemsize - 1))
    assert_array_equal(tifffile.imread(path) if name == "a.tif" else imagecodecs.imread(path), values)


def test_a_png_is_one_zlib_stream_hardly_larger_than_an_undivided_one(tmp_path, monkeypatch):
    monkeypatch.undo()
    values = noise((40, 1000, 1), "u1").repeat(20, 0).repeat(4, 2)
    write(tmp_path / "a.png", picture_header(values), [values], recipe="")
    data, place, pieces = (tmp_path / "a.png").read_bytes(), 8, []
    while place < len(data):
        size = int.from_bytes(data[place : place + 4])
        pieces += [data[place + 8 : place + 8 + size]] * (data[place + 4 : place + 8] == b"IDAT")
        place += size + 12
    assert len(pieces) > 4
    rows = zlib.decompress(b"".join(pieces))  # unlike readers of PNG, this insists on the checksum
    assert len(data) < 1.02 * len(zlib.compress(rows, 2))


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_cancelling_leaves_no_file(tmp_path, name):
    values = noise((600, 40, 4), "u1")

    def bands():
        yield values[:500]
        raise CancelledError("Cancelled.")

    with pytest.raises(CancelledError):
        write(tmp_path / name, picture_header(values), bands(), recipe="", picture=True)
    assert not list(tmp_path.iterdir())


@pytest.mark.usefixtures("either_reader")
@pytest.mark.parametrize("layout", [{"blockysize": 3}, {"tiled": True, "blockxsize": 16, "blockysize": 32}])
@pytest.mark.parametrize("compress", ["deflate", "lzw"])
@pytest.mark.parametrize(
    ("dtype", "samples", "predictor", "order"),
    [
        ("f4", 1, 1, "little"),
        ("f4", 3, 3, "little"),
        ("f8", 1, 3, "little"),
        ("i2", 1, 2, "big"),
        ("u1", 3, 2, "little"),
    ],
)
def test_strips_and_tiles_are_read_in_batches(tmp_path, layout, compress, dtype, samples, predictor, order):
    values, path = noise((100, 70, samples), dtype), tmp_path / "a.tif"
    colour = {"photometric": "rgb"} if samples == 3 else {}
    write_geotiff(path, values, compress=compress, predictor=predictor, endianness=order, **layout, **colour)
    dataset = load(path)
    for rows, columns in (np.s_[40:61:1, 20:50:1], np.s_[30:100:1, 3:70:1], np.s_[0:100:1, 0:70:1]):
        assert_array_equal(dataset.read(0, rows, columns), values[rows, columns])


@pytest.mark.usefixtures("either_reader")
@pytest.mark.parametrize(("compress", "dtype"), [("deflate", "f4"), ("deflate", "i2"), ("lzw", "i2")])
def test_one_damaged_strip_is_reported_and_nothing_printed(tmp_path, capfd, compress, dtype):
    path, predictor = tmp_path / "a.tif", 3 if dtype == "f4" else 2
    write_geotiff(path, noise((200, 70, 1), dtype), compress=compress, predictor=predictor, blockysize=4)
    with tifffile.TiffFile(path) as file:
        start = file.pages.first.dataoffsets[25]
    with path.open("rb+") as file:
        file.seek(start + 20)
        file.write(b"\xff" * 60)
    with pytest.raises(FloatscopeError, match="damaged"):
        np.asarray(load(path))
    os.write(2, b"heard")
    assert capfd.readouterr().err == "heard"


def test_threads_can_silence_stderr_at_once(capfd):
    both = threading.Barrier(2, timeout=10)

    def noisy(_):
        with silencing_stderr():
            both.wait()
            os.write(2, b"noise")

    with parallel.mapped(noisy, range(2)) as results:
        list(results)
    os.write(2, b"heard")
    assert capfd.readouterr().err == "heard"


@pytest.mark.parametrize(("job_bytes", "most"), [(1, 9), (64 << 20, 3), (1 << 30, 1)])
def test_only_a_few_jobs_are_taken_ahead(job_bytes, most):
    taken = []
    with parallel.mapped(abs, (taken.append(job) or -job for job in range(50)), job_bytes) as results:
        for done, result in enumerate(results):
            assert result == done
            assert len(taken) - done <= most
    assert done == 49


LATE_READERS = """
import os, signal, sys, threading, numpy, floatscope
from floatscope.formats.access import parallel
parallel.cores, parallel.JOB_BYTES = lambda: 4, 1000
def read(opened=()):
    print(*(numpy.asarray(one).sum() for one in opened or map(floatscope.load, sys.argv[1:])), flush=True)
read()
opened = list(map(floatscope.load, sys.argv[1:]))
if not os.fork():
    signal.alarm(20)
    read(), read(opened), os._exit(0)
os.wait()
threading.Thread(target=lambda: (threading.main_thread().join(), read())).start()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="It forks.")
def test_files_are_read_in_a_fork_and_after_the_main_thread_has_ended(tmp_path):
    values, paths = np.ones((64, 64, 1), "f4"), [tmp_path / "geo.tif", tmp_path / "plain.tif"]
    write_geotiff(paths[0], values, compress="deflate", blockysize=4)
    tifffile.imwrite(paths[1], values[..., 0], compression="zlib", rowsperstrip=4)
    done = subprocess.run(
        [sys.executable, "-c", LATE_READERS, *paths], capture_output=True, text=True, timeout=60, check=True
    )
    assert done.stdout.split() == ["4096.0"] * 8, done.stderr
