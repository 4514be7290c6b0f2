"""The sdist and the wheel, used from outside the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from rasters import terrain

ROOT = Path(__file__).parents[1]
FOLDERS = {
    "app": "floatscope",
    "docs": "floatscope/docs",
    "gl": "floatscope/gl",
    "shaders": "floatscope/shaders",
    "resources": "floatscope/resources",
}
EXTRAS = (
    "rasterio",
    "imagecodecs",
    "astropy",
    "h5py",
    "netCDF4",
    "OpenEXR",
    "mrcfile",
    "zarr",
    "trimesh",
    "dask",
    "xarray",
    "scipy",
    "av",
    "matplotlib",
)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the sdist, so that both must be complete."""
    folder = tmp_path_factory.mktemp("build")
    for name in FOLDERS:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation"], cwd=folder, check=True, capture_output=True
    )
    return next(folder.glob("dist/*.whl"))


def test_the_wheel_holds_every_file_under_one_name(wheel):
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    expected = {
        f"{installed}/{path.relative_to(ROOT / folder).as_posix()}"
        for folder, installed in FOLDERS.items()
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert packed == expected


def test_the_wheel_does_the_main_job_without_any_extra(wheel, tmp_path):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    Image.fromarray(terrain((40, 50))).save(tmp_path / "dem.tif", compression="tiff_lzw")
    program = f"""
import sys
sys.modules.update(dict.fromkeys({EXTRAS}))
sys.meta_path[:] = [finder for finder in sys.meta_path if "editable" not in repr(finder).lower()]
import floatscope.cli
assert "site" in floatscope.cli.__file__
sys.exit(floatscope.cli.main(["render", "dem.tif", "-r", "relief", "-o", "relief.png"]))
"""
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment, check=True)
    assert np.asarray(Image.open(tmp_path / "relief.png").convert("L")).std() > 30
