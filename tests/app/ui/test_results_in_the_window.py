"""The window describes a result as an export does."""

from dataclasses import replace

import numpy as np
import pytest
import rasterio

import floatscope
from floatscope.data.dataset import from_array
from floatscope.recipe import load_recipe, parse_spec


@pytest.mark.parametrize(
    "stages", [["threshold"], ["gaussian", "clamp", "scale:factor=3", "asinh", "threshold"]]
)
def test_defaults_from_the_data_are_those_of_a_batch(stages, user, tmp_path, monkeypatch):
    monkeypatch.setattr("floatscope.gl.live.scene._FIGURES_SECONDS", 0)  # sliders' spans come from a preview
    stack = (
        np.random.default_rng(0).random((4, 150, 160), np.float32)
        + 10 * np.arange(4, dtype="f4")[:, None, None]
    )
    user.show(stack, *stages)
    user.settle()
    floatscope.export(stack, tmp_path / "out.tif", *stages)
    stored = load_recipe(tmp_path / "out.tif").steps
    for shown, step in zip(user.recipe.steps, stored, strict=True):
        assert {name: shown.value(name) for name in step.values} == step.values
    assert stages != ["threshold"] or stored[0].value("level") == pytest.approx(np.median(stack))


def test_a_step_that_is_switched_on_gets_its_default_then(user, ramp):
    user.show(ramp)
    user.window.document.edit_steps((replace(parse_spec("threshold"), bypass=True),))
    user.settle()
    user.click(user.window.chain.cards[0].switch)
    user.settle()
    assert user.recipe.steps[0].value("level") == np.median(ramp)


def test_the_readout_and_the_split_follow_a_crop(user, ramp, tmp_path):
    profile = {"width": 64, "height": 48, "count": 1, "dtype": "float32", "crs": "EPSG:32633"}
    with rasterio.open(
        tmp_path / "in.tif", "w", transform=rasterio.Affine(2, 0, 1000, 0, -2, 5000), **profile
    ) as file:
        file.write(ramp, 1)
    user.show(floatscope.load(tmp_path / "in.tif"), "crop", "scale:offset=1")
    user.settle()
    controls = user.window.chain.cards[0].controls
    assert (controls["width"].field.text(), controls["column"].slider.maximum()) == ("64", 64)
    user.type(controls["column"].field, "20")
    user.type(controls["row"].field, "10")
    assert user.gray_at(5, 7) == 51
    user.hover(5, 7)
    probes = []
    user.window.renderer.probed.connect(probes.append)
    user.window.renderer.probe(5, 7)
    user.until(lambda: probes)
    assert (probes[-1].source, probes[-1].result) == ((50,), (51,))
    assert user.window.measure.measurements.world.answer.texts(5, 7) == ("1051.0", "4965.0")
    user.window.comparison.set_split(True)
    user.settle()
    assert user.window.comparison.source.descriptor.grid == user.window.canvas.frame.descriptor.grid


def test_a_card_offers_each_port(user, ramp):
    user.show(from_array(ramp), "scale:factor=0.5")
    text = "// input: dark\nfloat process(ivec2 p) { return at(p) + dark_at(p); }"
    user.window.document.edit_steps((*user.recipe.steps, parse_spec(text)))
    card = user.window.chain.cards[1]
    user.until(lambda: "Nothing feeds 'dark'" in card.error.text())
    user.choose(card.ports["dark"], "source")
    assert user.gray_at(10, 3) == 30


def test_what_an_upload_loses_is_said_above_the_cards(user, ramp):
    noise = np.random.default_rng(0).normal(size=ramp.shape)
    user.show(np.where(ramp < 80, 1e9 + noise, noise))
    user.settle()
    notice = user.window.chain.notice
    assert notice.isVisible()
    assert "float32 cannot hold all of these values" in notice.text()
    user.show(ramp)
    user.settle()
    assert not notice.isVisible()
