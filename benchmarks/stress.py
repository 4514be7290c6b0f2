"""Works a real window at random, and then watches its memory over many files and parameter changes.

It fails on a crash, a hang, an exception or a GL error, at any moment when the monitor's state is untrue, and
where the picture on screen is not the one that a render of the recipe gives.
A seed repeats the choices; what they meet also depends on timing.

    python benchmarks/stress.py [--actions 5000] [--files 200] [--changes 10000] [--seed 0] [--verbose]
"""

import argparse
import faulthandler
import gc
import os
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QApplication,
    QSlider,
)
from stress_monkey import Monkey
from stress_trial import Trial, make_files

import floatscope
from floatscope.gl.settings import Settings
from floatscope.recipe import compose
from floatscope.run import headless
from floatscope.ui.application import application

CHECK_EVERY = 50  # actions


def act_at_random(trial: Trial, count: int, seed: int) -> None:
    (trial.folder / "files").mkdir()
    files = make_files(trial.folder / "files")
    monkey, verdicts = Monkey(trial, files, seed), Counter[str]()
    trial.drop(files[-2])
    trial.until(trial.window.is_settled)
    for number in range(1, count + 1):
        monkey.act(number)
        if number % CHECK_EVERY == 0 or number == count:
            verdicts[trial.compare()] += 1
        if trial.faults:
            return
        _report(trial, number, count, "actions")
    monkey.stop()
    # The last recipe may be one that is refused, so the run ends on one that is not.
    trial.window.document.subtract(False)
    trial.window.document.adopt(compose("relief", ()))
    trial.drop(next(path for path in files if path.suffix == ".tif" and path.stem != "broken"))
    verdicts[last := trial.compare()] += 1
    assert last == "equal", f"The last picture is {last}."
    print(f"{count} actions; pictures: {', '.join(f'{n} {verdict}' for verdict, n in verdicts.items())}")


def open_in_turn(trial: Trial, count: int) -> None:
    """Each file keeps its tab, as when a user goes through a folder."""
    window, noise = trial.window, np.random.default_rng(0).random
    window.document.adopt(compose("relief", ()))
    for number in range(1, count + 1):
        path = trial.folder / f"tile{number}.tif"
        floatscope.export(noise((200 + number % 7, 256), np.float32), path, pixel_size=1)
        trial.drop(path)
        trial.until(window.is_settled)
        _report(trial, number, count, "files")


def change_parameters(trial: Trial, count: int) -> None:
    """Through the sliders. Each change is on screen before the next is made."""
    window, choose = trial.window, random.Random(0)
    np.save(trial.folder / "small.npy", np.random.default_rng(0).random((64, 64), np.float32))
    window.document.adopt(compose(None, ("gaussian", "hillshade")))
    trial.drop(trial.folder / "small.npy")
    trial.until(window.is_settled)
    sliders = [one for one in window.chain.findChildren(QSlider) if one.isVisible()]
    for number in range(1, count + 1):
        before = window.document.recipe
        while window.document.recipe == before:
            slider = choose.choice(sliders)
            slider.setValue(choose.randint(slider.minimum(), slider.maximum() // 2))
        trial.until(window.presenter.shows_document)
        _report(trial, number, count, "changes")


def _report(trial: Trial, number: int, count: int, what: str) -> None:
    if number % max(1, count // 5) == 0:
        gc.collect()
        trial.pause(100)
        thread = trial.window.renderer.processor.thread
        textures, size, programs = thread.call(
            lambda one: (len(one.pool), one.pool.allocated, len(one.programs))
        )
        objects = f"{textures} textures ({size / 2**20:.1f} MiB), {programs} programs"
        if what == "actions":  # on software GL its programs are a good part of the RAM
            with headless.processor(Settings()) as other:
                objects += f"; {other.thread.call(lambda one: len(one.programs))} in the engine that compares"
        print(f"{number:>6} {what}: {_resident()} RAM, {objects}", flush=True)


def _resident() -> str:
    if sys.platform != "linux":
        return "unknown"
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return f"{pages * os.sysconf('SC_PAGESIZE') / 2**20:.0f} MiB"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("actions", 5000), ("files", 200), ("changes", 10000), ("seed", 0)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--verbose", action="store_true", help="print each action")
    options = parser.parse_args()
    faulthandler.enable()
    print(f"Seed {options.seed}", flush=True)
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    application()
    runs: list[tuple[int, Callable[[Trial, int], None]]] = [
        (options.actions, lambda trial, count: act_at_random(trial, count, options.seed)),
        (options.files, open_in_turn),
        (options.changes, change_parameters),
    ]
    for count, run in filter(lambda one: one[0], runs):
        with tempfile.TemporaryDirectory(prefix="floatscope-stress-") as folder:
            os.environ.update({f"XDG_{kind}_HOME": folder for kind in ("CONFIG", "DATA", "STATE")})
            trial = Trial(Path(folder), options.verbose)
            try:
                run(trial, count)
            except Exception as error:
                trial.note(error)
            trial.close()
            sys.excepthook, sys.unraisablehook = sys.__excepthook__, sys.__unraisablehook__
        if trial.faults:
            print("The last actions:", *trial.last_actions, *trial.faults, sep="\n", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
