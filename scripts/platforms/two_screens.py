"""Takes the window to a screen of another scale, and fails unless the picture and its sections follow.

Usage: two_screens.py ID, of the X window that is weston's first output. It starts there, and unplugs that.
"""

import ctypes
import faulthandler
import sys

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QImage

from floatscope.data.dataset import from_array
from floatscope.gl import Range
from floatscope.recipe import Recipe
from floatscope.ui.application import application
from floatscope.ui.stopwatch import run_until
from floatscope.ui.window import MainWindow

WHITE = Recipe().with_display(colormap="gray", range=Range("fixed", 0, 1))

x11 = ctypes.CDLL("libX11.so.6")
x11.XOpenDisplay.restype = ctypes.c_void_p
display = ctypes.c_void_p(x11.XOpenDisplay(None))


def atom(name):
    return x11.XInternAtom(display, name.encode(), False)


def point_at(output):
    """weston puts a new window where the pointer is."""
    x11.XRaiseWindow(display, ctypes.c_ulong(output))
    x11.XWarpPointer(display, ctypes.c_ulong(0), ctypes.c_ulong(output), 0, 0, 0, 0, 99, 99)
    x11.XSync(display, False)


def unplug(output):
    client_message, bits = 33, 32
    fields = (client_message, 0, 0, 0, output, atom("WM_PROTOCOLS"), bits, atom("WM_DELETE_WINDOW"))
    x11.XSendEvent(display, ctypes.c_ulong(output), False, ctypes.c_long(0), (ctypes.c_long * 24)(*fields))
    x11.XSync(display, False)


def bright_span(widget, image, axis):
    """In the widget's units: where the white picture begins and ends."""
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    pixels = np.array(image.constBits()).reshape(image.height(), image.width(), 4)
    bright = np.flatnonzero((pixels[..., :3].min(axis=2) > 250).sum(axis=axis) > 8)
    return np.array([bright[0], bright[-1] + 1]) / widget.devicePixelRatioF()


def check(window):
    run_until(window, window.is_settled)
    canvas, views = window.canvas, window.orthogonal
    shown = canvas.grabFramebuffer()
    across, down = bright_span(canvas, shown, 0), bright_span(canvas, shown, 1)
    side = min(canvas.width(), canvas.height())
    for span, room in ((across, canvas.width()), (down, canvas.height())):  # fitted, and in the middle
        np.testing.assert_allclose(span, [(room - side) / 2, (room + side) / 2], atol=1.5)
    np.testing.assert_allclose(canvas.to_image(QPointF(across[1], down[1])).toTuple(), (40, 40), atol=0.2)
    np.testing.assert_allclose(bright_span(views.xz, views.xz.grab().toImage(), 0), across, atol=1.5)
    np.testing.assert_allclose(bright_span(views.yz, views.yz.grab().toImage(), 1), down, atol=1.5)
    print(f"right at scale {canvas.devicePixelRatioF():g}", flush=True)


def main(output):
    point_at(output)
    application()
    window = MainWindow()
    window.measure.measurements.show_pixel_values(False)
    window.resize(1100, 700)
    window.opening.show(from_array(np.ones((4, 40, 40))), WHITE)
    window.show()
    run_until(window, window.is_settled)
    window.orthogonal.set_wanted(True)
    check(window)
    scale = window.canvas.devicePixelRatioF()
    window.canvas.setFixedSize(window.canvas.size())  # a resize would hide the fault
    unplug(output)
    run_until(window, lambda: window.canvas.devicePixelRatioF() != scale)
    check(window)
    window.close()


faulthandler.dump_traceback_later(120, exit=True)
main(int(sys.argv[1]))
