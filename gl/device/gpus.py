"""Chooses the faster GPU of a computer that has two, unless the user has chosen."""

import functools
import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from . import memory, native, system

_DRM = Path("/sys/class/drm")
_CHOICES = (
    *("DRI_PRIME", "__NV_PRIME_RENDER_OFFLOAD", "__GLX_VENDOR_LIBRARY_NAME", "LIBGL_ALWAYS_SOFTWARE"),
    *("__EGL_VENDOR_LIBRARY_FILENAMES", "GLCONTEXT_DEVICE_INDEX"),
)
_NVIDIA = {"__NV_PRIME_RENDER_OFFLOAD": "1", "__GLX_VENDOR_LIBRARY_NAME": "nvidia"}
_ADAPTERS = r"SYSTEM\CurrentControlSet\Control\Class\{4d36e968-e325-11ce-bfc1-08002be10318}"
_PREFERENCES = r"Software\Microsoft\DirectX\UserGpuPreferences"
_MAKERS = re.compile("NVIDIA|AMD|Radeon|Intel")


@dataclass(frozen=True)
class Gpu:
    """As Linux lists it."""

    card: str  # its file's name in /dev/dri
    driver: str
    names: tuple[str, str]  # as DRI_PRIME takes them: by its address, and by its vendor and model
    boots: bool  # the firmware shows its screen on it
    fast: bool  # it has memory of its own, and a driver that runs it at full speed, which nouveau may not


def listed() -> list[Gpu]:
    found = []
    for card in sorted(_DRM.glob("card[0-9]")):
        with suppress(OSError):  # it is not on PCI
            device = card / "device"
            driver, address = (device / "driver").resolve().name, device.resolve().name
            model = ":".join((device / name).read_text().strip()[2:] for name in ("vendor", "device"))
            boots = (device / "boot_vga").exists() and (device / "boot_vga").read_text().strip() == "1"
            own_memory = any(
                (device / name).exists() for name in ("mem_info_vram_vendor", "mem_busy_percent")
            )
            intels_card = driver in ("i915", "xe") and address != "0000:00:02.0"
            fast = driver == "nvidia" or intels_card or (driver == "amdgpu" and own_memory)
            found.append(Gpu(card.name, driver, ("pci-" + re.sub("[:.]", "_", address), model), boots, fast))
    return found


def egl_order() -> list[int]:
    """The numbers of EGL's devices, the best first. EGL itself lists GPUs before the software device."""
    try:
        files = native.egl_devices()
    except OSError:
        files = []
    gpus, prime = {gpu.card: gpu for gpu in listed()}, os.environ.get("DRI_PRIME", "").rstrip("!").lower()

    def is_wanted(gpu: Gpu) -> bool:
        if os.environ.get("__NV_PRIME_RENDER_OFFLOAD") == "1":
            return gpu.driver == "nvidia"
        if prime:  # which Mesa heeds only where there is a display
            return gpu.boots == (prime == "0") if prime.isdecimal() else prime in gpu.names
        return gpu.fast and not _has_chosen()

    def rank(index: int) -> bool:
        gpu = gpus.get(Path(files[index]).name)
        # NVIDIA's devices come first, and have no file where its DRM module is not loaded.
        return not (is_wanted(gpu) if gpu else index == 0 and not prime)

    return sorted(range(len(files)), key=rank) or list(range(8))


@functools.cache
def egl_device_of(cuda_gpu: int) -> int | None:
    """EGL's number for a GPU that CUDA knows. None if that comes first anyway, or if EGL lacks it."""
    with suppress(OSError, ValueError):
        found = native.egl_cuda_gpus().index(cuda_gpu)
        return None if found == egl_order()[0] else found
    return None


def prefer_fast() -> None:
    """For contexts that a window system hands out. Call it before the first is made.

    macOS needs nothing: it gives the faster GPU to a program that does not declare that it can do without.
    """
    if sys.platform == "win32":
        # Optimus takes a process that has loaded this for one that needs the GPU. Its settings come first.
        if not _has_windows_preference():
            with suppress(OSError):
                system.load_library(Path(os.environ.get("SYSTEMROOT", "C:/Windows"), "System32/nvapi64.dll"))
    elif (gpu := _idle_fast_gpu()) and not _has_chosen():
        with suppress(OSError):
            os.environ.update(_offload(gpu) if gpu.driver != "nvidia" or _can_offload_to_nvidia() else {})


def advice(name: str) -> str:
    """How to get a faster GPU than the one with this OpenGL name. Nothing, where there is none."""
    if not (memory.is_integrated(name) or "llvmpipe" in name):
        return ""
    if sys.platform == "darwin":
        return ("Intel" in name) * (
            "If this Mac has a second GPU, turn off Automatic Graphics Switching in the battery's settings."
        )
    if sys.platform == "win32":
        faster = [one for one in _windows_adapters() if _MAKERS.search(one) and not memory.is_integrated(one)]
        return bool(faster) * (
            f"To use {''.join(faster[:1])}, open Settings > System > Display > Graphics, add {_program()}, "
            "and choose High performance."
        )
    if not (gpu := _idle_fast_gpu()):
        unused = any(one.driver == "nouveau" and not one.boots for one in listed())
        return unused * "To use the NVIDIA GPU, install NVIDIA's own driver."
    settings = " ".join(f"{variable}={value}" for variable, value in _offload(gpu).items())
    return f"To use the faster GPU ({gpu.driver}), run: {settings} floatscope"


def _has_chosen() -> bool:
    return any(variable in os.environ for variable in _CHOICES)


def _idle_fast_gpu() -> Gpu | None:
    gpus = listed()
    screen_is_slow = any(gpu.boots and not gpu.fast for gpu in gpus)
    return next((gpu for gpu in gpus if gpu.fast and screen_is_slow), None)


def _offload(gpu: Gpu) -> dict[str, str]:
    return _NVIDIA if gpu.driver == "nvidia" else {"DRI_PRIME": gpu.names[0]}


def _can_offload_to_nvidia() -> bool:
    """Mesa falls back by itself, but NVIDIA's GLX ends the process on a server that lacks its driver."""
    system.load_library(Path("libGLX_nvidia.so.0"))
    return system.x11_has("NV-GLX") if os.environ.get("DISPLAY") else "WAYLAND_DISPLAY" in os.environ


def _program() -> str:
    """A virtual environment's python.exe only starts this one."""
    return str(getattr(sys, "_base_executable", sys.executable))


def _registry(root: str, key: str, name: str) -> str:
    if sys.platform == "win32":
        import winreg

        with suppress(OSError), winreg.OpenKey(getattr(winreg, root), key) as opened:
            return str(winreg.QueryValueEx(opened, name)[0])
    return ""


def _has_windows_preference() -> bool:
    return bool(re.search("GpuPreference=[1-9]", _registry("HKEY_CURRENT_USER", _PREFERENCES, _program())))


def _windows_adapters() -> list[str]:
    return [_registry("HKEY_LOCAL_MACHINE", rf"{_ADAPTERS}\{index:04}", "DriverDesc") for index in range(16)]
