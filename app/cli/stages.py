"""`floatscope stages`"""

import argparse
from typing import Any

from floatscope.gl import (
    OTHER,
    SOURCE,
    FloatscopeError,
    Parameter,
    Settings,
    Stage,
    Step,
    UsageError,
    halo_check,
)

from ..bench import rasters
from ..data.dataset import from_array
from ..recipe import user_stages
from ..recipe.spec import format_value, parse_spec
from ..run import headless
from .terminal import complain, say, say_json, say_table


def run(options: argparse.Namespace) -> int:
    if options.check_halo:
        return _check_halo(options.name)
    if options.name is None:
        stages, failures = user_stages.listed()
        for failure in failures:
            complain(failure)
        if options.json:
            say_json([_record(stage) for stage in stages])
        else:
            say_table((stage.name, user_stages.group(stage), stage.summary) for stage in stages)
        return 0
    stage = user_stages.find(options.name)
    if options.json:
        say_json(_record(stage))
        return 0
    say(f"{stage.name} ({stage.kind})\n\n{stage.description}\n")
    rows = [(one.name, default_text(one), values_text(one), one.tooltip) for one in stage.parameters.values()]
    ports = {port: "The second input" if port == OTHER else "A further input" for port in stage.ports[1:]}
    rows += [(port, Step(stage).label(port), "a step's name", text) for port, text in ports.items()]
    say_table(rows, indent="  ")
    return 0


def _check_halo(spec: str | None) -> int:
    if spec is None:
        raise UsageError("--check-halo needs a stage, such as my.glsl:reach=5.")
    step = parse_spec(spec)
    dataset = from_array(rasters.terrain(256, 9 if step.stage.takes_stack else 1, holes=True))
    with headless.processor(Settings()) as processor:
        steps, given = processor.plan(dataset, [step]).steps, {SOURCE: dataset.source()}
        faults = processor.run(lambda engine, _: halo_check.check(engine, given, steps, 0))
    if faults:
        raise FloatscopeError("\n".join(faults))
    say(halo_check.PASSED)
    return 0


def default_text(parameter: Parameter) -> str:
    return f"{parameter.auto.text} of the input" if parameter.auto else format_value(parameter.default)


def values_text(parameter: Parameter) -> str:
    if parameter.choices:
        return ", ".join(parameter.choices)
    low, high = parameter.minimum, parameter.maximum
    limits = [
        f"{word} {end:g}"
        for word, end in (("from", low), ("to" if low is not None else "up to", high))
        if end is not None
    ]
    unit = "in data units" if parameter.unit in ("data", "delta") else parameter.unit
    return " ".join(filter(None, ["odd" * parameter.odd, parameter.kind, *limits, unit]))


def _record(stage: Stage) -> dict[str, Any]:
    parameters = [
        {
            "name": one.name,
            "type": one.kind,
            "default": None if one.auto else one.default,
            "min": one.minimum,
            "max": one.maximum,
            "unit": one.unit,
            "choices": one.choices,
            "description": one.tooltip,
        }
        for one in stage.parameters.values()
    ]
    return {
        "name": stage.name,
        "group": user_stages.group(stage),
        "kind": stage.kind,
        "description": stage.description,
        "second_input": OTHER in stage.ports,
        "parameters": parameters,
    }
