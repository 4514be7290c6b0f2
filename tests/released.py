"""Reads what release af00510 stored, and asks today's Floatscope the same through its public interface."""

import contextlib
import functools
import inspect
import io
import json
import re
import tempfile
import tomllib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import floatscope
from floatscope.cli import main

FOLDER = Path(__file__).parent / "app" / "stored" / "af00510"
INPUTS = FOLDER / "inputs"
REPORTS = {
    "raster": ("info", INPUTS / "dem.tif"),
    "mesh": ("info", INPUTS / "mesh.npz"),
    "stages": ("stages",),
    "stage": ("stages", "gaussian"),
    "bench": ("bench", "--size", 16),
}
_PLACE = ("shape", "layers", "channels", "pixel_size", "pixel_unit", "bottom_up", "transform", "crs")


def stored(name):
    text = (FOLDER / name).read_text(encoding="utf-8")
    return tomllib.loads(text) if name.endswith(".toml") else json.loads(text)


@functools.cache
def results():
    with np.load(FOLDER / "results.npz") as arrays:
        return dict(arrays)


def install_home(home):
    """Puts the release's config/ and state/ into a folder, with the files that they name."""
    for path in (FOLDER / "home").rglob("*.*"):
        target = home / path.relative_to(FOLDER / "home")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(path.read_bytes().replace(b"{home}", home.as_posix().encode()))
    for name in ("dem.tif", "stack.tif"):
        (home / name).write_bytes((INPUTS / name).read_bytes())


def step_result(label, source):
    """Of one step of the recipe with every stage. Scaling by 1 changes no value."""
    return floatscope.process(INPUTS / source, f"scale:input={label}", recipe=FOLDER / "every_stage.toml")


def rewritten(source, *stages, recipe=None):
    """A recipe's text, as an export carries it."""
    with tempfile.TemporaryDirectory() as folder:
        floatscope.export(INPUTS / source, Path(folder, "a.png"), *stages, recipe=recipe, layer=0)
        with Image.open(Path(folder, "a.png")) as image:
            return str(image.info["floatscope:recipe"])


def assert_holds(now, then, where="", rel=0.0):
    """Tables may have gained keys. Everything else is as it was."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert key in now, f"{where}/{key} is gone"
            assert_holds(now[key], value, f"{where}/{key}", rel)
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for index, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{where}/{index}", rel)
    else:
        assert now == (pytest.approx(then, rel=rel) if rel and isinstance(then, float) else then), where


def assert_whole(text, recipe, rel=0.0):
    """The text says all that the stored recipe does, in whichever version."""
    assert_holds(tomllib.loads(text), {key: recipe[key] for key in recipe if key != "version"}, rel=rel)


def output(*words):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:  # after --help
            status = stop.code
    assert not status
    return printed.getvalue()


def json_of(*words):
    return json.loads(output(*words, "--json"))


def place(path):
    """A file's shape, calibration and georeferencing."""
    info = json_of("info", path)
    return {key: info[key] for key in _PLACE if info[key] is not None}


def signature(function):
    return {
        one.name: {"kind": one.kind.name} | ({} if one.default is one.empty else {"default": one.default})
        for one in inspect.signature(function).parameters.values()
    }


def flags(command):
    """Each flag in a command's help: None for a switch, else the words it takes, where they are listed."""
    found = {}
    for entry in re.findall(r"(?m)^  (-\S+(?: \S+)*)", output(*command.split(), "--help")):
        names = re.findall(r"(?:^|, )(--?[\w-]+)", entry)
        value = entry.rpartition(names[-1])[2].split()[:1]
        words = value and re.findall(r"\w+", value[0])
        found |= dict.fromkeys(names, [word for word in words if not word.isupper()] if value else None)
    return found


def without_prose(stage):
    """One record of `stages --json`."""
    keys = ("type", "default", "min", "max", "unit", "choices")
    parameters = {one["name"]: {key: one[key] for key in keys} for one in stage["parameters"]}
    return {"second_input": stage["second_input"], "parameters": parameters}


def outline(value, path=""):
    """Every key of a JSON document, as a path, with the kinds of value that it has."""
    if isinstance(value, dict) and not path.endswith("passes_ms"):  # whose keys are the kernels' labels
        parts = [outline(one, f"{path}/{key}") for key, one in value.items()]
    else:
        parts = [outline(one, f"{path}[]") for one in value] if isinstance(value, list) else []
    kind = "number" if type(value) in (int, float) else type(value).__name__
    found = {path: [] if value is None else [kind]}
    for part in parts:
        for key, kinds in part.items():
            found[key] = sorted({*found.get(key, []), *kinds})
    return found


def assert_kept_in_order(now, then, where=""):
    assert [name for name in now if name in then] == list(then), where


def assert_takes_the_same_calls(function, then):
    """Arguments keep their places, kinds and defaults. New ones are optional, and displace none."""
    now = signature(function)
    assert_kept_in_order(now, then)
    by_place = [name for name, one in then.items() if "POSITIONAL" in one["kind"]]
    assert list(now)[: len(by_place)] == by_place
    assert_holds(now, then)
    for name in now.keys() - then.keys():
        assert "default" in now[name] or now[name]["kind"].startswith("VAR_"), name
