"""Fixtures that the tests of several formats share."""

import importlib.util
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.typing import NDArray

from floatscope.data.dataset import Dataset
from floatscope.formats import write
from floatscope.gl import Descriptor

RECIPE = (
    "version = 1\n# µ & 'single' \"double\" <b> \\ %41\n" + '[[stage]]\nname = "gaussian"\nsigma = 2.0\n' * 9
)


@pytest.fixture
def recipe() -> str:
    """Long, and with every character that some format would mangle."""
    return RECIPE


@pytest.fixture
def field() -> NDArray[np.float32]:
    return np.random.default_rng(1).normal(100, 20, (37, 53)).astype(np.float32)


@pytest.fixture
def export(tmp_path: Path) -> Callable[..., Path]:
    """Writes a dataset, or a header and its values, in bands of uneven heights."""

    def run(name: str, what: Dataset | Descriptor, values: Any = None) -> Path:
        header = what.header if isinstance(what, Dataset) else what
        layers = np.asarray(what if values is None else values)
        layers = layers.reshape(header.layers, header.height, header.width, header.channels)
        bands = (band for layer in layers for band in np.split(layer, [1, 8, 8, 300]))
        write(tmp_path / name, header, bands, recipe=RECIPE, picture=header.dtype.kind == "u")
        return tmp_path / name

    return run


@pytest.fixture
def without(monkeypatch: pytest.MonkeyPatch) -> Callable[..., None]:
    """Makes libraries look as if they were not installed."""

    def hide(*libraries: str) -> None:
        find = importlib.util.find_spec
        monkeypatch.setattr(
            importlib.util, "find_spec", lambda name, *rest: None if name in libraries else find(name, *rest)
        )

    return hide


@pytest.fixture(params=["gdal", "tifffile"])
def either_reader(request: pytest.FixtureRequest, without: Callable[..., None]) -> None:
    if request.param == "tifffile":
        without("rasterio", "imagecodecs")
