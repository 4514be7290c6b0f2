"""A formula's bands, notes and errors, as the window shows them."""

import numpy as np
import pytest
import tifffile

from floatscope.recipe import parse_spec


def test_a_ratio_of_channels_and_what_its_card_says(user, tmp_path):
    values = np.random.default_rng(0).uniform(1, 2, (3, 2, 48, 64)).astype("f4")
    metadata = {"axes": "ZCYX", "Channel": {"Name": ["DAPI", "GFP"]}}
    tifffile.imwrite(tmp_path / "cells.ome.tif", values, photometric="minisblack", metadata=metadata)
    user.open(tmp_path / "cells.ome.tif")
    probes = []
    user.window.renderer.probed.connect(probes.append)

    def give(formula):
        user.window.document.edit_steps((parse_spec(f"expression:formula={formula}"),))

    give("GFP/DAPI + p.x/64")
    user.settle()
    user.window.renderer.probe(5, 7)
    user.until(lambda: probes)
    z = user.window.document.layer
    assert probes[-1].result[0] == pytest.approx(values[z, 1, 7, 5] / values[z, 0, 7, 5])
    assert "drops the remainder" in user.window.chain.cards[0].notice.text()

    failures = []
    user.window.renderer.failed.connect(failures.append)
    give("GFP/DPI")
    user.until(lambda: failures)
    assert "column 5: Unknown name 'DPI'. Did you mean 'DAPI'?" in str(failures[0])
