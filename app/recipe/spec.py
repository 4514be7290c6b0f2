"""A step as one word of a command line: `gaussian:sigma=4,name=smooth`."""

import hashlib
import re

from floatscope.gl import INPUT, OTHER, Step, UsageError, Value, parser, split, with_debug

from . import user_stages


def parse_spec(spec: str) -> Step:
    """`spec` may also be the whole text of a stage."""
    if parser.is_stage(spec):
        digest = hashlib.sha256(spec.encode(errors="replace")).hexdigest()
        return Step(parser.parse(spec.removeprefix("\ufeff"), f"stage_{digest[:6]}"))
    # A path may hold colons of its own, so it runs to its extension.
    parts = re.fullmatch(r"(.*?\.glsl|[^:]*)\s*(?::(.*))?", spec.strip(), re.IGNORECASE | re.DOTALL)
    assert parts
    stage = user_stages.find(parts[1].strip())
    settings: dict[str, str] = {}
    for setting in filter(None, split(parts[2] or "")):
        before = next(reversed(settings), "")
        name, equals, value = (part.strip() for part in setting.partition("="))
        if not equals and any(one.name == before for one in stage.ranges):  # as in range=2%,98%
            settings[before] += f",{setting}"
            continue
        if not equals:
            raise UsageError(
                f"{stage.name}: Write '{setting}' as NAME=VALUE. A decimal takes a point, as in 1.5."
            )
        if name in settings:
            raise UsageError(f"{stage.name}: '{name}' is given twice.")
        settings[name] = _bare(value)
    if settings.get(OTHER) and OTHER not in stage.possible_ports and not stage.debug_calls:
        raise UsageError(f"{stage.name}: This stage takes no second input.")
    links = {port: settings.pop(port, "") for port in (INPUT, OTHER, *stage.further_ports)}
    # A stage's own parameter of such a name keeps its meaning.
    axis, channels, debug = (
        "" if word in stage.parameters else settings.pop(word, "") for word in ("axis", "channels", "debug")
    )
    names = split(channels[1:-1]) if re.fullmatch(r"\[.*\]", channels) else [channels]
    step = Step(
        stage, name=settings.pop("name", ""), axis=axis, channels=tuple(filter(None, map(_bare, names)))
    )
    return with_debug(step.with_links(links).with_values(settings), debug)


def _bare(value: str) -> str:
    return value[1:-1] if re.fullmatch(r"""".*"|'.*'""", value) else value


def format_spec(step: Step) -> str:
    """The SPEC that `parse_spec` reads back. It cannot say that a step is bypassed."""
    settings = [f"{name}={format_value(value)}" for name, value in step.values.items()]
    words = {"name": step.name, **step.links, "axis": step.axis, "debug": step.debug}
    settings += [f"{word}={label}" for word, label in words.items() if label]
    settings += [f"channels=[{','.join(step.channels)}]"] if step.channels else []
    stage = step.stage.name if step.stage.group else str(step.stage.path or f"{step.stage.name}.glsl")
    return f"{stage}:{','.join(settings)}" if settings else stage


def format_value(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple):
        return f"({','.join(map(format_value, value))})"
    return value if isinstance(value, str) else repr(value).removesuffix(".0")
