"""The spots of a notch are picked on the spectrum, and a kernel is chosen on its card."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from scipy import ndimage

import floatscope
from floatscope.data.dataset import from_array
from floatscope.recipe import dumps, loads

ROWS, COLUMNS = np.indices((200, 300))
CLEAN = 100 + np.random.default_rng(0).normal(size=ROWS.shape)
STRIPED = np.float32(CLEAN + 50 * np.sin(2 * np.pi * (0.201 * COLUMNS + 0.1 * ROWS)))


def spots(user):
    step = user.recipe.steps[0]
    return step.stage.parameters["spots"].pairs(step.value("spots"))


def click(user, column, row, modifier=Qt.KeyboardModifier.NoModifier):
    count = len(spots(user))
    QTest.mouseClick(user.window.canvas, Qt.MouseButton.LeftButton, modifier, user.point(column, row))
    user.until(lambda: len(spots(user)) != count)
    user.settle()


def test_a_click_beside_a_peak_removes_its_stripes(user):
    user.show(STRIPED, "notch:sigma=4")
    control = user.window.chain.cards[0].controls["spots"]
    user.click(control.pick)
    user.settle()
    assert user.window.canvas.frame.descriptor.is_spectrum
    click(user, 150 + 61, 100 + 19)
    assert spots(user) == (pytest.approx((0.201, 0.1), abs=2e-4),)
    ring = user.point(150 - 60, 100 - 20)  # of the mirror image
    around = user.screen()[ring.y() - 11 : ring.y() + 11, ring.x() - 11 : ring.x() + 11].astype(int)
    assert (around[..., 0] - around[..., 1] > 100).sum() > 20

    user.drag(user.window.canvas, user.point(30, 30), user.point(30, 30) + QPoint(25, 0))  # it only pans
    click(user, 150, 130, Qt.KeyboardModifier.ShiftModifier)
    assert spots(user)[1:] == ((0, 0.15),)
    click(user, 150, 70)
    assert len(spots(user)) == 1

    user.click(control.pick)
    assert user.gray_at(151, 100) == pytest.approx(CLEAN[100, 151], abs=2)
    assert loads(dumps(user.recipe)).steps[0].value("spots") == control.field.text()
    user.press("Ctrl+Z")
    assert len(spots(user)) == 2


def test_a_psf_takes_the_place_of_sigma(user):
    psf = np.float32([[0, 1, 0], [1, 4, 3], [0, 1, 0]])
    values = ndimage.convolve(STRIPED, psf / psf.sum())
    user.show(values, "deconvolve:num_iter=4")
    user.window.document.set_inputs({"bead": from_array(psf)})
    card = user.window.chain.cards[0]
    assert (card.controls["sigma"].isVisible(), card.controls["method"].isVisible()) == (True, False)
    user.choose(card.ports["psf"], "bead")
    expected = floatscope.process(values, "deconvolve:num_iter=4,psf=bead", inputs={"bead": psf})
    assert user.gray_at(40, 50) == pytest.approx(expected[50, 40], abs=1)
    assert (card.controls["sigma"].isVisible(), card.controls["method"].isVisible()) == (False, True)
