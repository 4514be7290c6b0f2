"""A context that needs no window."""

import itertools
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..errors import FloatscopeError
from ..work import T
from . import gpus, native

Wrap = Callable[[native.Load, Callable[[], object]], T]  # as Device does


def connect(wrap: Wrap[T], first: int | None = None) -> T:
    """It is current on this thread, and on EGL's device `first`, or else the fastest GPU that there is."""
    linux = sys.platform.startswith("linux")
    libraries = {"libegl": "libEGL.so.1", "libgl": "libGL.so.1"}
    causes = []
    if not linux:
        gpus.prefer_fast()
    # A device that the user may not open is passed over.
    order = sorted(gpus.egl_order(), key=lambda index: index != first) if linux else []
    devices = [{**libraries, "device_index": index} for index in order] or [{}]
    # NVIDIA's driver gives just the version that is asked for.
    for options, version in itertools.product(devices, (430, 410)):
        try:
            return _create(wrap, version, **options)
        except FloatscopeError:
            raise
        except Exception as error:  # glcontext raises nothing more specific
            causes.append(str(error))
    advice = "Update the graphics driver."
    if linux:
        advice = "Install a graphics driver, or Mesa's: apt-get install libegl1 libgl1 libgl1-mesa-dri"
    raise FloatscopeError(f"There is no usable OpenGL 4.1 ({causes[0]}). {advice}")


def _create(wrap: Wrap[T], version: int, **options: Any) -> T:
    import glcontext

    egl = "libegl" in options
    backend = glcontext.get_backend_by_name("egl") if egl else glcontext.default_backend()
    context = backend(mode="standalone", glversion=version, **options)
    load = context.load_opengl_function
    if egl or sys.platform == "win32":
        with suppress(OSError):  # ConnectionError too
            ends = [native.robust_egl(version) if egl else native.robust_wgl(version, load)]
            device = wrap(load, lambda: [end() for end in ends])
            ends.append(context.release)  # only now, or a robust context that fails would take the plain one
            return device
    try:
        return wrap(load, context.release)
    except ConnectionError:
        if not egl:
            raise
    # While a window uses NVIDIA's driver through GLX, EGL cannot.
    return _create(wrap, version, libgl="libGL.so.1", libx11="libX11.so.6")
