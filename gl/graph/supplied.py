"""The code that a kernel gets only where one of its stages asks for it, ahead of theirs."""

import functools
from collections.abc import Collection

import numpy as np

from ..device.programs import Code, engine_code, generated, source_text
from ..device.tables import Table
from ..language import glsl_scan
from ..language.formula.translation import PREFIX
from ..language.stage import Stage
from ..language.symbols import CLOCK
from ..language.text import Line
from ..language.tokens import Tokens

COLORMAP, GREY = "fs_colormap", "fs_colormap_is_grey"  # the uniforms of engine/colormap.glsl
_LINES = {
    "PI": "const float PI = 3.14159265358979;",
    **{name: f"uniform {kind} {name};" for name, kind in CLOCK.items()},
    "hypot": f"float hypot(float x, float y) {{ return {PREFIX}hypot(x, y); }}",
}


def code(stages: Collection[Stage]) -> Code:
    """`PI`, `hypot`, `colormap`, `frame`, `time`, and NumPy's functions for formulas."""
    wanted = frozenset[str]().union(*(stage.supplied for stage in stages))
    formulas = any(name.startswith(PREFIX) for one in stages for name in one.tokens.names)
    return [
        *(_numpy() if formulas or "hypot" in wanted else ()),
        *generated(*(text for name, text in _LINES.items() if name in wanted)),
        *(engine_code("colormap") if "colormap" in wanted else ()),
    ]


@functools.lru_cache(maxsize=16)
def is_grey(colormap: Table) -> bool:
    """Whether it rises evenly from black to white."""
    return np.allclose(colormap.values, np.linspace(0, 1, len(colormap))[:, None], rtol=0, atol=1e-7)


@functools.cache
def _numpy() -> Code:
    code = Tokens.of(source_text(engine_code("formula")))
    renaming = glsl_scan.Renaming({name: PREFIX + name for name in glsl_scan.scan(code).functions}, {}, {})
    return [Line(text, "engine/formula.glsl", 0) for text in str(renaming.applied(code)).split("\n")]
