"""Spectra and Fourier filters, at the sizes and on the data that make an FFT take another way."""

import numpy as np
import pytest
import xarray as xr
from rasters import assert_close, terrain, with_holes
from skimage import filters
from stages.references import REFERENCES
from stages.trials import measured

import floatscope
from floatscope import FloatscopeError
from floatscope.data.dataset import from_array
from floatscope.gl import INTERACTIVE, SOURCE, Plan, Settings, read_values
from floatscope.recipe.spec import parse_spec
from floatscope.run import headless

WAVES = "// pass waves: fft(at)\nvec2 process(ivec2 p) { return waves_at(p); }"
THERE_AND_BACK = """
// pass waves: fft(at)
// pass back: ifft(waves)
float process(ivec2 p) { return back_at(p); }
"""


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


def check_transform(shape, **options):
    values = noise(*shape)
    expected = np.fft.fftshift(np.fft.fft2(values.astype(float), norm="forward"), axes=(-2, -1))
    assert_close(
        floatscope.process(values, WAVES, **options), np.stack([expected.real, expected.imag], -1), 1e-6
    )
    assert_close(floatscope.process(values, THERE_AND_BACK, **options), values, 1e-6)


@pytest.fixture
def in_teams(as_on_a_gpu, monkeypatch):
    monkeypatch.setattr("floatscope.gl.graph.operations.fft.LEAST_FOR_TEAMS", 0)


def test_any_size_has_numpy_s_transform(backend):
    for shape in [(1, 2), (2, 1), (64, 128), (3, 30, 77), (169, 6), (17, 101), (1, 16381), (4099, 2)]:
        check_transform(shape, backend=backend)


@pytest.mark.parametrize("shape", [(2, 42, 512), (17, 143), (3, 9000)], ids=str)
def test_transforms_in_shared_memory(shape, in_teams):
    """With stages of unequal radices, by Bluestein's way, and in two passes."""
    check_transform(shape, backend="compute")


def test_a_wave_has_its_amplitude_at_its_frequency(tmp_path):
    rows, columns = np.indices((45, 64))
    np.save(tmp_path / "wave.npy", np.float32(3 * np.cos(2 * np.pi * (columns * 8 / 64 + rows * 5 / 45))))
    dataset = floatscope.load(tmp_path / "wave.npy", pixel_size="0.5 um")
    root = Plan({SOURCE: dataset.source()}, [parse_spec("spectrum")]).root()
    found, grid = floatscope.process(dataset, "spectrum"), root.descriptor.grid
    row, column = np.argwhere(found > 1)[-1]
    a, _, c, _, e, f = grid.transform
    assert found[row, column] == pytest.approx(1.5 * 45 * 64)
    assert (a * (column + 0.5) + c, e * (row + 0.5) + f) == pytest.approx((8 / 32, 5 / 22.5))
    assert grid.unit == "1/µm"
    assert root.descriptor.pixels_in(dataset.header) is None


def test_a_labelled_array_gets_frequencies_as_coordinates():
    places = {
        "y": ("y", np.arange(20) * 0.5, {"units": "m"}),
        "x": ("x", np.arange(31) * 0.25, {"units": "m"}),
    }
    found = floatscope.process(xr.DataArray(noise(3, 20, 31), places, ("time", "y", "x")), "spectrum")
    assert (found.dims, found.freq_x.units) == (("time", "freq_y", "freq_x"), "1/m")
    np.testing.assert_allclose(found.freq_y, np.fft.fftshift(np.fft.fftfreq(20, 0.5)), atol=1e-12)
    np.testing.assert_allclose(found.freq_x, np.fft.fftshift(np.fft.fftfreq(31, 0.25)), atol=1e-12)


@pytest.mark.parametrize("window", ["none", "hann"])
def test_an_offset_in_float64_reaches_only_the_mean(window):
    detail = terrain((40, 51)).astype(float) / 2**10
    found, expected = floatscope.process(1e9 + detail, f"spectrum:window={window}"), REFERENCES["spectrum"]
    middle = np.s_[19:22, 24:27] if window == "hann" else np.s_[20, 25]
    np.testing.assert_allclose(found[middle], expected(1e9 + detail, window=window)[middle], 1e-6)
    rest = expected(detail, window=window)
    found[middle] = rest[middle] = 0
    assert_close(found, rest)


@pytest.mark.parametrize("name", ["bandpass", "flatten", "align_rows"])
def test_a_large_mean_in_float32_costs_no_precision(name):
    assert measured(name, terrain((61, 67)) + np.float32(1e6)) <= 1e-5


def test_bandpass_is_two_of_scikit_image_s_butterworth_filters():
    values = terrain((64, 90))
    smooth = filters.butterworth(values.astype(float), 1 / 4, high_pass=False, order=3)
    expected = filters.butterworth(smooth, 1 / 25, order=3)
    assert_close(floatscope.process(values, "bandpass:shortest=4,longest=25,order=3"), expected)


def test_a_notch_removes_stripes_and_leaves_the_rest():
    rows, columns = np.indices((80, 100))
    clean, stripes = terrain((80, 100)), 9 * np.sin(2 * np.pi * (0.3 * columns - 0.1 * rows))
    assert abs(floatscope.process(clean + stripes, "notch:spots=[(0.3,-0.1)],sigma=1") - clean).max() < 0.1


@pytest.mark.parametrize("spots", ["(0.1)", "[(0.1,0.7)]", "[(a,b)]"])
def test_bad_spots_are_refused(spots):
    with pytest.raises(FloatscopeError, match="notch: spots must be"):
        floatscope.process(noise(8, 8), f"notch:spots={spots}")


@pytest.mark.parametrize("stage", ["spectrum:window=hann", "bandpass", "flatten:order=2", "align_rows"])
def test_tiles_layers_and_channels_change_no_bit(stage):
    planes = np.stack([with_holes(terrain((37, 50), seed)) * 10.0**seed for seed in range(6)])
    apart = np.stack([floatscope.process(plane, stage) for plane in planes])
    colour = np.moveaxis(planes.reshape(2, 3, 37, 50), 1, -1)
    together = floatscope.process(colour, stage, colour=True, tile=16)
    np.testing.assert_array_equal(np.moveaxis(together, -1, 1).reshape(planes.shape), apart)


def preview(values, stage, level, **inputs):
    sources = {name: from_array(one).source() for name, one in {SOURCE: values, **inputs}.items()}
    root = Plan(sources, [parse_spec(stage)], INTERACTIVE).root(level)
    with headless.processor(Settings()) as processor:
        return processor.run(lambda engine, _: read_values(engine, root, root.whole))[..., 0].squeeze()


def test_the_preview_of_a_spectrum_has_each_frequency_in_its_place():
    values = terrain((61, 67))
    np.testing.assert_array_equal(
        preview(values, "spectrum", 2), floatscope.process(values, "spectrum")[::4, ::4]
    )


@pytest.mark.parametrize(
    "stage",
    ["bandpass:shortest=12", "notch:spots=[(0.375,0)]", "convolve", "flatten", "deconvolve:psf=kernel"],
)
def test_a_preview_looks_like_the_result(stage):
    values = filters.gaussian(terrain((96, 128)), 2)
    values += np.float32(np.cos(2 * np.pi * 0.375 * np.arange(128)) * stage.startswith("notch"))
    inputs = (
        {"kernel": np.outer(np.hanning(9), np.hanning(13) * np.arange(13))} if "convolve" in stage else {}
    )
    exact = floatscope.process(values, stage, inputs=inputs)
    assert_close(preview(values, stage, 1, **inputs)[8:-8, 8:-8], exact[::2, ::2][8:-8, 8:-8], 0.06)


@pytest.mark.parametrize("stage", ["spectrum", "bandpass", "align"])
def test_the_memory_that_is_asked_for_is_enough(stage):
    values = terrain((2, 300, 400))
    with pytest.raises(FloatscopeError, match=rf"{stage}: .*about \d+ MiB, against 3\. Raise") as refusal:
        floatscope.process(values, stage, gpu_memory="3M")
    needed = str(refusal.value).partition("about ")[2].split()[0]
    floatscope.process(values, stage, gpu_memory=f"{needed}M")


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("// pass a: fft(b)", "Unknown input or earlier pass 'b'"),
        ("// pass a: ifft(at)", "takes an image with a vec2"),
        ("// pass a: fft(at, 2)", r"Write it as fft\(image\)"),
        ("// pass a: convolve(at, psf)", "Declare it with '// input: psf'"),
        ("// pass a: fit(at, 5)", "an order from 0 to 4"),
        ("// pass a: drift(at)\n// repeat: 2", "does not go with"),
        ("// pass a: fft(at)\nuniform vec2 spots[]; // frequencies=b", "Unknown pass on a spectrum 'b'"),
    ],
)
def test_a_slip_in_an_operation_is_named(lines, message):
    with pytest.raises(FloatscopeError, match=message):
        floatscope.process(noise(2, 4, 4), f"{lines}\nfloat process(ivec2 p) {{ return vec2(a_at(p)).x; }}")
