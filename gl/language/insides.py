"""What a step can show in place of its result: a pass, the value in a `debug` call, or its own NaN."""

import functools
import itertools
from dataclasses import replace
from string import Template
from typing import Literal, NamedTuple

from floatscope import shaders

from ..errors import FloatscopeError, UsageError, unknown
from . import parser, text
from .chain import Step
from .debugging import DEBUG, DebugCall
from .forms import MAX_RUN
from .stage import Pass, Stage
from .text import Line
from .tokens import Tokens
from .widths import width_of

_RECORD = "fs_debug"  # as in shaders/engine/debug/record.glsl
_TYPES = ("float", "vec2", "vec3", "vec4")


class Inside(NamedTuple):
    name: str  # as in the SPEC `debug=NAME`
    kind: Literal["pass", "value", "faults"]
    call: DebugCall | None = None

    def __str__(self) -> str:
        if self.kind == "faults":
            return "where it makes NaN or infinity"
        return f"the pass '{self.name}'" if self.kind == "pass" else f"debug({self.name})"


@functools.lru_cache(maxsize=64)
def insides(stage: Stage) -> dict[str, Inside]:
    """By name. A name that is taken gets #2, #3 and so on."""
    found = {one.name: Inside(one.name, "pass") for one in stage.passes[:-1]}
    wanted = [Inside(call.argument, "value", call) for call in stage.debug_calls]
    for one in (*wanted, Inside("nan", "faults")):
        names = (f"{one.name}#{number}" if number > 1 else one.name for number in itertools.count(1))
        name = next(name for name in names if name not in found)
        found[name] = one._replace(name=name)
    return found


def inside_of(stage: Stage, name: str) -> Inside:
    """Spaces do not count. Raises UsageError."""
    for one in insides(stage).values():
        if one.name.replace(" ", "") == name.replace(" ", ""):
            return one
    raise UsageError(unknown(f"{DEBUG} view", name, insides(stage)))


def with_debug(step: Step, name: str) -> Step:
    """The step that gives this in place of its result, or with no name its result. Raises UsageError."""
    try:
        return replace(step, debug=name and inside_of(step.stage, name).name)
    except UsageError as error:
        raise UsageError(f"{step.stage.name}: {error}") from None


class Recording(NamedTuple):
    stage: Stage  # in which one call of `debug` stays, and records its value
    width: int  # of that value

    def reader(self, function: Pass) -> Pass | None:
        """Gives the recorded value in place of a pass's own. None where that pass never gets to the call."""
        own, reach = function.function, self.stage.names.reach
        if function.per_pixel and _RECORD in reach(own):
            function = replace(function, run=None)
        elif function.run and _RECORD in reach(f"{own}_run"):
            function = replace(function, per_pixel=False)
            if not _fits(function, self.width):
                raise FloatscopeError(f"A run of '{own}' cannot hold so wide a value. Show one component.")
        else:
            return None
        return replace(
            function,
            function=f"{_RECORD}_{own}",
            returns=_TYPES[self.width - 1],
            team=None,
            stand_ins=(),
            packs=function.name == "process",
        )


def recording(stage: Stage, call: DebugCall, component: int = 0) -> Recording:
    """A plain shader's result becomes one `component` of the value."""
    made = _recording(stage, (stage.group, stage.path, stage.lines[-1].file), call, component)
    return made._replace(stage=replace(made.stage, offset=stage.offset))


@functools.lru_cache(maxsize=16)
def _recording(stage: Stage, origin: object, call: DebugCall, component: int) -> Recording:
    width, source = width_of(stage, call), stage.text
    source = f"{source[: call.offset]}{_RECORD}{source[call.offset + len(DEBUG) :]}"
    area = max(one.run.width * one.run.height if one.run else 1 for one in stage.passes)
    head = _template("record", width=width, area=area)
    if stage.plain:
        code = Tokens.of(text.blank_comments(source))
        for start in (code.columns[index] for index in reversed(code.find("main", "("))):
            source = f"{source[:start]}{_RECORD}_{source[start:]}"
        head += ["#define imageStore(image, pixel, value)"] * stage.plain.compute
        tail = _template("main", store=_store(stage, f"{_RECORD}_values[0][{component}]"))
    else:
        tail = [line for one in stage.passes for line in _readers(one, width)]
    texts = source.removesuffix("\n").split("\n")
    lines = (
        *(Line(one, "engine", 0) for one in head),
        *(replace(line, text=one) for line, one in zip(stage.lines, texts, strict=True)),
        *(replace(stage.lines[-1], text=one) for one in tail),
    )
    made = replace(parser.from_lines(stage.name, lines), group=stage.group, path=stage.path)
    if stage.plain and made.plain:
        plain = replace(made.plain, contents=stage.plain.contents)
        made = replace(made, channels="1", plain=plain, digest=made.digest + stage.digest)
    return Recording(made, width)


def _readers(function: Pass, width: int) -> list[str]:
    kind, lines = _TYPES[width - 1], []
    if function.per_pixel:
        lines += _template("pixel", function=function.name, type=kind)
    if function.run and _fits(function, width):
        area = function.run.width * function.run.height
        lines += _template("run", function=function.name, type=kind, area=area)
    return lines


def _fits(function: Pass, width: int) -> bool:
    assert function.run
    return function.run.width * function.run.height * (4 if width == 3 else width) <= MAX_RUN


def _store(stage: Stage, value: str) -> str:
    """The statement that makes `value` a plain shader's result."""
    assert stage.plain
    result = stage.plain.result
    if not result or result.image or result.array or stage.plain.invocations or stage.repeat:
        raise FloatscopeError(
            f"In a shader with its own main(), {DEBUG}() needs one invocation for each pixel of a result "
            "that is only written, and no 'repeat'."
        )
    if stage.plain.compute:
        return f"imageStore({result.name}, ivec2(gl_GlobalInvocationID.xy), vec4({value}))"
    return f"{result.name} = {_TYPES[result.components - 1]}({value})"


def _template(name: str, **values: object) -> list[str]:
    source = text.blank_comments(text.read(shaders.ROOT / "engine" / "debug" / f"{name}.glsl"))
    return Template(source).substitute(values).strip().split("\n")
