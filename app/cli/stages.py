"""`floatscope stages`"""

import argparse
import re
from functools import partial
from pathlib import Path
from types import ModuleType

from floatscope.gl import (
    OTHER,
    Engine,
    FloatscopeError,
    Parameter,
    Plan,
    Progress,
    Settings,
    Step,
    UsageError,
    Work,
    halo_check,
    insides,
    precision_check,
)

from .. import formats
from ..bench import rasters
from ..data.dataset import Content, from_array
from ..recipe import user_stages
from ..recipe.listing import record
from ..recipe.search import Hit, search
from ..recipe.spec import format_spec, format_value, parse_spec
from ..run import headless
from .terminal import complain, say, say_json, say_table

_AXIS = ("axis", "z, else time", "a name or a number", "The axis of the stack along which it works")
_CHANNELS = ("channels", "all", "NAME or [A,B]", "The channels that it changes, while the rest pass through")
_ALTITUDE = 2700  # lifts the sample to 3,000 m, where its relief is small beside its values
_FOOT = """
'floatscope stages NAME' describes one, and other words search them. A step also takes axis=NAME, the axis
along which it works, and channels=NAME or [A,B], the channels that it changes."""


def run(options: argparse.Namespace) -> int:
    name = " ".join(options.name) if options.name else None
    if options.check_halo or options.check_precision is not None:
        return _check(name, options)
    if name is None:
        stages, failures = user_stages.listed()
        for failure in failures:
            complain(failure)
        if options.json:
            say_json([record(stage) for stage in stages])
        else:
            say_table((stage.name, user_stages.group(stage), stage.summary) for stage in stages)
            say(_FOOT)
        return 0
    try:
        stage = user_stages.find(name)
    except UsageError:
        if name.lower().endswith(".glsl") or not (hits := search(name, user_stages.listed().stages)):
            raise
        _say_hits(hits, options.json)
        return 0
    if options.json:
        say_json(record(stage))
        return 0
    say(f"{stage.name} ({stage.kind})\n\n{stage.description}\n")
    rows = [(one.name, default_text(one), values_text(one), one.tooltip) for one in stage.parameters.values()]
    ports = {port: "The second input" if port == OTHER else "A further input" for port in stage.ports[1:]}
    ports |= dict.fromkeys(stage.optional_ports, "A further input, which may be left out")
    rows += [
        (port, Step(stage).label(port), "a step's or an input's name", text) for port, text in ports.items()
    ]
    rows += [_AXIS] * stage.takes_axis + [_CHANNELS] * stage.takes_channels
    if not (stage.group or "debug" in stage.parameters):
        rows.append(("debug", "", ", ".join(insides(stage)), "What it gives in place of its result"))
    say_table(rows, indent="  ")
    return 0


def _say_hits(hits: list[Hit], as_json: bool) -> None:
    """Each as the SPEC that -s takes."""
    specs = [format_spec(step) if step.stage.group else step.stage.name for step, _ in hits]
    if as_json:
        say_json([record(hit.step.stage) | {"spec": spec} for hit, spec in zip(hits, specs, strict=True)])
    else:
        quoted = (f'"{spec}"' if re.search(r"[\s()*]", spec) else spec for spec in specs)
        say_table(zip(quoted, (hit.summary for hit in hits), strict=True))


def _check(spec: str | None, options: argparse.Namespace) -> int:
    if spec is None:
        flag = "--check-halo" if options.check_halo else "--check-precision"
        raise UsageError(f"{flag} needs a stage before it, such as my.glsl:reach=5.")
    step = parse_spec(spec)
    sample = rasters.terrain(256, 9 if step.stage.takes_stack else 1, holes=True)
    checks: list[tuple[ModuleType, Content]] = [(halo_check, from_array(sample))] * options.check_halo
    if options.check_precision:
        checks.append((precision_check, formats.load(Path(options.check_precision)).viewed(None)))
    elif options.check_precision is not None:
        checks.append((precision_check, from_array(sample + _ALTITUDE)))
    faults = []
    with headless.processor(Settings()) as processor:
        for check, dataset in checks:
            plan = processor.plan(dataset, [step])
            found = processor.run(partial(_checked, check, plan))
            faults += found
            if not found:
                say(check.PASSED)
    if faults:
        raise FloatscopeError("\n".join(faults))
    return 0


def _checked(check: ModuleType, plan: Plan, engine: Engine, _: Progress) -> Work[list[str]]:
    faults: list[str] = yield from check.check(engine, plan.sources, plan.steps, 0)
    return faults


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
    units = {"data": "in data units", "delta": "in data units", "position": "along the axis"}
    unit = units.get(parameter.unit, parameter.unit)
    return " ".join(filter(None, ["odd" * parameter.odd, parameter.kind, *limits, unit]))
