"""Runs the commands and the code of the manual."""

import doctest
import inspect
import re
import shlex
import shutil
import threading
from pathlib import Path

import gpu_arrays
import numpy as np
import pytest
import rasterio
from astropy.io import fits
from numpy.testing import assert_array_equal
from PySide6.QtCore import QTimer
from rasters import assert_close, terrain
from skimage.feature import corner_harris

import floatscope
from floatscope.cli import main
from floatscope.cli.arguments import COMMANDS
from floatscope.data.dataset import from_array
from floatscope.gl.codegen import glsl
from floatscope.gl.graph.plan import Plan
from floatscope.gl.runtime.schedule import schedule
from floatscope.recipe import compose, loads
from floatscope.ui.panels.manual import slug
from floatscope.ui.viewer import Viewer

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    assert found
    return found


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tiles").mkdir()
    for name, west in {"dem.tif": 5e5, "tiles/a.tif": 5e5, "tiles/b.tif": 5e5 + 90}.items():
        transform = rasterio.Affine(1, 0, west, 0, -1, 5e6)
        with rasterio.open(name, "w", "GTiff", 90, 80, 1, "EPSG:32633", transform, "float32") as file:
            file.write(terrain((80, 90)), 1)
    np.save("stack.npy", terrain((3, 20, 30)))
    np.save("psf.npy", terrain((3, 5, 5)))
    for name in ("raw.fits", "dark.fits"):
        fits.writeto(name, terrain((20, 30)))


def run_commands(page):
    """One that would open the window renders the same picture, small."""
    for line in re.findall(r"(?m)^floatscope (.*)", "".join(blocks(page, "sh")).replace("\\\n", "")):
        words = shlex.split(line, comments=True)
        window = words[0] not in COMMANDS
        assert main(["render", *words, "--size", "64", "-o", "window.png"] if window else words) == 0, line


@pytest.mark.parametrize(
    ("page", "made"),
    [
        ("docs/command-line.md", "out/b.png"),
        ("README.md", "out/b.tif"),
        ("docs/exports.md", "shade.cog.tif"),
        ("docs/surface.md", "slope.png"),
        ("docs/colour.md", "tint.png"),
        ("docs/objects.md", "batch.csv"),
        ("docs/fourier.md", "shifts.npy"),
    ],
)
def test_the_commands(page, made):
    run_commands(page)
    assert Path(made).exists()


def test_the_mesh_commands(shared_data):
    Path("dem.tif").unlink()
    Path("survey.obj").write_text("v 0 0 5\nv 8 0 5\nv 0 4 9\nf 1 2 3\n")
    shutil.copy(shared_data / "mesh_binary.ply", "inscription.ply")
    shutil.copy(shared_data / "mesh_fox_skinned.glb", "fox.glb")
    run_commands("docs/meshes.md")
    assert Path("fox.png").exists()


def test_the_autocorrelation():
    values = terrain((20, 31)) - 300
    expected = np.fft.fftshift(np.fft.ifft2(abs(np.fft.fft2(values)) ** 2).real) / values.size
    assert_close(floatscope.process(values, *blocks("docs/fourier.md", "glsl")), expected)


def test_the_recipe():
    assert [step.stage.name for step in loads(*blocks("docs/command-line.md", "toml")).steps] == [
        "gaussian",
        "hillshade",
        "blend",
    ]


@pytest.mark.parametrize(
    ("page", "made"),
    [("docs/python.md", "relief.png"), ("README.md", "relief.png"), ("docs/meshes.md", "part.npz")],
)
def test_the_python(qapp, page, made):
    for code in blocks(page, "python"):
        exec(code, {})  # noqa: S102
    assert Path(made).exists()


def test_the_python_that_needs_a_user_or_a_gpu(qapp, monkeypatch):
    library = gpu_arrays.arrays("cupy-like", monkeypatch)
    names = {"floatscope": floatscope, "Path": Path, "cupy_array": library.put(terrain((20, 30)))}
    QTimer.singleShot(0, qapp.closeAllWindows)
    for code in blocks("docs/python.md", "py"):
        exec(code, names)  # noqa: S102
    assert_array_equal(floatscope.load("out/b.tif"), floatscope.process("tiles/b.tif", "hillshade"))
    assert isinstance(names["blurred"], library.type)


DOCUMENTED = {
    **{name: getattr(floatscope, name) for name in floatscope.__all__ if name != "FloatscopeError"},
    **{"floatscope": floatscope, "Viewer": Viewer},
    **{name: one for name, one in vars(Viewer).items() if not name.startswith(("_", "is_open"))},
}


@pytest.mark.parametrize("name", DOCUMENTED)
def test_the_example_in_each_docstring(qapp, name):
    names = {"floatscope": floatscope, "np": np, "threading": threading}
    test = doctest.DocTestParser().get_doctest(inspect.getdoc(DOCUMENTED[name]), names, name, None, 0)
    failed, tried = doctest.DocTestRunner().run(test)
    assert tried > 0 == failed


@pytest.mark.parametrize("name", ["load", "process", "submit", "export", "view"])
def test_help_explains_each_argument(name):
    function = getattr(floatscope, name)
    others = re.findall(r"`(\w+)`", "".join(re.findall("are those of (.*)", function.__doc__)))
    text = "".join(getattr(floatscope, one).__doc__ for one in (name, *others))
    assert [one for one in inspect.signature(function).parameters if not re.search(rf"\b{one}\b", text)] == []


def test_the_script_that_feeds_a_window(qapp):
    rounds = iter(range(3, -1, -1))

    def step(field):
        field += 1
        left = next(rounds)
        if not left:
            QTimer.singleShot(0, names["viewer"].close)
        return left

    names = {"floatscope": floatscope, "field": terrain((20, 30)), "step": step}
    exec(*blocks("docs/window.md", "python"), names)  # noqa: S102
    assert next(rounds, None) is None
    assert not names["viewer"].is_open


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.is_relative_to(ROOT / "docs"), path  # only that folder is installed
        assert target.exists(), path
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8")) if anchor else []
        assert not anchor or anchor in map(slug, headings), f"{path}#{anchor}"
    assert page.name in ("README.md", "index.md") or f"({page.name})" in (ROOT / "docs/index.md").read_text()


def test_porting_an_algorithm(capsys):
    for name, text in zip(("draft", "harris"), blocks("docs/porting.md", "glsl"), strict=True):
        Path(f"{name}.glsl").write_text(text)
    lines = "".join(blocks("docs/porting.md", "sh")).splitlines()
    assert [main(shlex.split(line)[1:]) for line in lines] == [1, 0, 0, 0, 0]
    said = capsys.readouterr()
    assert "'means' reads up to 12, 12 pixels away, but its halo is 6, 6" in said.err
    assert re.findall(r"(?m)^  (\w+) +[\d.]+ +\d+%$", said.out) == ["products", "means", "process"]
    expected = corner_harris(terrain((80, 90)).astype(float), sigma=3)
    assert_close(np.asarray(floatscope.load("corners.tif"))[14:-14, 14:-14], expected[14:-14, 14:-14])


def test_the_annotated_kernel_is_what_is_generated():
    page = (Path(__file__).parents[1] / "docs" / "architecture.md").read_text(encoding="utf-8")
    stage, shown = re.findall(r"```(?:glsl|c)\n(.*?)```", page, re.DOTALL)
    plan = Plan(
        {"source": from_array(np.zeros((9, 9), "f4")).source()}, compose(None, [stage, "scale"]).steps
    )
    generated = iter(line.text for line in glsl.code(schedule(plan.root()).kernels.general, None))
    for line in shown.splitlines():
        assert not line or line.startswith("//") or line in generated, line
