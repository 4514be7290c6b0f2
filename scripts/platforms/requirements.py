"""Prints requirements, one a line.

requirements.py least                              each library at the least version that is allowed
requirements.py tested|all SYSTEM MACHINE RELEASE  requirements.txt, or the extra `all`, for a computer
"""

import sys
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def expanded(lines, computer):
    """Those that apply, with the project's own extras replaced by what they hold."""
    for one in map(Requirement, lines):
        if one.marker and not one.marker.evaluate(computer):
            continue
        one.marker = None
        if one.name != PROJECT["name"]:
            yield one
            continue
        for extra in one.extras:
            yield from expanded(PROJECT["optional-dependencies"][extra], computer)


def main(kind, *facts):
    computer = dict(zip(("sys_platform", "platform_machine", "platform_release"), facts, strict=False))
    pins = [
        line for line in (ROOT / "requirements.txt").read_text("utf-8").splitlines() if line[:1].isalpha()
    ]
    lines = [*PROJECT["dependencies"], *(pins if kind == "tested" else [f"{PROJECT['name']}[all]"])]
    for one in sorted(set(map(str, expanded(lines, computer)))):
        print(one.replace(">=", "==") if kind == "least" else one)


main(*sys.argv[1:])
