import math

import pytest


@pytest.fixture(autouse=True)
def general(monkeypatch):
    """Whatever a raster's size, only tests that ask for `specialised` wait for those kernels to compile."""
    monkeypatch.setattr("floatscope.gl.codegen.variants.MIN_TAPS", math.inf)
