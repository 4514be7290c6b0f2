"""A single-pass shader from Shadertoy, as a plain shader. plain/shadertoy.glsl gives it its inputs."""

import re
from dataclasses import replace

from . import symbols
from .directives import is_directive
from .interface import Interface, Port
from .text import Line
from .tokens import Tokens

ENTRY = "mainImage"
_TIMED = frozenset(("iTime", "iGlobalTime", "iFrame", "iDate", "iChannelTime", "iTimeDelta", "iFrameRate"))
_CHANNELS = ("iChannel0", "iChannel1", "iChannel2", "iChannel3")
_STILL = ("iResolution", "iChannelResolution", "iMouse", "iSampleRate")
_INPUTS = frozenset((*_TIMED, *_CHANNELS, *_STILL))
# Free in WebGL's GLSL, but keywords or functions in the desktop's.
_TAKEN = {
    *("buffer", "shared", "precise", "packed", "row_major", "noise1", "noise2", "noise3", "noise4"),
    *("fma", "frexp", "ldexp", "bitCount", "findLSB", "findMSB", "bitfieldReverse", "bitfieldExtract"),
}
_SAMPLING = re.compile(r"\s*//\s*(filter:\s*(nearest|linear)|edge:\s*(reflect|nearest|wrap))\s*$")


def is_toy(code: Tokens) -> bool:
    return bool(code.find("void", ENTRY, "(") or code.find("define", ENTRY)) and not (
        code.find("void", "main", "(") or code.find("process", "(", "ivec2")
    )


def read(code: Tokens) -> tuple[Interface, Tokens]:
    """As `interface.read`. The list of inputs that the site shows above a shader may be pasted along."""
    edits = []
    for start in code.find("uniform"):
        stop = next((index for index in code.find(";") if index > start), start)
        if code[start + 2] in _INPUTS:
            edits.append((start, stop + 1, ""))
    code = Tokens.of(code.edited(edits))
    own = {one.name for one in symbols.declared(str(code), local=True)} if code.names & _TAKEN else set()
    renamed = {name: f"fs0_{name}" for name in own & _TAKEN} | {"texture2D": "texture"}
    code = Tokens([renamed.get(word, word) for word in code], code.gaps)
    readers = [Port("iChannel0", "sampler", 0, image="at")]
    readers += [Port("iChannel1", "sampler", 0, image="other")] * ("iChannel1" in code.names)
    timed = not _TIMED.isdisjoint(code.names)
    return Interface(readers=readers, result=Port("fs_result", "out", 3), toy=True, timed=timed), code


def without_remarks(lines: tuple[Line, ...]) -> tuple[Line, ...]:
    """What looks like a directive is a remark of its author's, unless it says how the shader samples."""
    return tuple(
        replace(line, text="") if is_directive(line.text) and not _SAMPLING.match(line.text) else line
        for line in lines
    )
