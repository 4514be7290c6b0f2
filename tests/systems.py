"""What tests need in order to run on other systems, or to pose as one."""

import json
import os
import shlex
import subprocess
import sys

import pytest

WINDOWS = os.name == "nt"
OPENGL_41 = {"MESA_GL_VERSION_OVERRIDE": "4.1", "MESA_GLSL_VERSION_OVERRIDE": "410"}  # Mesa poses as a Mac

needs_links = pytest.mark.skipif(
    WINDOWS, reason="symbolic links take a privilege on Windows, and Wine makes none"
)
needs_mesa_settings = pytest.mark.skipif(
    sys.platform != "linux", reason="poses as another driver through Mesa"
)


def as_share(path):
    """A name that begins as a Windows share's does, but leads to this local file."""
    return rf"\\?\{path}" if WINDOWS else f"/{path}"


def words_of(line):
    """As the system's shell hands them to a program."""
    if not WINDOWS:
        return shlex.split(line)
    echo = f'"{sys.executable}" -c "import json, sys; print(json.dumps(sys.argv[1:]))" {line}'
    return json.loads(subprocess.run(echo, shell=True, capture_output=True, check=True).stdout)
