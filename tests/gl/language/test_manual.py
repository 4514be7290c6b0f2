"""Runs the code in the tutorial and the reference."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from rasters import assert_close, terrain
from scipy import ndimage

import floatscope

DOCS = Path(__file__).parents[3] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a page's Python, with its last stage saved under this name."""
    monkeypatch.chdir(tmp_path)

    def run(page, name):
        Path(name).write_text(blocks(page, "glsl")[-1], encoding="utf-8")
        Path("page.py").write_text("\n".join(blocks(page, "python")), encoding="utf-8")
        return runpy.run_path("page.py")

    return run


def test_the_tutorial(run):
    found = run("tutorial.md", "sigma.glsl")
    assert_close(found["smoothed"][2], found["sigma_filter"](found["image"] + 2))


def test_the_reference(run):
    assert run("writing-a-stage.md", "rows.glsl")["done"].buffers["sums"].tolist() == [6, 6]
    contrast, triangle, rises, halved, share, column, heat, mirror, toy, _ = blocks(
        "writing-a-stage.md", "glsl"
    )
    values, rgb = terrain((20, 30)) - 300, terrain((3, 20, 30)).transpose(1, 2, 0)
    assert_close(floatscope.process(values, contrast), -ndimage.laplace(values) / 2)
    weights = np.array([1, 2, 3, 4, 3, 2, 1]) / 16
    assert_close(floatscope.process(values, triangle), ndimage.correlate1d(values, weights))
    np.testing.assert_array_equal(floatscope.process(rgb, mirror, colour=True), rgb[:, ::-1, ::-1])
    assert floatscope.process(values, heat, frame=5).std() < 0.9 * values.std()
    assert floatscope.process(values, toy, frame=5).shape == (20, 30, 3)
    raised = values + 300
    assert_close(
        floatscope.process(raised, share), raised / ndimage.gaussian_filter(raised.astype(float), 20)
    )
    assert_close(floatscope.process(values, column), ndimage.uniform_filter1d(values, 41, axis=0))
    assert_close(floatscope.process(values, rises)[:-1, :, 1], np.diff(values, axis=0))
    np.testing.assert_array_equal(floatscope.process(values, halved), values[1::2, 1::2])
