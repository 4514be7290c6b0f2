"""Writes docs/stages.md from the stage files, and measures each stage's error. It needs the test tools."""

import sys
from collections.abc import Iterator
from pathlib import Path

from floatscope.gl.language.library import built_ins
from floatscope.gl.language.parameter import Parameter
from floatscope.gl.language.stage import Stage
from floatscope.gl.settings import Settings
from floatscope.run import headless

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "stages.md"
MEASURED = "Measured"  # begins every line that depends on the device

GROUPS = {
    "filter": "Filters",
    "restore": "Denoising and deblurring",
    "fourier": "Fourier filters",
    "level": "Levelling",
    "morphology": "Morphology and backgrounds",
    "terrain": "Terrain",
    "vector": "Vector fields",
    "objects": "Objects",
    "shape": "Shape",
    "stack": "Across layers",
    "pixel": "Per pixel",
    "colour": "Colour and HDR",
}
UNITS = {
    "px": "pixels",
    "px²": "pixels of area",
    "data": "the input's units",
    "delta": "the input's units",
    "°": "degrees",
    "position": "layers",
}

KINDS = {
    "bool": "`true`, `false`",
    "formula": "text",
    "frequencies": "a list, such as `[(0.1,0),(0.25,-0.02)]`",
    "range": "as for `--range`",
    "colormap": "as for `--colormap`",
}

INTRODUCTION = """\
# Stages

`python scripts/stage_reference.py` writes this page from the files in `shaders/stages/`. To add a stage, see
[Writing a stage](writing-a-stage.md).

```
floatscope render dem.tif -s gaussian:sigma=1 -s hillshade:azimuth=270 -o shaded.png
```

Unless a stage says otherwise:

- Edges are reflected, as in SciPy's `reflect`. Nothing is rescaled or clipped.
- Filters leave NaN and infinite neighbours out and renormalise the weights. Such a centre passes through,
  so a hole never grows.
- Colour is processed channel by channel, and a stack layer by layer.
- Any step takes [`axis=` and `channels=`](command-line.md#axes-and-channels).
- A default that is a formula comes from the stage's input: `low`, `high`, `std` and the percentiles `p2`,
  `p50` and `p98`. A recipe stores the number.

An error is the largest difference from the float64 reference, as a share of the result's range. It is taken
over the defaults, the ends of the ranges and every choice, on generated terrain with and without holes. Where
the named reference lacks this rule for holes or edges, or rounds its result, the figure is against a NumPy
version, and the tests compare the stage with the reference as well. A result that is nearly constant can miss
a bound by float32's rounding alone.
"""


def parameter_row(parameter: Parameter) -> str:
    low, high = parameter.minimum, parameter.maximum
    if parameter.choices:
        values = ", ".join(f"`{choice}`" for choice in parameter.choices)
    elif parameter.kind in KINDS:
        values = KINDS[parameter.kind]
    else:
        limits = "any" if low is None else f"from {low:g}" if high is None else f"{low:g} to {high:g}"
        kind = "odd" if parameter.odd else "whole" if parameter.kind in ("int", "ivec3") else ""
        unit = parameter.unit and f"in {UNITS.get(parameter.unit, parameter.unit)}"
        values = ", ".join(filter(None, (limits, kind, unit)))
    default = parameter.auto.text if parameter.auto else str(parameter.default).lower().removesuffix(".0")
    return f"| `{parameter.name}` | `{default}` | {values} | {parameter.tooltip} |"


def entry(stage: Stage, measurement: str) -> Iterator[str]:
    summary, *definition, reference = stage.description.splitlines()
    yield f"### {stage.name}"
    yield "\n".join([summary, *definition])
    if stage.parameters:
        rows = map(parameter_row, stage.parameters.values())
        yield "\n".join(["| parameter | default | values | meaning |", "|---|---|---|---|", *rows])
    yield f"{reference}\n{MEASURED} error: {measurement}."


def page(errors: dict[str, str], device: str) -> str:
    groups = {group: [one for one in built_ins().values() if one.group == group] for group in GROUPS}
    index = [
        f"| {GROUPS[group]} | {', '.join(f'[{one.name}](#{one.name})' for one in stages)} |"
        for group, stages in groups.items()
    ]
    parts = [f"{INTRODUCTION}{MEASURED} on {device}.", "\n".join(["| group | stages |", "|---|---|", *index])]
    for group, stages in groups.items():
        parts.append(f"## {GROUPS[group]}")
        for stage in stages:
            parts += entry(stage, errors[stage.name])
    return "\n\n".join(parts) + "\n"


def allowed(name: str) -> str:
    from stages import trials

    return f"the tests allow {bound:.0e}" if (bound := trials.bound(name)) else "it must be exact"


def measure(name: str) -> str:
    from stages import trials

    return f"{f'{worst:.1e}' if (worst := trials.worst(name)) else 'none'} ({allowed(name)})"


def main() -> None:
    sys.path.insert(0, str(ROOT / "tests"))
    with headless.processor(Settings()) as processor:
        device = processor.thread.call(lambda engine: engine.device.info.name)
    PAGE.write_text(page({name: measure(name) for name in built_ins()}, device), encoding="utf-8")


if __name__ == "__main__":
    main()
