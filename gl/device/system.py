"""The few calls into system libraries other than OpenGL. Those that load a library raise OSError."""

import ctypes
import os
import sys
from contextlib import ExitStack
from pathlib import Path


def load_library(path: Path) -> None:
    ctypes.CDLL(str(path))


def x11_answers(connections: ExitStack) -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    connections.callback(xcb.xcb_disconnect, connection)
    return not xcb.xcb_connection_has_error(connection)


def wayland_answers() -> bool:
    if "WAYLAND_SOCKET" in os.environ:  # an inherited connection, which a trial would use up
        return True
    wayland = ctypes.CDLL("libwayland-client.so.0")
    wayland.wl_display_connect.restype = ctypes.c_void_p
    if display := wayland.wl_display_connect(None):
        wayland.wl_display_disconnect(ctypes.c_void_p(display))
    return bool(display)


def skip_exit_handlers() -> None:
    """Has the process end, with its status, before C libraries run theirs. It needs glibc."""
    if sys.platform == "linux" and (on_exit := getattr(libc := ctypes.CDLL(None), "on_exit", None)):
        on_exit(libc._exit, None)


def trim_heap() -> None:
    """glibc keeps what is freed below a block in use, which on software GL is most of a shader's memory."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(ctypes.c_size_t(0))


def main_memory() -> int:
    """In bytes."""
    if sys.platform == "win32":
        status = (ctypes.c_uint64 * 8)(64)  # MEMORYSTATUSEX, which starts with its own size
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        return int(status[1]) or 2**32
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


def x11_has(extension: str) -> bool:
    """Whether the X server in DISPLAY has an extension."""
    x11, numbers = ctypes.CDLL("libX11.so.6"), [ctypes.byref(ctypes.c_int()) for _ in range(3)]
    x11.XOpenDisplay.restype = ctypes.c_void_p
    if not (display := ctypes.c_void_p(x11.XOpenDisplay(None))):
        return False
    found = x11.XQueryExtension(display, extension.encode(), *numbers)
    x11.XCloseDisplay(display)
    return bool(found)
