"""Finds reads beyond a stage's declared halo, which would give seams between tiles.

Comparing tiled with untiled results could miss them by luck. So each pass is run with every read measured,
and gives the farthest one in place of its value. A run may read more than it uses, so a stage with runs,
teams, stand-ins or a grid of its own is compared after all, in many small tiles.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from string import Template

import numpy as np

from floatscope import shaders

from ..geometry import Part, Region
from ..graph.arguments import bind, runnable
from ..graph.encoding import PLAIN
from ..graph.plan import Plan, before
from ..graph.source import Source
from ..language import directives, parser, reads, text
from ..language.chain import Step
from ..language.expression import Expression
from ..language.stage import INPUT, Pass, Stage
from ..language.tokens import Tokens
from ..work import Work
from .engine import Engine
from .readback import read_stored

PASSED = "Every read that counts stays within the halo, for these values and this data."
_COPY = "// offset: keeps\nfloat process(ivec2 p) { return at(p); }"
_SIDE, _TILE = 68, 17  # half of the compared region, and its tiles, which begin at many places within a run


def applies(stage: Stage) -> bool:
    return any(_bounded(stage, function) for function in stage.passes)


def _bounded(stage: Stage, function: Pass) -> bool:
    """Whether the pass looks around within a limit that it declares."""
    return not (function.cells or function.operation) and any(
        (read.around and function.halo) or (read.across and isinstance(stage.layers, Expression))
        for read in function.reads
    )


def check(
    engine: Engine, sources: Mapping[str, Source], steps: Sequence[Step], index: int, layer: int = 0
) -> Work[list[str]]:
    """A sentence for each pass of step `index` that reads too far. Passes on `cells` are not measured."""
    step = replace(steps[index], bypass=False)
    Plan(sources, [*steps[:index], step])  # its refusals come in the stage's own terms
    if step.stage.has_forms or step.stage.regrids:
        return (yield from _compared(engine, sources, [*steps[:index], step], layer))
    given = Plan(sources, before(steps, index)).root()
    step, described, _ = runnable(step, given.descriptor)
    binding = bind(step, 0, PLAIN, described)
    along = binding.positions() if isinstance(step.stage.layers, Expression) else None
    along = along if isinstance(along, int) else None  # a list of positions is no reach
    values = {name: one for name, one in step.values.items() if name in step.stage.parameters}
    faults = []
    for function in step.stage.passes:
        halo = binding.halo(function)
        if not _bounded(step.stage, function):
            continue
        probe, found = _probe(step.stage, function), []
        for axis in range(3):
            probing = replace(step, stage=probe, values={**values, "halo_axis": axis})
            root = Plan(sources, [*steps[:index], probing]).root()
            shown = min(layer, root.extent.layers - 1)
            part = root.whole if axis == 2 else Part(range(shown, shown + 1), root.whole.region)
            wanted = (along if axis == 2 else halo) is not None
            found.append(
                int((yield from engine.summary(root, part, range(root.extent.channels))).maximum)
                if wanted
                else 0
            )
        if halo and (found[0] > halo[0] or found[1] > halo[1]):
            faults.append(
                f"{step.stage.name}: '{function.name}' reads up to {found[0]}, {found[1]} pixels away, "
                f"but its halo is {halo[0]}, {halo[1]}. Tiles would show seams."
            )
        if along is not None and found[2] > along:
            faults.append(
                f"{step.stage.name}: '{function.name}' reads up to {found[2]} layers away, "
                f"but declares {along}."
            )
    return faults


def _compared(
    engine: Engine, sources: Mapping[str, Source], steps: Sequence[Step], layer: int
) -> Work[list[str]]:
    """A copy of the input is in no cache, so a tile has only what its halos ask for."""
    *earlier, step = steps
    copy = Step(parser.parse(_COPY, "copy"), links={INPUT: step.label(INPUT)})
    root = Plan(sources, [*earlier, copy, step.with_links({INPUT: ""})]).root()
    shown, whole = min(layer, root.extent.layers - 1), root.whole.region
    x, y = whole.width // 2, whole.height // 2
    middle = Region(x, y, x, y).grown(_SIDE, _SIDE).within(whole)
    part = Part(range(shown, shown + 1), middle)
    wide = yield from read_stored(engine, root, part)
    # The rounding of a convolution by FFT differs with the tile.
    finite, convolves = wide[np.isfinite(wide)], not step.stage.kernel_ports.isdisjoint(step.ports)
    slack = 1e-5 * float(np.abs(finite).max(initial=0)) * convolves
    for tile in part.region.tiles(_TILE, _TILE):
        alone = yield from read_stored(engine, root, part._replace(region=tile))
        left, top, right, bottom = tile.moved(-middle.left, -middle.top)
        if not np.allclose(alone, wide[:, top:bottom, left:right], 0, slack, equal_nan=True):
            return [f"{step.stage.name}: A pass uses pixels beyond its halo. Tiles would show seams."]
    return []


def _probe(stage: Stage, function: Pass) -> Stage:
    passes = tuple(one.name for one in stage.passes[:-1] if not one.cells)
    readers = reads.readers((*passes, *stage.declared_ports)).keys() - stage.names.functions.keys()
    lines = [
        line.text for line in stage.lines if directives.key_of(line.text) not in ("repeat", "pass process")
    ]
    source = "\n".join(lines)
    code = Tokens.of(text.blank_comments(source))
    words = code.words.copy()
    for index in code.find("process"):
        words[index] = "halo_process"
    for arguments in (call for reader in readers for call in code.calls(reader)):
        for argument in filter(None, arguments):
            words[argument[0]] = f"halo_note({words[argument[0]]}"
            words[argument[-1]] += ")"
    # The comments hold its directives and annotations, so the gaps come from the text itself.
    ends = (start + len(word) for start, word in zip(code.columns, code.words, strict=False))
    gaps = [source[start:stop] for start, stop in zip((0, *ends), code.columns, strict=True)]
    # The measuring is a `process` of its own, with the halo of the pass that it calls.
    return parser.parse(
        Template(text.read(shaders.ROOT / "plain" / "halo_probe.glsl")).substitute(
            stage=Tokens(words, gaps),
            halo=function.halo.text if function.halo else "all",
            function="halo_process" if function.name == "process" else function.name,
        ),
        stage.name,
    )
