from dataclasses import replace

import numpy as np
import pytest

from floatscope.gl.mesh.source import MeshSource, describe
from floatscope.gl.settings import Settings
from floatscope.run import headless


@pytest.fixture
def draw():
    """A shot's true values, through the engine as an export gets them."""

    def drawn(shot, backend="compute", tile=None, level=0, memory=None):
        root = MeshSource(replace(describe(shot), dtype=np.dtype(np.float64)), shot).node(level)
        with headless.processor(Settings(backend, tile, memory)) as processor:
            return processor.values(root, root.whole)[0].squeeze(axis=-1 if shot.channels == 1 else ())

    return drawn
