"""What glcontext lacks of EGL and WGL: which GPU a device is, and contexts that give notice of a reset.

A robust context is made only beside a plain one that works, on its display and with its configuration. Where
the driver refuses, the plain one stays current.
"""

import ctypes
from collections.abc import Callable
from ctypes import c_char_p, c_int, c_void_p
from typing import Any

Load = Callable[[str], int]
Release = Callable[[], None]

_EGL_EXTENSIONS, _EGL_CONFIG_ID, _EGL_NONE, _EGL_DRM_DEVICE_FILE = 0x3055, 0x3028, 0x3038, 0x3233
_EGL_CUDA_DEVICE = 0x323A
# The names of the major and the minor version, then a core profile that is lost at a reset. Robust buffer
# access is not asked for: it would slow every read.
_EGL_ATTRIBUTES = (0x3098, 0x30FB, (0x30FD, 1, 0x31BD, 0x31BF, _EGL_NONE))
_WGL_ATTRIBUTES = (0x2091, 0x2092, (0x9126, 1, 0x8256, 0x8252, 0))


def _function(load: Load, name: str, result: Any, *arguments: Any) -> Any:
    if not (address := load(name)):
        raise OSError(f"The driver lacks {name}.")
    return ctypes.CFUNCTYPE(result, *arguments)(address)


def _exported(library: str) -> Load:
    loaded = ctypes.CDLL(library)
    return lambda name: ctypes.cast(getattr(loaded, name, 0), c_void_p).value or 0


def _integers(*values: int) -> Any:
    return (c_int * len(values))(*values)


def _attributes(names: tuple[int, int, tuple[int, ...]], version: int) -> Any:
    return _integers(names[0], version // 100, names[1], version // 10 % 10, *names[2])


def _egl_devices(extension: bytes) -> tuple[Load, list[int | None]]:
    """In EGL's order, with None for each that lacks the extension."""
    find = _function(_exported("libEGL.so.1"), "eglGetProcAddress", c_void_p, c_char_p)

    def load(name: str) -> int:
        return int(find(name.encode()) or 0)

    devices, count = (c_void_p * 64)(), _integers(0)
    _function(load, "eglQueryDevicesEXT", c_int, c_int, c_void_p, c_void_p)(len(devices), devices, count)
    ask = _function(load, "eglQueryDeviceStringEXT", c_char_p, c_void_p, c_int)
    return load, [
        one if extension in (ask(one, _EGL_EXTENSIONS) or b"").split() else None
        for one in devices[: count[0]]
    ]


def egl_devices() -> list[str]:
    """Each one's file in /dev/dri, or "" for one that has none, in EGL's order. Raises OSError."""
    load, devices = _egl_devices(b"EGL_EXT_device_drm")
    ask = _function(load, "eglQueryDeviceStringEXT", c_char_p, c_void_p, c_int)
    return [((one and ask(one, _EGL_DRM_DEVICE_FILE)) or b"").decode(errors="replace") for one in devices]


def egl_cuda_gpus() -> list[int | None]:
    """CUDA's number for each of EGL's devices, where it has one. Raises OSError."""
    load, devices = _egl_devices(b"EGL_NV_device_cuda")
    ask = _function(load, "eglQueryDeviceAttribEXT", c_int, c_void_p, c_int, c_void_p)
    number = (ctypes.c_ssize_t * 1)()
    return [number[0] if one and ask(one, _EGL_CUDA_DEVICE, number) else None for one in devices]


def robust_egl(version: int) -> Release:
    """Makes a robust context current in place of the current one. Raises OSError."""
    load = _exported("libEGL.so.1")
    display, plain = (_function(load, f"eglGetCurrent{kind}", c_void_p)() for kind in ("Display", "Context"))
    make_current = _function(load, "eglMakeCurrent", c_int, *[c_void_p] * 4)
    destroy = _function(load, "eglDestroyContext", c_int, c_void_p, c_void_p)
    query = _function(load, "eglQueryContext", c_int, c_void_p, c_void_p, c_int, c_void_p)
    choose = _function(load, "eglChooseConfig", c_int, c_void_p, c_void_p, c_void_p, c_int, c_void_p)
    create = _function(load, "eglCreateContext", c_void_p, *[c_void_p] * 4)
    number, config, count = _integers(0), (c_void_p * 1)(), _integers(0)
    if not (plain and query(display, plain, _EGL_CONFIG_ID, number)):
        raise OSError("No context of EGL's is current.")
    choose(display, _integers(_EGL_CONFIG_ID, number[0], _EGL_NONE), config, 1, count)
    robust = create(display, config[0], None, _attributes(_EGL_ATTRIBUTES, version))
    return _switch(
        plain, robust, lambda one: make_current(display, None, None, one), lambda one: destroy(display, one)
    )


def robust_wgl(version: int, load: Load) -> Release:
    """The same on Windows. `load` is the current context's."""
    exported = _exported("opengl32.dll")
    surface, plain = (_function(exported, f"wglGetCurrent{kind}", c_void_p)() for kind in ("DC", "Context"))
    offered = _function(load, "wglGetExtensionsStringARB", c_char_p, c_void_p)(surface) or b""
    if b"WGL_ARB_create_context_robustness" not in offered.split():
        raise OSError("The driver has no robust contexts.")
    make_current = _function(exported, "wglMakeCurrent", c_int, c_void_p, c_void_p)
    destroy = _function(exported, "wglDeleteContext", c_int, c_void_p)
    create = _function(load, "wglCreateContextAttribsARB", c_void_p, *[c_void_p] * 3)
    robust = create(surface, None, _attributes(_WGL_ATTRIBUTES, version))
    return _switch(plain, robust, lambda one: make_current(surface, one), destroy)


def _switch(
    plain: int, robust: int | None, make_current: Callable[[int | None], int], destroy: Callable[[int], int]
) -> Release:
    """What it returns ends the robust context, and makes the plain one current again."""

    def release() -> None:
        if not make_current(plain):
            make_current(None)
        if robust:
            destroy(robust)

    if not (robust and make_current(robust)):
        release()
        raise OSError("The driver refuses a robust context.")
    return release
