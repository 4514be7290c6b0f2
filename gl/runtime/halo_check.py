"""Finds reads beyond a stage's declared halo, which would give seams between tiles.

Comparing tiled with untiled results could miss them by luck. So each pass is run with every read measured,
and gives the farthest one in place of its value.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from string import Template

from floatscope import shaders

from ..geometry import Part
from ..graph.arguments import bind, runnable
from ..graph.encoding import PLAIN
from ..graph.plan import Plan, before
from ..graph.source import Source
from ..language import glsl_scan, parser, text
from ..language.chain import Step
from ..language.expression import Expression
from ..language.stage import Pass, Stage
from ..work import Work
from .engine import Engine

PASSED = "Every read stays within the halo, for these values and this data."


def applies(stage: Stage) -> bool:
    return any(_bounded(stage, function) for function in stage.passes)


def _bounded(stage: Stage, function: Pass) -> bool:
    """Whether the pass looks around within a limit that it declares."""
    return not function.cells and any(
        (read.around and function.halo) or (read.across and isinstance(stage.layers, Expression))
        for read in function.reads
    )


def check(
    engine: Engine, sources: Mapping[str, Source], steps: Sequence[Step], index: int, layer: int = 0
) -> Work[list[str]]:
    """A sentence for each pass of step `index` that reads too far. Passes on `cells` are not measured."""
    step = replace(steps[index], bypass=False)
    Plan(sources, [*steps[:index], step])  # its refusals come in the stage's own terms
    given = Plan(sources, before(steps, index)).root()
    step = runnable(step, given.descriptor)
    binding = bind(step, 0, PLAIN, given.extent)
    along = binding.positions() if isinstance(step.stage.layers, Expression) else None
    along = along if isinstance(along, int) else None  # a list of positions is no reach
    values = {name: one for name, one in step.values.items() if step.stage.parameters[name].kind != "formula"}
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


def _probe(stage: Stage, function: Pass) -> Stage:
    source = stage.text
    passes = [f"{one.name}_at" for one in stage.passes[:-1] if not one.cells]
    readers = {
        "at",
        "colour_at",
        "other",
        "original",
        *passes,
        *(f"{port}_at" for port in stage.declared_ports),
    } - stage.names.functions.keys()
    code = text.blank_comments(source)
    edits: list[tuple[int, int, str]] = []
    for call in re.finditer(rf"(?<![\w.])(?:{'|'.join(readers)})\s*\(", code):
        end = glsl_scan.closing(code, call.end() - 1)
        arguments = glsl_scan.split(code[call.end() : end])
        edits += [(call.end(), 0, "halo_note("), (end, 0, ")")]
        if len(arguments) == 2:
            comma = code.index(",", code.index(arguments[0], call.end()) + len(arguments[0]))
            edits.append((comma, 1, "), halo_note("))
    edits += [(word.start(), 0, "halo_") for word in re.finditer(r"\bprocess\b", code)]
    for start, length, inserted in sorted(edits, reverse=True):
        source = source[:start] + inserted + source[start + length :]
    source = re.sub(r"(?m)^\s*//\s*(?:repeat|pass\s+process)\s*:.*", "", source)
    # The measuring is a `process` of its own, with the halo of the pass that it calls.
    return parser.parse(
        Template(text.read(shaders.ROOT / "plain" / "halo_probe.glsl")).substitute(
            stage=source,
            halo=function.halo.text if function.halo else "all",
            function="halo_process" if function.name == "process" else function.name,
        ),
        stage.name,
    )
