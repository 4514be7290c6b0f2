"""Makes the pictures in docs/ from the generated samples. It needs the extras, and a screen of 1480×900:

xvfb-run -s "-screen 0 1600x1000x24" python scripts/pictures.py
"""

import os
import tempfile
import time
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

import floatscope
from floatscope.data import samples
from floatscope.gl import Settings
from floatscope.recipe import compose
from floatscope.ui import stopwatch
from floatscope.ui.controls.basic import Slider
from floatscope.ui.window import MainWindow

DOCS = Path(__file__).resolve().parents[1] / "docs"
SMALL = 640, 480  # of those that stand side by side


def photograph(window: MainWindow, part: QWidget | None = None) -> Image.Image:
    """From the screen, since the canvas may have a surface of its own."""
    stopwatch.run_until(window, window.is_settled)
    window.flush()
    QTest.qWait(300)
    shown = part or window
    box = QRect(shown.mapToGlobal(QPoint()), shown.size())
    taken = window.screen().grabWindow(0, box.x(), box.y(), box.width(), box.height())
    return Image.fromqpixmap(taken).convert("RGB")


def of_the_window() -> None:
    with stopwatch.opened(samples.terrain(), compose("relief", ()), Settings()) as window:
        window.set_theme("dark")
        photograph(window).quantize(256).save(DOCS / "screenshot.png", optimize=True)
        window.commands["Performance Panel"].trigger()
        window.document.set_continuous(True)
        until = time.monotonic() + 25
        stopwatch.run_until(window, lambda: time.monotonic() > until)
        window.document.set_continuous(False)
        photograph(window, window.monitor.panel).save(DOCS / "monitor.png", optimize=True)


def of_a_drag() -> None:
    """Each frame is the exact picture for that place of the slider."""
    with stopwatch.opened(samples.terrain(512), compose("tinted_relief", ()), Settings()) as window:
        window.resize(1040, 600)
        slider, frames = window.chain.cards[0].controls["azimuth"].findChild(Slider), []
        photograph(window)
        assert slider
        places = [QPoint(6 + (slider.width() - 12) * step // 12, slider.height() // 2) for step in range(12)]
        QTest.mousePress(slider, Qt.MouseButton.LeftButton, pos=places[0])
        for place in places:
            QTest.mouseMove(slider, place)
            frames.append(photograph(window))
        QTest.mouseRelease(slider, Qt.MouseButton.LeftButton, pos=places[-1])
    palette = frames[0].quantize(160)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(DOCS / "drag.gif", save_all=True, append_images=rest, duration=140, loop=0)


def of_results(folder: Path) -> None:
    def kept(name: str) -> None:
        with Image.open(folder / f"{name}.png") as picture:
            backed = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
        backed.convert("RGB").save(DOCS / f"{name}.jpg", quality=88)

    view = "tilt=58,azimuth=25,exaggeration=2.5,zoom=1.5"
    floatscope.export(
        samples.terrain(), folder / "surface.png", recipe="tinted_relief", surface=view, output_size=SMALL
    )
    kept("surface")
    cells, steps = (
        samples.cell_stack()[12, :384],
        ("gaussian:sigma=3", "threshold:method=otsu", "split", "label:min_area=50"),
    )
    floatscope.export(
        cells,
        folder / "objects.png",
        *steps,
        "paint_labels:under=source",
        output_size=SMALL,
        scale_bar="inside",
    )
    kept("objects")
    figure = {
        "figure": True,
        "figure_width": 108.4,
        "dpi": 150,
        "colormap": "magma",
        "stretch": "asinh",
        "range": "20%,99.9%",
    }
    floatscope.export(samples.star_field()[128:896], folder / "figure.png", "gaussian:sigma=1", **figure)
    kept("figure")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_CONFIG_HOME=folder, XDG_STATE_HOME=folder)  # not the user's layout and stages
        of_the_window()
        of_a_drag()
        of_results(Path(folder))


if __name__ == "__main__":
    main()
