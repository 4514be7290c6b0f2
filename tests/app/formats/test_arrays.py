"""NumPy files, raw binary, MRC and folders, and the region reading that they share."""

import gzip
import io
import struct

import h5py
import mrcfile
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes
from numpy.testing import assert_allclose, assert_array_equal

from floatscope.data.dataset import from_array
from floatscope.formats import RawLayout, load
from floatscope.formats.access import arrays, flat
from floatscope.gl.errors import FloatscopeError, UsageError

VOLUME = np.arange(3 * 6 * 7).reshape(3, 6, 7)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["?", "i1", ">u2", "<i4", ">i8", "f2", ">f4", "f8", "g"])
def test_npy_and_npz(tmp_path, dtype, order):
    values = VOLUME.astype(dtype, order=order)
    np.save(tmp_path / "a.npy", values)
    np.savez(tmp_path / "b.npz", small=np.ones((5, 5)), values=values, dx=2.5)
    np.savez_compressed(tmp_path / "c.npz", values=values)
    for name in ("a.npy", "b.npz", "c.npz"):
        dataset = load(tmp_path / name)
        assert_array_equal(dataset, values)
        assert np.asarray(dataset).dtype == (
            np.float32 if dtype in ("?", "i1", ">u2", "f2", ">f4") else np.float64
        )
    assert (load(tmp_path / "b.npz").choices, load(tmp_path / "b.npz").metadata) == (
        ("small", "values"),
        {"dx": "2.5"},
    )


def test_complex_parts(tmp_path):
    np.save(path := tmp_path / "z.npy", np.array([[3 + 4j, -2j]], ">c8"))
    assert (load(path).selection, load(path).stored_dtype) == ("magnitude", "complex64")
    parts = {name: np.asarray(load(path, select=name)) for name in load(path).choices}
    assert list(parts) == ["magnitude", "phase", "real", "imaginary"]
    assert_allclose(
        np.vstack(list(parts.values())), [[5, 2], [np.arctan2(4, 3), -np.pi / 2], [3, 0], [4, -2]]
    )


def test_a_colour_export_is_a_stack_until_declared(export):
    colour = VOLUME.transpose(1, 2, 0).astype("f4")
    path = export("out.npy", from_array(colour, colour=True))
    assert_array_equal(np.load(path), colour)
    assert (load(path).header.layers, load(path, select="colour").header.channels) == (6, 3)


def test_pickles_are_never_loaded(tmp_path):
    class Tripwire:
        def __reduce__(self):
            return (tmp_path / "tripped").touch, ()

    objects = np.full((2, 2), Tripwire())
    np.save(tmp_path / "a.npy", objects)
    np.savez_compressed(tmp_path / "a.npz", objects)
    for name in ("a.npy", "a.npz"):
        with pytest.raises(FloatscopeError, match="pickled"):
            load(tmp_path / name)
    assert not (tmp_path / "tripped").exists()


@settings(max_examples=200)
@given(shape=array_shapes(min_dims=2, max_dims=4, max_side=9), fortran=st.booleans(), data=st.data())
def test_any_region_of_any_layout(shape, fortran, data):
    values = np.arange(np.prod(shape), dtype=">i2").reshape(shape)
    file = io.BytesIO(b"pad" + values.tobytes("F" if fortran else "C"))
    chunks = data.draw(st.none() | st.tuples(*[st.integers(1, 4)] * len(shape)))
    starts = [data.draw(st.integers(0, side - 1)) for side in shape[-2:]]
    region = [
        slice(start, data.draw(st.integers(start + 1, side)), data.draw(st.integers(1, 5)))
        for start, side in zip(starts, shape[-2:], strict=True)
    ]
    with pytest.MonkeyPatch.context() as patch:  # so that small arrays take the paths of large ones
        for module, name in (
            (flat, "_PIECE_BYTES"),
            (flat, "_SEEK_BYTES"),
            (arrays, "_PIECE_BYTES"),
            (arrays, "_CACHE_BYTES"),
        ):
            patch.setattr(module, name, data.draw(st.sampled_from([4, 50, 10_000])))
        source = arrays.array_source(flat.FlatArray(file, 3, shape, values.dtype, fortran), chunks=chunks)
        for layer, expected in enumerate(values.reshape(-1, *shape[-2:])):
            assert_array_equal(source.fetch(layer, *region), expected[tuple(region)])


def test_raw(tmp_path):
    (path := tmp_path / "a.bin").write_bytes(bytes(5) + VOLUME.astype(">u2").tobytes())
    assert_array_equal(load(path, raw=RawLayout.parse("3x6x7, uint16, big, offset=5")), VOLUME)
    assert RawLayout.parse("dtype=>u2,shape=6x7").numpy_dtype == ">u2"
    assert "last 173 bytes" in load(path, raw=RawLayout((6, 7), "uint16")).notes[0]
    with pytest.raises(FloatscopeError, match="at least 504 bytes, and it has 257"):
        load(path, raw=RawLayout((3, 6, 7)))


@pytest.mark.parametrize(
    "text", ["", "7", "0x7", "6x", "6x7,float", "6x7,object", "6x7,offset=-1", "6x7,skip=1"]
)
def test_bad_raw_layouts(text):
    with pytest.raises(UsageError):
        RawLayout.parse(text)


@pytest.mark.parametrize("dtype", ["i1", "u2", "f2", ">f4"])
def test_mrc(tmp_path, export, dtype):
    with mrcfile.new(path := tmp_path / "a.map", VOLUME.astype(dtype)) as file:
        file.set_extended_header(np.zeros(40, "V1"))
        file.voxel_size = (1.5, 2, 4)
    (tmp_path / "a.map.gz").write_bytes(gzip.compress(path.read_bytes()))
    assert_array_equal(load(tmp_path / "a.map.gz"), VOLUME)
    header = load(path).header
    assert (header.grid.pixel_size, header.grid.unit, header.stack[0].step) == ((1.5, 2), "Å", 4)
    again = load(export("out.tif", load(path))).header
    assert (again.grid, again.stack) == (header.grid, header.stack)


def test_imod_bytes_are_unsigned(tmp_path):
    mrcfile.write(path := tmp_path / "a.rec", np.full((2, 2), -56, "i1"))
    content = bytearray(path.read_bytes())
    content[152:160] = struct.pack("=ii", 1146047817, 0)
    path.write_bytes(content)
    assert_array_equal(load(path), np.full((2, 2), 200))


def test_folder(tmp_path):
    for name, layer in zip(("t2.tif", "T10.tiff", "t100.tif"), VOLUME, strict=True):
        tifffile.imwrite(tmp_path / name, layer.astype("u2"))
    (tmp_path / "._t1.tif").write_text("resource fork")
    (tmp_path / "notes.txt").write_text("hello")
    dataset = load(tmp_path)
    assert_array_equal(dataset, VOLUME)
    assert dataset.header.stack[0].labels == ("t2.tif", "T10.tiff", "t100.tif")
    assert (len(dataset.files), "1 .txt" in dataset.notes[0]) == (4, True)
    tifffile.imwrite(tmp_path / "t5.tif", np.ones((2, 2), "u2"))
    with pytest.raises(FloatscopeError, match=r"t5\.tif is \(2, 2\)"):
        load(tmp_path)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("images", [VOLUME, VOLUME[0]], ids=["batch", "one"])
def test_a_last_axis_of_one_is_a_channel(tmp_path, images, order):
    values = np.asarray(images[..., np.newaxis], order=order)
    np.save(tmp_path / "a.npy", values)
    np.savez_compressed(tmp_path / "a.npz", values)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["images"] = values
    for name in ("a.npy", "a.npz", "a.h5"):
        dataset = load(tmp_path / name)
        assert (dataset.shape, dataset.stored_shape) == (images.shape, values.shape)
        assert_array_equal(dataset, images)
        assert_array_equal(dataset.read(0, slice(1, 6, 2), slice(2, 5, 1))[..., 0], VOLUME[0, 1::2, 2:5])
