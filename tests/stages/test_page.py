"""docs/stages.md is what scripts/stage_reference.py would write now."""

import re
import runpy
from pathlib import Path

import pytest
from stages import trials

from floatscope.gl.language.library import built_ins

SCRIPT = runpy.run_path(str(Path(__file__).resolve().parents[2] / "scripts" / "stage_reference.py"))
PAGE = SCRIPT["PAGE"].read_text(encoding="utf-8")
ROUNDING = 2.0**-22


def unmeasured(text):
    return [line for line in text.splitlines() if not line.startswith(SCRIPT["MEASURED"])]


def test_the_page_has_every_stage_with_an_error():
    assert sorted(re.findall(r"^### (\w+)$", PAGE, re.MULTILINE)) == sorted(built_ins())
    assert len(re.findall(r"^Measured error: (?:none|\d)", PAGE, re.MULTILINE)) == len(built_ins())


def test_the_page_is_current():
    fresh = SCRIPT["page"](dict.fromkeys(built_ins(), ""), "")
    assert unmeasured(PAGE) == unmeasured(fresh), "Run python scripts/stage_reference.py."


@pytest.mark.parametrize("name", built_ins())
def test_the_published_error_is_the_one_measured_now(name):
    """Drivers round differently, so a figure may be off by a factor of two and a few float32 steps."""
    entry = PAGE.partition(f"### {name}\n")[2]
    figure, allowed = re.search(r"^Measured error: (\S+) \((.*)\)\.$", entry, re.MULTILINE).groups()
    published, fresh = 0.0 if figure == "none" else float(figure), trials.worst(name)
    assert allowed == SCRIPT["allowed"](name)
    assert fresh <= 2 * published + (published and ROUNDING), "Run python scripts/stage_reference.py."
    assert published <= 2 * fresh + ROUNDING, "Run python scripts/stage_reference.py."
