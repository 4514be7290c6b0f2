import numpy as np
import pytest

from floatscope.gl.graph.plan import Plan
from floatscope.gl.language.chain import SOURCE
from floatscope.gl.mesh.drawing import mesh_source
from floatscope.gl.settings import Settings
from floatscope.run import headless


@pytest.fixture
def draw():
    """A shot's true values, through the engine as an export gets them."""

    def drawn(shot, backend="compute", tile=None, level=0):
        root = Plan({SOURCE: mesh_source(shot)}, ()).root(level)
        with headless.processor(Settings(backend, tile)) as processor:
            return processor.values(root, root.whole, np.dtype(np.float64))[0].squeeze(
                axis=-1 if shot.channels == 1 else ()
            )

    return drawn
