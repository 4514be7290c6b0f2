"""`floatscope doctor`"""

import argparse
import platform
import shutil
import subprocess
import sys

import numpy as np
from tqdm import tqdm

from floatscope import resources
from floatscope.gl import FloatscopeError, Settings

from .. import api, selftest
from ..formats import FORMATS, ONLY_WRITTEN
from ..run import headless
from . import arguments
from .terminal import say, say_table

# In a process of its own: a display that does not work can take Qt's host down with it.
_WINDOW_CHECK = """
import sys
try:
    from floatscope.gl.settings import Settings
    from floatscope.ui.application import application
    from floatscope.ui.bridge.renderer import Renderer
    qt = application()
    print(Renderer(Settings()).device.name)
except Exception as error:
    sys.exit(str(error))
"""


def run(options: argparse.Namespace) -> int:
    if options.self_test:
        return _self_test()
    say(f"Floatscope {arguments.version()}, Python {platform.python_version()}, {platform.platform()}")
    say("\nOpenGL")
    try:
        rows, status = _device(), 0
    except FloatscopeError as error:
        rows, status = [("problem", str(error))], 1
    say_table([*rows, ("window", _window())], indent="  ")
    say("\nFormats")
    every = (*FORMATS, *ONLY_WRITTEN)
    say_table(
        (
            (
                one.name,
                " ".join(one.suffixes or dict.fromkeys(one.outputs)),
                "needs " * bool(one.missing()) + (" ".join(one.missing()) or "ready"),
            )
            for one in every
        ),
        indent="  ",
    )
    libraries, packages = sorted({name for one in every for name in one.missing()}), _missing_packages()
    if libraries or packages:
        say("\nTo install what is missing")
    if libraries:
        say(f"  pip install {' '.join(libraries)}")
    if packages:
        say(f"  sudo apt-get install {' '.join(packages)}")
    return status


def _self_test() -> int:
    with tqdm(total=1, disable=None, leave=False, bar_format="{l_bar}{bar}| {elapsed}") as bar:
        report = selftest.run(lambda share: bar.update(share - bar.n))
    say(report.text())
    return 0 if report.passed else 1


def _device() -> list[tuple[str, str]]:
    with headless.processor(Settings()) as processor:
        info = processor.thread.info
    ramp = np.arange(12, dtype=np.float32).reshape(3, 4)
    if not np.array_equal(api.process(ramp, "scale:factor=2"), 2 * ramp):
        raise FloatscopeError(
            f"{info.name} gave wrong numbers for a simple stage. Update the graphics driver."
        )
    return [
        ("device", info.name + ", which is software: a GPU is far faster" * info.software),
        ("version", info.version),
        ("compute shaders", "yes" if info.compute else "no (they need OpenGL 4.3)"),
        ("back end", info.backend),
        ("largest texture", f"{info.max_size} pixels a side, {info.max_layers} layers; beyond that, tiles"),
        ("memory budget", f"{info.memory / 2**20:,.0f} MiB"),
    ]


def _window() -> str:
    try:
        check = subprocess.run(
            [sys.executable, "-c", _WINDOW_CHECK], capture_output=True, text=True, timeout=60, check=False
        )
    except subprocess.TimeoutExpired:
        return "the display does not answer"
    if check.returncode == 0:
        return f"works, on {check.stdout.strip()}"
    return (check.stderr.strip().splitlines() or ["Qt could not start"])[-1]


def _missing_packages() -> list[str]:
    """Of Debian's, where this is a Debian system."""
    if not shutil.which("dpkg-query"):
        return []
    listing = ["dpkg-query", "-W", "-f", "${db:Status-Abbrev}${Package}\n"]
    lines = subprocess.run(listing, capture_output=True, text=True, check=False).stdout.splitlines()
    installed = {line.removeprefix("ii ").removesuffix("t64") for line in lines}
    wanted = (resources.ROOT / "debian-packages.txt").read_text(encoding="utf-8").splitlines()
    return [name for line in wanted for name in line.partition("#")[0].split() if name not in installed]
