"""The choice between two GPUs, and memory budgets, on computers that are faked."""

import os
import sys

import pytest

from floatscope.gl.device import gpus, memory, native, system

GIB = 2**30
INTEL = ("0000:00:02.0", "i915", "0x8086", "0x46a6")
NVIDIA = ("0000:01:00.0", "nvidia", "0x10de", "0x25a0")
NOUVEAU = ("0000:01:00.0", "nouveau", "0x10de", "0x25a0")
RADEON = ("0000:03:00.0", "amdgpu", "0x1002", "0x73ff", "mem_busy_percent")
RYZEN = ("0000:06:00.0", "amdgpu", "0x1002", "0x1681")
ARC = ("0000:03:00.0", "i915", "0x8086", "0x5690")
IRIS = "Mesa Intel(R) Iris(R) Xe Graphics (TGL GT2)"


@pytest.fixture
def computer(tmp_path, monkeypatch):
    """Linux with these GPUs, which EGL lists in that order. The first has the screen."""
    if sys.platform == "win32":
        pytest.skip("Linux's folders have colons in their names.")
    monkeypatch.setattr(os, "environ", {"DISPLAY": ":0"})
    monkeypatch.setattr(gpus, "_DRM", tmp_path)
    monkeypatch.setattr(gpus, "sys", type("Sys", (), {"platform": "linux"}))
    monkeypatch.setattr(system, "load_library", lambda _: None)
    monkeypatch.setattr(system, "x11_has", lambda name: name == "NV-GLX")

    def build(*cards):
        for index, (address, driver, vendor, model, *files) in enumerate(cards):
            device = tmp_path / address
            for folder in (device, tmp_path / driver, tmp_path / f"card{index}"):
                folder.mkdir(exist_ok=True)
            (tmp_path / f"card{index}" / "device").symlink_to(device)
            (device / "driver").symlink_to(tmp_path / driver)
            texts = {"vendor": vendor, "device": model, "boot_vga": int(not index), **dict.fromkeys(files, 0)}
            for name, text in texts.items():
                (device / name).write_text(f"{text}\n")
        files = [f"/dev/dri/card{index}" for index in range(len(cards))]
        monkeypatch.setattr(native, "egl_devices", lambda: [*files, ""])

    return build


def preferred():
    before = dict(os.environ)
    gpus.prefer_fast()
    return dict(os.environ.items() - before.items())


@pytest.mark.parametrize(
    ("cards", "first", "settings"),
    [
        ((INTEL, NVIDIA), 1, {"__NV_PRIME_RENDER_OFFLOAD": "1", "__GLX_VENDOR_LIBRARY_NAME": "nvidia"}),
        ((RYZEN, RADEON), 1, {"DRI_PRIME": "pci-0000_03_00_0"}),
        ((INTEL, ARC), 1, {"DRI_PRIME": "pci-0000_03_00_0"}),
        ((RADEON, RYZEN), 0, {}),
        ((NVIDIA, INTEL), 0, {}),
        ((INTEL, NOUVEAU), 0, {}),
        ((INTEL,), 0, {}),
        ((), 0, {}),
    ],
)
def test_the_faster_gpu_is_chosen(computer, cards, first, settings):
    computer(*cards)
    order = gpus.egl_order()
    assert (order[0], order[-1], len(order)) == (first, len(cards), len(cards) + 1)
    assert preferred() == settings
    assert gpus.egl_order() == order  # so the window and the self-test agree


@pytest.mark.parametrize(
    ("variable", "value", "first"),
    [
        *(("DRI_PRIME", value, 0) for value in ("0", "pci-0000_00_02_0", "8086:46a6")),
        *(("DRI_PRIME", value, 1) for value in ("1", "1002:73FF!")),
        ("__NV_PRIME_RENDER_OFFLOAD", "0", 0),
    ],
)
def test_the_users_choice_wins(computer, variable, value, first):
    computer(INTEL, RADEON)
    os.environ[variable] = value
    assert (gpus.egl_order()[0], preferred()) == (first, {})


def test_nvidia_is_not_forced_on_a_display_that_lacks_it(computer, monkeypatch):
    computer(INTEL, NVIDIA)
    monkeypatch.setattr(system, "x11_has", lambda _: False)
    assert preferred() == {}
    assert "__NV_PRIME_RENDER_OFFLOAD=1" in gpus.advice(IRIS)
    assert gpus.advice("NVIDIA GeForce RTX 3050/PCIe/SSE2") == ""


def test_there_is_no_advice_without_a_second_gpu(computer):
    computer(INTEL)
    assert gpus.advice(IRIS) == ""


@pytest.mark.parametrize(("preference", "loads"), [("", 1), ("GpuPreference=0;", 1), ("GpuPreference=1;", 0)])
def test_windows(monkeypatch, preference, loads):
    loaded, adapters = [], {"0000": "Intel(R) UHD Graphics 630", "0001": "NVIDIA GeForce GTX 1650"}
    monkeypatch.setattr(gpus, "sys", type("Sys", (), {"platform": "win32", "executable": "C:/Py/python.exe"}))
    monkeypatch.setattr(system, "load_library", loaded.append)
    monkeypatch.setattr(
        gpus, "_registry", lambda root, key, _: preference if "USER" in root else adapters.get(key[-4:], "")
    )
    gpus.prefer_fast()
    assert [path.name for path in loaded] == ["nvapi64.dll"] * loads
    assert all(word in gpus.advice(adapters["0000"]) for word in ("GTX 1650", "C:/Py/python.exe"))
    adapters["0001"] = "Microsoft Remote Display Adapter"
    assert gpus.advice(adapters["0000"]) == ""


@pytest.mark.parametrize(
    ("name", "free", "budget"),
    [
        (IRIS, 0, 4),
        ("Intel(R) UHD Graphics 620", 0, 4),
        ("Intel(R) Arc(TM) Graphics", 0, 4),
        ("AMD Radeon(TM) Graphics", 0.4, 4),
        ("AMD Radeon 780M Graphics", 0.4, 4),
        ("AMD Radeon Vega 8 Graphics (raven, LLVM 15.0.6)", 0.4, 4),
        ("Apple M2 Pro", 0, 8),
        ("Intel(R) Arc(TM) A770 Graphics", 0, 2),
        ("AMD Radeon RX 6600M", 8, 6),
        ("AMD Radeon Pro 5500M OpenGL Engine", 0, 2),
        ("NVIDIA H100 80GB HBM3/PCIe/SSE2", 76, 57),
    ],
)
def test_memory_budgets(monkeypatch, name, free, budget):
    monkeypatch.setattr(memory, "sys", type("Sys", (), {"platform": "win32"}))
    monkeypatch.setattr(system, "main_memory", lambda: 32 * GIB)
    assert memory.budget(name, False, int(free * GIB)) == budget * GIB
    monkeypatch.setattr(system, "main_memory", lambda: 4 * GIB)
    assert memory.budget(name, False, int(free * GIB)) == (budget if free > 1 else 1) * GIB


def test_this_computers_own_answers(display):
    assert GIB // 2 < system.main_memory() < 2**46
    if sys.platform == "linux":
        assert native.egl_devices()
        assert system.x11_has("XKEYBOARD") == ("DISPLAY" in os.environ)
        assert not system.x11_has("NO-SUCH-THING")
