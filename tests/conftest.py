"""One display, one home folder and one headless engine for the whole run."""

import ctypes
import os
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import platformdirs
import pytest
from hypothesis import HealthCheck, settings

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


# What --quick leaves out: these compile long kernels, start other processes, or run for many seconds each.
SLOW = (
    *("test_benchmarks.py", "test_packaging.py", "test_cluster.py", "test_stress.py", "test_launch.py"),
    *("test_shared_memory.py", "test_page.py", "test_a_small_memory_budget", "test_bench_", "test_opengl_41"),
    *("test_hard_cases.py", "test_interrupting.py", "test_workbench.py", "test_any_", "test_tiles_and_spill"),
    *("test_nothing_lost.py", "test_the_near_plane"),
)
SLOW_FIXTURES = {"specialised", "as_on_a_gpu", "client"}
QUICK_STRIDES = {"ui": 16, "formats": 2}  # by folder


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run a sample of the tests of every area")


def pytest_collection_modifyitems(config, items):
    """--quick takes every stage with its defaults, and one case of every few tests of each folder."""
    if not config.getoption("quick"):
        return
    kept, folders = [], defaultdict(dict)
    for item in items:
        if item.originalname == "test_defaults" and "fragment" in item.name:
            kept.append(item)
        elif not (any(word in item.nodeid for word in SLOW) or SLOW_FIXTURES.intersection(item.fixturenames)):
            folders[item.path.parent].setdefault((item.path, item.originalname), item)
    for folder, firsts in folders.items():
        kept += list(firsts.values())[:: QUICK_STRIDES.get(folder.name, 4)]
    kept.sort(key=items.index)
    config.hook.pytest_deselected(items=list(set(items) - set(kept)))
    items[:] = kept


def pytest_configure(config):
    home = tempfile.mkdtemp(prefix="floatscope-tests-")
    config.add_cleanup(lambda: shutil.rmtree(home, ignore_errors=True))
    for kind in ("CONFIG", "DATA", "STATE"):
        os.environ[f"XDG_{kind}_HOME"] = tempfile.mkdtemp(dir=home)
    if os.name == "nt":  # or the tests would use the user's own folders
        platformdirs.user_config_path = lambda name, **_: Path(os.environ["XDG_CONFIG_HOME"], name)
        platformdirs.user_state_path = lambda name, **_: Path(os.environ["XDG_STATE_HOME"], name)
        os.environ["WIN_PD_OVERRIDE_LOCAL_APPDATA"] = home  # for the processes that they start


@pytest.fixture(scope="session")
def display():
    """An X server of the tests' own, unless FLOATSCOPE_TEST_DISPLAY says to use the one in DISPLAY."""
    if not sys.platform.startswith("linux") or os.environ.get("FLOATSCOPE_TEST_DISPLAY"):
        return
    if not shutil.which("Xvfb"):
        pytest.fail("Window tests need Xvfb. scripts/test installs it.", pytrace=False)
    # -terminate ends the server with its last client. Stopping it sooner would take Qt down with it.
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1920x1200x24",
        "-nolisten",
        "tcp",
        "-terminate",
        "5",
    ]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    with server.stdout:
        os.environ.update(DISPLAY=f":{server.stdout.readline().strip()}", QT_QPA_PLATFORM="xcb")
    ctypes.CDLL("libX11.so.6").XOpenDisplay(None)  # a client for as long as this process lives
    os.environ.pop("WAYLAND_DISPLAY", None)
    server.returncode = 0  # nothing waits for it


@pytest.fixture(scope="session")
def qapp(display):
    from floatscope.ui.application import application

    return application()


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("The public test files are not beside this checkout, in ../shared/data.")
    return SHARED_DATA


@pytest.fixture(params=["compute", "fragment"])
def backend(request):
    return request.param


@pytest.fixture
def specialised(monkeypatch):
    """Small rasters get the kernels that large ones do: unrolled, and with shared memory under compute."""
    monkeypatch.setattr("floatscope.gl.codegen.variants.MIN_TAPS", 0)
    monkeypatch.setattr("floatscope.gl.codegen.variants.REPAYING", {"software": 0, "gpu": 0})
    monkeypatch.setattr("floatscope.gl.device.work_groups._BUSY", 2)


@pytest.fixture
def as_on_a_gpu():
    """Software GL takes the short cuts and uses the shared memory that are meant for NVIDIA's GPUs."""
    from floatscope.gl import Settings
    from floatscope.run import headless

    def pretend(wanted):
        def on(engine):
            if engine.info.software:
                engine.passes.branches = engine.passes.keeps_nan = wanted

        with headless.processor(Settings()) as processor:
            processor.thread.call(on)

    pretend(True)
    yield
    pretend(False)
