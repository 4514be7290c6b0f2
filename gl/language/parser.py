"""Turns a stage file's text into a Stage."""

import functools
import hashlib
import re
from collections.abc import Collection, Set
from dataclasses import replace
from pathlib import Path
from typing import Literal

from ..errors import FloatscopeError, unknown
from . import glsl_scan, interface, shift_invariance, text
from .expression import Expression
from .parameter import Parameter, declare
from .stage import (
    CHANNELS,
    COMPONENTS,
    EDGES,
    INPUT,
    INPUT_STATISTICS,
    OFFSETS,
    OTHER,
    OWN_IMAGES,
    Derived,
    Pass,
    Read,
    Stage,
)
from .text import Line

# Words that a stage SPEC or a recipe uses for the step itself.
RESERVED = ("name", INPUT, OTHER)
# What a formula may read beside the parameters: facts of the stage's input, at the level being computed.
FACTS = ("width", "height", "layer_count")

_DIRECTIVE = re.compile(
    r"\s*//\s*(halo|edge|offset|layers|repeat|channels|filter|invocations|(?:pass|cells|offset)\s+\w+"
    r'|result\s+region|result\s+unit(?=\s*:\s*"))\s*:(.*)'
)
_PORT = re.compile(r"\s*//\s*input\s*:\s*([A-Za-z_]\w*)\s*(?://.*)?$", re.ASCII)
_LAST_ROUND = re.compile(
    r"(?:[(,?:]|&&|\|\||[^=!<>]=|\breturn)\s*iteration\s*==\s*iterations\s*-\s*1(?=\s*(?:[),?:;]|&&|\|\|))"
)
_UNIFORM = re.compile(r"\s*uniform\s+(\w+)\s+(\w+)\s*(\[\s*\])?\s*(?:=([^;]*))?;\s*$", re.ASCII)
_FORMULA = re.compile(r"\s*#\s*define\s+(\w+)\s+(.*?)\s*//\s*formula\b(.*)", re.ASCII)
_REQUIRE = re.compile(r'\s*//\s*require\s*:([^"]*)(?:"(.*)")?')
_LOOP = re.compile(r"\bwhile\b|\bfor\b(?!\s*\(\s*\w+\s+\w+\s*:)")
_Directives = dict[str, tuple[Line, str]]


def load(path: Path, group: str = "", *, source: str | None = None, sought: set[Path] | None = None) -> Stage:
    """`source` stands in for the file's text. `sought` is as for `text.flatten`."""
    source = text.read(path) if source is None else source
    lines = text.flatten(source, path.name if group else str(path), path, sought)
    return replace(_parse(path.stem, lines), group=group, path=path)


def parse(source: str, name: str) -> Stage:
    """A stage from text that has no file. Its name may come from elsewhere, so it is made no path."""
    name = re.sub(r"[^\w .+()-]", "_", name)[:100].strip(" .") or "stage"
    return _parse(name, text.flatten(source, f"{name}.glsl"))


@functools.lru_cache(maxsize=64)
def with_formulas(stage: Stage, formulas: tuple[tuple[str, str], ...]) -> Stage:
    """The stage with these texts in its formula macros: what it reads depends on them."""
    given = dict(formulas)
    lines = [
        replace(line, text=f"#define {macro[1]} ({given[macro[1]]}) // formula")
        if (macro := _FORMULA.match(line.text)) and macro[1] in given
        else line
        for line in stage.lines
    ]
    return replace(_parse(stage.name, tuple(lines)), group=stage.group, path=stage.path)


def _parse(name: str, lines: tuple[Line, ...]) -> Stage:
    source = "\n".join(line.text for line in lines)
    joined, plain = text.blank_comments(source), None
    if re.search(r"\bvoid\s+main\s*\(", joined):
        plain, joined = interface.read(lines, joined)
    code = joined.split("\n")
    parameters, derived = _declarations(lines, code, plain is not None)
    directives: _Directives = {}
    for line in lines:
        if directive := _DIRECTIVE.match(line.text):
            key = " ".join(directive[1].split())
            if key in directives:
                raise line.error(f"'{key}' is declared twice.")
            directives[key] = (line, directive[2].split("//")[0].strip())

    known = frozenset([*FACTS, *parameters, *(one.name for one in derived)])
    joined = "\n".join(code)
    names = glsl_scan.scan(joined)
    ports = {} if plain else _ports(lines, joined, names, directives, parameters)
    for key, (line, word) in directives.items():
        for_process = key.split()[0] in ("pass", "cells", "layers") or (key, word) == ("channels", "colour")
        if for_process if plain else key in ("filter", "invocations"):
            raise line.error(f"'{key}' belongs to a stage with {'process()' if plain else 'its own main()'}.")
    if plain:
        passes = _main(plain, lines, joined, directives, known)
    elif "process" in names.functions:
        passes = _passes(lines, names, directives, known, tuple(ports))
    else:
        file = lines[-1].file if lines else name
        raise FloatscopeError(f"{file}: A stage needs a function 'float process(ivec2 p)' or 'void main()'.")
    mentioned = known | {"iteration", "iterations"} if "##" in joined else glsl_scan.names_in(joined)
    stage = Stage(
        name=name,
        digest=hashlib.sha256(source.encode(errors="replace")).hexdigest(),
        description=_description(lines, ports.values()),
        lines=lines,
        code=joined,
        names=names,
        parameters=parameters,
        derived=derived,
        passes=passes,
        edge=_word(directives, "edge", ("reflect", "nearest") if plain else EDGES),
        offset=_word(directives, "offset", OFFSETS),
        offsets=_offsets(directives, parameters),
        requirements=tuple(
            (_formula((line, rule[1]), known), rule[2] or f"It needs {rule[1].strip()}.")
            for line in lines
            if (rule := _REQUIRE.match(line.text))
        ),
        layers=_layers(directives, passes, known),
        repeat=_formula(directives["repeat"], known) if "repeat" in directives else None,
        channels=_word(directives, "channels", CHANNELS),
        declared_ports=tuple(ports),
        unit=_unit(directives),
        region=_formula(directives["result region"], known) if "result region" in directives else None,
        values_read=_values_read(known, mentioned, plain),
        reads_round="iteration" in mentioned,
        reads_round_count="iterations" in mentioned
        and "iterations" not in known
        and ("##" in joined or _reads_round_count(joined)),
        copies=len(passes) == 1 and _copies(names),
        plain=plain,
    )
    if stage.region and (stage.kind != "per pixel" or len(passes) > 1 or stage.repeat):
        raise directives["result region"][0].error("'result region' belongs to one per-pixel process().")
    return stage


def _ports(
    lines: tuple[Line, ...],
    code: str,
    names: glsl_scan.Globals,
    directives: _Directives,
    parameters: dict[str, Parameter],
) -> dict[str, Line]:
    """`// input: NAME` is a mere remark unless the code calls a NAME_at that nothing else provides."""
    ports, mentioned = {}, glsl_scan.names_in(code)
    tables = {
        match[2] for line in lines if (match := _UNIFORM.match(line.text.partition("//")[0])) and match[3]
    }
    for line in lines:
        name = port[1] if (port := _PORT.match(line.text)) else ""
        own = f"{name}_at" in (*names.functions, *names.macros, *names.variables, "colour_at")
        if name and f"{name}_at" in mentioned and not (own or f"pass {name}" in directives or name in tables):
            if name in (*RESERVED, *OWN_IMAGES, *parameters):
                raise line.error(f"An input cannot be called '{name}': that name is taken.")
            ports[name] = line
    return ports


def _values_read(
    known: frozenset[str], mentioned: Set[str], plain: interface.Interface | None
) -> frozenset[str]:
    spellings = ("{}", "{}_at", "{}_count", f"{interface.IN_BLOCK}{{}}")
    read = {name for name in known if any(one.format(name) in mentioned for one in spellings)}
    formulas = [plain.invocations, *(member.length for member in plain.members.values())] if plain else []
    return frozenset(read.union(*(formula.names for formula in formulas if formula)))


def _unit(directives: _Directives) -> str | None:
    if "result unit" not in directives:
        return None
    line, quoted = directives["result unit"]
    unit = re.fullmatch(r'"((?:[^"{}]|\{value\}|\{ground\})*)"', quoted)
    if not unit or not unit[1].isprintable():
        raise line.error('A unit is text in quotes, such as "deg" or "{value}/{ground}".')
    return unit[1]


def _reads_round_count(code: str) -> bool:
    shadowed = re.search(r"\bint\s+(?:\w+\s*(?:=[^;,]*)?,\s*)*iteration\b|\bdefine\s+iteration\b", code)
    return bool(shadowed) or "iterations" in glsl_scan.names_in(_LAST_ROUND.sub("", code))


def _copies(names: glsl_scan.Globals) -> bool:
    process = names.functions.get("process", [])
    return [(one.returns, "".join(one.arguments.split()), "".join(one.body.split())) for one in process] == [
        ("float", "ivec2p", "returnat(p);")
    ] and names.reach("process").keys() == {"process"}


def _main(
    plain: interface.Interface,
    lines: tuple[Line, ...],
    code: str,
    directives: _Directives,
    known: frozenset[str],
) -> tuple[Pass, ...]:
    """Completes `plain` from the directives. Nothing bounds what `main` reads, so it gets the whole image."""
    interface.with_lengths(plain, lines, known)
    plain.linear = _word(directives, "filter", ("nearest", "linear")) == "linear"
    if "invocations" in directives:
        if not plain.compute:
            raise directives["invocations"][0].error("'invocations' belongs to a compute shader.")
        plain.invocations = _formula(directives["invocations"], known)
    reads = tuple(Read(port.image, around=True, across=False) for port in plain.ports if port.image)
    return (
        Pass(
            "main", "void", None, None, reads, frozenset(glsl_scan.names_in(code)) - known.difference(FACTS)
        ),
    )


def _layers(
    directives: _Directives, passes: tuple[Pass, ...], known: frozenset[str]
) -> Expression | Literal["all", "reduce"] | None:
    reads = [read for one in passes for read in one.reads]
    if not any(read.across for read in reads):
        return None
    word = directives["layers"][1] if "layers" in directives else "all"
    if word == "auto":
        varies = any(read.own_layer for read in reads) or any("layer" in one.names for one in passes)
        return "all" if varies else "reduce"
    return "all" if word == "all" else "reduce" if word == "reduce" else _formula(directives["layers"], known)


def _offsets(directives: _Directives, parameters: dict[str, Parameter]) -> tuple[str, tuple[str, ...]] | None:
    for key, (line, listed) in directives.items():
        if key.startswith("offset "):
            name, words = key.removeprefix("offset "), tuple(glsl_scan.split(listed))
            if (
                name not in parameters
                or len(words) != len(parameters[name].choices)
                or not set(words) <= set(OFFSETS)
            ):
                raise line.error(f"'{key}' takes one of {', '.join(OFFSETS)} for each choice of '{name}'.")
            return name, words
    return None


def _description(lines: tuple[Line, ...], ports: Collection[Line]) -> str:
    """The comment that opens the file."""
    found = []
    for line in lines:
        if (
            not line.text.lstrip().startswith("//")
            or _DIRECTIVE.match(line.text)
            or _REQUIRE.match(line.text)
            or line in ports
            or line.file != lines[0].file
        ):
            break
        found.append(line.text.lstrip().removeprefix("//").strip())
    return "\n".join(found).strip()


def _word(directives: _Directives, key: str, words: tuple[str, ...]) -> str:
    if key not in directives:
        return words[0]
    line, word = directives[key]
    if word not in words:
        raise line.error(unknown(key, word, words))
    return word


def _formula(directive: tuple[Line, str], known: frozenset[str]) -> Expression:
    with directive[0].blamed():
        return Expression.parse(directive[1], known)


def _declarations(
    lines: tuple[Line, ...], code: list[str], plain: bool
) -> tuple[dict[str, Parameter], tuple[Derived, ...]]:
    """Collects the uniforms, and blanks in `code` the lines that the engine writes itself."""
    parameters: dict[str, Parameter] = {}
    derived: dict[str, Derived] = {}
    for index, line in enumerate(lines):
        with line.blamed():
            if re.match(r"\s*#\s*version\b", code[index]):
                code[index] = ""
            elif (macro := _FORMULA.match(line.text)) and code[index].strip():
                parameters[macro[1]] = declare("formula", macro[1], macro[2], macro[3])
            elif plain and re.search(r"\buniform (?:sampler|image)2D", code[index]):
                if len(re.findall(r"\buniform\b", code[index])) > code[index].count("2D"):
                    raise FloatscopeError("Give each parameter a line of its own.")
            elif re.search(r"\buniform\b", code[index]):
                uniform = _UNIFORM.match(code[index])
                if not uniform:
                    raise FloatscopeError("Declare one uniform a line, as in 'uniform float gain = 2.0;'.")
                glsl_type, name, table, initial = uniform.groups()
                annotation = line.text.partition(";")[2].partition("//")[2].strip()
                code[index] = ""
                if name in parameters or name in derived:
                    raise FloatscopeError(f"'{name}' is declared twice.")
                if table and plain:
                    raise FloatscopeError(f"In a shader with its own main(), put '{name}' into a buffer.")
                if annotation.startswith("="):
                    if glsl_type not in COMPONENTS:
                        raise FloatscopeError(unknown("type", glsl_type, COMPONENTS))
                    formula = _continued(annotation[1:], lines[index + 1 :])
                    expression = Expression.parse(formula, frozenset([*FACTS, *parameters, *derived]))
                    derived[name] = Derived(name, glsl_type, expression, table=bool(table))
                elif table:
                    raise FloatscopeError(f"The table '{name}' needs a formula: '// = [...]'.")
                elif name in RESERVED:
                    raise FloatscopeError(f"A parameter cannot be called '{name}': a step uses that word.")
                else:
                    parameters[name] = declare(glsl_type, name, initial and initial.strip(), annotation)
    return parameters, tuple(derived.values())


def _continued(formula: str, following: tuple[Line, ...]) -> str:
    """A formula runs on through comment lines until its brackets close."""
    for line in following:
        if sum(map(formula.count, "([")) <= sum(
            map(formula.count, ")]")
        ) or not line.text.lstrip().startswith("//"):
            break
        formula += " " + line.text.lstrip().removeprefix("//").strip()
    return formula


def _passes(
    lines: tuple[Line, ...],
    names: glsl_scan.Globals,
    directives: _Directives,
    known: frozenset[str],
    ports: tuple[str, ...],
) -> tuple[Pass, ...]:
    declared = {
        key.removeprefix("pass "): value for key, value in directives.items() if key.startswith("pass ")
    }
    readers = {"at": "at", "colour_at": "at", "other": "other", "original": "original"}
    readers |= {f"{port}_at": port for port in ports}
    for key, (line, _) in directives.items():
        if key.startswith("cells ") and key.removeprefix("cells ") not in declared.keys() - {"process"}:
            raise line.error("'cells' belongs to a pass before 'process', which a 'pass' line declares.")
    passes: list[Pass] = []
    for name in [*(name for name in declared if name != "process"), "process"]:
        directive = declared.get(name) or directives.get("halo")
        start = next((line for line in lines if re.match(rf"\s*\w+\s+{name}\s*\(", line.text)), None)
        place = start or (directive[0] if directive else lines[-1])
        function = names.functions.get(name, [glsl_scan.Function("", "", "")])[0]
        position = re.fullmatch(r"\s*(?:const\s+)?(?:in\s+)?ivec2\s+(\w+)\s*", function.arguments)
        types = ("float", "vec3") if name == "process" else ("float", "vec2", "vec3", "vec4")
        if not position or function.returns not in types:
            raise place.error(f"'{name}' must take one ivec2 and return {' or '.join(types)}.")
        bodies = names.reach(name)
        code = "\n".join(bodies.values())
        reached = frozenset(glsl_scan.names_in(code))
        if later := next(
            (one for one in declared if f"{one}_at" in reached and f"{one}_at" not in readers), None
        ):
            raise place.error(f"'{name}' reads the pass '{later}', which must be declared before it.")
        visible = {reader: image for reader, image in readers.items() if reader not in names.functions}
        reads = _reads(name, position[1], bodies, names, visible)
        cells = _formula(directives[f"cells {name}"], known) if f"cells {name}" in directives else None
        coarse = {one.name for one in passes if one.cells}
        reads = tuple(replace(read, around=True) if cells or read.image in coarse else read for read in reads)
        halo: Expression | None
        if directive and directive[1] != "all":
            halo = _formula((directive[0], directive[1] or "0"), known)
        else:
            # With no halo to go by, only the whole image is sure to give the right numbers.
            halo = None if any(read.around for read in reads) else Expression.parse("0", known)
        shadowed = (known | names.variables).intersection(INPUT_STATISTICS)
        loops, relative = len(_LOOP.findall(code)), shift_invariance.only_reads_around(name, names, visible)
        passes.append(Pass(name, function.returns, halo, cells, reads, reached - shadowed, loops, relative))
        readers[f"{name}_at"] = name
    return tuple(passes)


def _reads(
    name: str, position: str, bodies: dict[str, str], names: glsl_scan.Globals, readers: dict[str, str]
) -> tuple[Read, ...]:
    """Errs towards `around`: a read is at the pixel itself only where the pass hands on its own argument."""
    own = "\n".join(body for key, body in bodies.items() if key == name or key in names.macros)
    helpers = "\n".join(body for key, body in bodies.items() if key != name and key not in names.macros)
    part = rf"(?<![\w.]){position}\b(?:\s*\.\s*\w+|\s*\[[^\]]*\])?"
    moved = bool(
        re.search(rf"{part}\s*(?:(?:[-+*/%&|^]|<<|>>)?=(?!=)|\+\+|--)|(?:\+\+|--)\s*{part}", own)
        or any(
            re.match(rf"\([^)]*\b{position}\b", names.macros[key]) for key in bodies if key in names.macros
        )
        or any(
            re.search(r"\b(?:in)?out\s+ivec2", one.arguments)
            for key in bodies
            for one in names.functions.get(key, [])
        )
    )
    reads: dict[str, Read] = {}
    for reader, image in readers.items():
        direct, indirect = list(glsl_scan.calls(own, reader)), list(glsl_scan.calls(helpers, reader))
        if direct or indirect:
            around = moved or bool(indirect) or any(call[0] != position for call in direct)
            across = any(len(call) > 1 for call in direct + indirect)
            own_layer = any(len(call) == 1 for call in direct + indirect)
            named = [call[1] for call in direct + indirect if len(call) > 1]
            constant = all(re.fullmatch(r"0|[1-9]\d{0,8}", one) for one in named)
            before = reads.get(image, Read(image, around, False, own_layer))
            reads[image] = Read(
                image,
                around or before.around,
                across or before.across,
                own_layer or before.own_layer,
                tuple(sorted({*map(int, named), *before.positions}))
                if constant and (before.positions or not before.across)
                else (),
            )
    return tuple(reads.values())
