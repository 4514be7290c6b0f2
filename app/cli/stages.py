"""`floatscope stages`"""

import argparse
from typing import Any

from floatscope.cli.terminal import say, say_json, say_table
from floatscope.gl.language import library
from floatscope.gl.language.parameter import Parameter
from floatscope.gl.language.stage import Stage
from floatscope.recipe.spec import format_value


def run(options: argparse.Namespace) -> int:
    if options.name is None:
        stages = library.built_ins().values()
        if options.json:
            say_json([_record(stage) for stage in stages])
        else:
            say_table((stage.name, stage.group, stage.summary) for stage in stages)
        return 0
    stage = library.find(options.name)
    if options.json:
        say_json(_record(stage))
        return 0
    say(f"{stage.name} ({stage.kind})\n\n{stage.description}\n")
    rows = [(one.name, default_text(one), values_text(one), one.tooltip) for one in stage.parameters.values()]
    say_table(
        rows + [("other", "source", "a step's name", "The second input")] * stage.takes_other, indent="  "
    )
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
        "group": stage.group,
        "kind": stage.kind,
        "description": stage.description,
        "second_input": stage.takes_other,
        "parameters": parameters,
    }
