"""Playing stages that run in time."""

import numpy as np
from PIL import Image
from rasters import terrain

import floatscope
from floatscope import shaders
from floatscope.gl import Range
from floatscope.gl.graph.loop import Loop

CHAIN = ("gaussian:sigma=2", "scale:factor=1.1", str(shaders.ROOT / "examples" / "reaction_diffusion.glsl"))
VALUES = terrain((60, 80))


def on_screen(user):
    user.settle()
    held = user.window.canvas.frame.held
    return user.window.renderer.processor.values(held, held.whole)[0, ..., 0]


def test_a_frame_is_the_same_played_stepped_or_exported(user, monkeypatch, specialised):
    bar, frames, rounds = user.window.time, [], []
    user.show(VALUES)
    assert not bar.isVisible()
    user.show(VALUES, *CHAIN, range=Range())
    first, run = on_screen(user), Loop.run
    monkeypatch.setattr(
        Loop, "run", lambda own, *rest: rounds.append(own.key.rounds - own.first) or run(own, *rest)
    )
    user.window.renderer.frame_ready.connect(lambda one: frames.append((one.request.recipe.frame, one.exact)))
    user.click(bar.play_button)
    user.until(lambda: user.recipe.frame >= 12)
    user.press("/")
    last, played = user.recipe.frame, on_screen(user)
    assert frames == [(frame, True) for frame in range(1, last + 1)]
    assert rounds == [16] * last  # each goes on from the one before
    assert bar.counter.value() == last
    assert np.array_equal(played, floatscope.process(VALUES, *CHAIN, frame=last))

    user.click(bar.reset_button)
    assert np.array_equal(on_screen(user), first)
    user.type(bar.counter.lineEdit(), last - 1)
    user.settle()
    user.press(".")
    assert np.array_equal(on_screen(user), played)
    assert not user.window.document.edited


def test_a_slider_moves_while_it_plays_also_in_3d(user):
    user.window.resize(900, 420)
    erosion = str(shaders.ROOT / "examples" / "thermal_erosion.glsl")
    user.show(VALUES, erosion, range=Range())
    user.press("3")
    user.choose(user.window.surface_card.heights, "the result")
    user.press("/")
    user.until(lambda: user.recipe.frame >= 3)
    user.type(user.window.chain.cards[0].controls["talus"].field, 30)
    then = user.recipe.frame
    user.until(lambda: user.recipe.frame >= then + 3)
    user.click(user.window.time.step_button)
    assert not user.window.time.playing
    assert np.array_equal(
        on_screen(user), floatscope.process(VALUES, f"{erosion}:talus=30", frame=user.recipe.frame)
    )
    user.window.document.edit_steps(())
    user.settle()
    assert not user.window.time.isVisible()
    assert user.recipe.frame == 0


def test_the_window_exports_a_movie_of_the_surface_in_time(user, tmp_path):
    user.window.resize(900, 420)
    user.show(VALUES, "expression:formula=v * (1 + time)", range=Range())
    user.press("3")
    user.type(user.window.time.frames.lineEdit(), 3)
    user.settle()
    user.press("Ctrl+E")
    dialog = user.dialog()
    user.type(dialog.choices.size, 90, enter=False)
    user.type(dialog.path, tmp_path / "rise.gif")
    user.until(lambda: (tmp_path / "rise.gif").exists())
    with Image.open(tmp_path / "rise.gif") as movie:
        assert (movie.n_frames, movie.size) == (3, (90, 60))
