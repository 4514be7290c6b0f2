"""Runs the commands and the code of the manual."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import rasterio
from rasters import terrain

from floatscope.cli import main
from floatscope.recipe import loads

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
    for name in ("dem.tif", "tiles/a.tif", "tiles/b.tif"):
        transform = rasterio.Affine(1, 0, 5e5, 0, -1, 5e6)
        with rasterio.open(name, "w", "GTiff", 90, 80, 1, "EPSG:32633", transform, "float32") as file:
            file.write(terrain((80, 90)), 1)
    np.save("stack.npy", terrain((3, 20, 30)))


def test_the_commands():
    for line in "".join(blocks("docs/command-line.md", "sh")).splitlines():
        assert main(shlex.split(line)[1:]) == 0, line
    assert Path("out/b.png").exists()


def test_the_recipe():
    assert [step.stage.name for step in loads(*blocks("docs/command-line.md", "toml")).steps] == [
        "gaussian",
        "hillshade",
        "blend",
    ]


@pytest.mark.parametrize("page", ["docs/python.md", "README.md"])
def test_the_python(page):
    for code in blocks(page, "python"):
        exec(code, {})  # noqa: S102
    assert Path("relief.png").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
