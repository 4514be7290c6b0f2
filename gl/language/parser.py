"""Turns a stage file's text into a Stage."""

import hashlib
import re
from collections.abc import Set
from dataclasses import replace
from pathlib import Path
from typing import Literal

from ..errors import FloatscopeError
from . import glsl_scan, interface, reads, shift_invariance, text
from .declarations import Declarations
from .directives import Directives
from .expression import Expression
from .stage import CHANNELS, EDGES, FACTS, INPUT_STATISTICS, OFFSETS, OWN_IMAGES, RESERVED, Pass, Read, Stage
from .text import Line
from .tokens import Tokens, is_name


def load(path: Path, group: str = "", *, source: str | None = None, sought: set[Path] | None = None) -> Stage:
    """`source` stands in for the file's text. `sought` is as for `text.flatten`."""
    source = text.read(path) if source is None else source
    lines = text.flatten(source, path.name if group else str(path), path, sought)
    return replace(from_lines(path.stem, lines), group=group, path=path)


def parse(source: str, name: str) -> Stage:
    """A stage from text that has no file. Its name may come from elsewhere, so it is made no path."""
    name = re.sub(r"[^\w .+()-]", "_", name)[:100].strip(" .") or "stage"
    return from_lines(name, text.flatten(source, f"{name}.glsl"))


def is_stage(source: str) -> bool:
    """Whether the text defines a stage's function, and so is no mere name of one."""
    code = Tokens.of(text.blank_comments(source))
    brackets = (index + 1 for name in ("process", "main") for index in code.find(name, "("))
    return any(code[code.closing(bracket) + 1] == "{" for bracket in brackets)


def from_lines(name: str, lines: tuple[Line, ...]) -> Stage:
    source = "\n".join(line.text for line in lines)
    code, plain = Tokens.of(text.blank_comments(source)), None
    if code.find("void", "main", "("):
        plain, code = interface.read(lines, code)
    declared = Declarations(lines, code, plain=plain is not None)
    code, known = declared.code, frozenset(declared.known)
    directives, names = Directives(lines, known), glsl_scan.scan(code)
    ports = {} if plain else _ports(declared, names, directives)
    directives.check_kind(plain=plain is not None)
    if plain:
        passes = _main(plain, lines, code, directives, known)
    elif "process" in names.functions:
        passes = _passes(lines, code, names, directives, known, tuple(ports))
    else:
        file = lines[-1].file if lines else name
        raise FloatscopeError(f"{file}: A stage needs a function 'float process(ivec2 p)' or 'void main()'.")
    pastes = bool(code.find("##"))  # a macro can then spell any name
    mentioned = known | {"iteration", "iterations"} if pastes else code.names
    stage = Stage(
        name=name,
        digest=hashlib.sha256(source.encode(errors="replace")).hexdigest(),
        description=directives.description(set(ports.values())),
        lines=lines,
        tokens=code,
        names=names,
        parameters=declared.parameters,
        derived=tuple(declared.derived.values()),
        passes=passes,
        edge=directives.word("edge", ("reflect", "nearest") if plain else EDGES),
        offset=directives.word("offset", OFFSETS),
        offsets=directives.offsets(declared.parameters),
        requirements=tuple(directives.requirements()),
        layers=_layers(directives, passes),
        repeat=directives.formula("repeat"),
        channels=directives.word("channels", CHANNELS),
        declared_ports=tuple(ports),
        unit=directives.unit(),
        region=directives.formula("result region"),
        values_read=_values_read(known, mentioned, plain),
        reads_round="iteration" in mentioned,
        reads_round_count="iterations" in mentioned
        and "iterations" not in known
        and (pastes or reads.round_count(code)),
        copies=len(passes) == 1 and reads.only_copies(names),
        plain=plain,
    )
    if stage.region and (stage.kind != "per pixel" or len(passes) > 1 or stage.repeat):
        raise directives.lines["result region"].error("'result region' belongs to one per-pixel process().")
    return stage


def _ports(declared: Declarations, names: glsl_scan.Globals, directives: Directives) -> dict[str, Line]:
    """`// input: NAME` is a mere remark unless the code calls a NAME_at that nothing else provides."""
    tables = (one.name for one in declared.derived.values() if one.table)
    provided = {*names.functions, *names.macros, *names.variables}
    provided |= {f"{name}_at" for name in ("colour", *tables, *directives.named("pass"))}
    ports = {}
    for name, line in directives.inputs():
        if f"{name}_at" in declared.code.names and f"{name}_at" not in provided:
            if name in (*RESERVED, *OWN_IMAGES) or name in declared.parameters:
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


def _main(
    plain: interface.Interface,
    lines: tuple[Line, ...],
    code: Tokens,
    directives: Directives,
    known: frozenset[str],
) -> tuple[Pass, ...]:
    """Completes `plain` from the directives. Nothing bounds what `main` reads, so it gets the whole image."""
    interface.with_lengths(plain, lines, known)
    plain.linear = directives.word("filter", ("nearest", "linear")) == "linear"
    if "invocations" in directives.lines and not plain.compute:
        raise directives.lines["invocations"].error("'invocations' belongs to a compute shader.")
    plain.invocations = directives.formula("invocations")
    images = tuple(Read(port.image, around=True, across=False) for port in plain.ports if port.image)
    return (Pass("main", "void", None, None, images, code.names - known.difference(FACTS)),)


def _layers(directives: Directives, passes: tuple[Pass, ...]) -> Expression | Literal["all", "reduce"] | None:
    images = [read for one in passes for read in one.reads]
    if not any(read.across for read in images):
        return None
    word = directives.texts.get("layers", "all")
    if word == "auto":
        varies = any(read.own_layer for read in images) or any("layer" in one.names for one in passes)
        return "all" if varies else "reduce"
    return "all" if word == "all" else "reduce" if word == "reduce" else directives.formula("layers")


def _passes(
    lines: tuple[Line, ...],
    code: Tokens,
    names: glsl_scan.Globals,
    directives: Directives,
    known: frozenset[str],
    ports: tuple[str, ...],
) -> tuple[Pass, ...]:
    declared = dict.fromkeys(directives.named("pass"))
    for name in directives.named("cells"):
        if name not in declared or name == "process":
            raise directives.lines[f"cells {name}"].error(
                "'cells' belongs to a pass before 'process', which a 'pass' line declares."
            )
    readers, pass_readers = reads.readers(ports), {f"{name}_at" for name in declared}
    shadowed = (known | names.variables).intersection(INPUT_STATISTICS)
    passes, coarse = [], set()
    for name in [*(name for name in declared if name != "process"), "process"]:
        key = f"pass {name}" if name in declared else "halo"
        start = next((code.rows[i] for i in code.find(name, "(") if _is_type(code[i - 1])), None)
        place = directives.lines.get(key, lines[-1]) if start is None else lines[start]
        function, position = _entry(name, names, place)
        reached = names.reach(name)
        mentioned = names.names_in(reached)
        if later := sorted(one for one in mentioned & pass_readers if one not in readers):
            raise place.error(
                f"'{name}' reads the pass '{later[0].removesuffix('_at')}', which must be declared before it."
            )
        visible = {
            one: image for one, image in readers.items() if one in mentioned and one not in names.functions
        }
        cells = directives.formula(f"cells {name}")
        images = tuple(
            replace(read, around=True) if cells or read.image in coarse else read
            for read in reads.images(name, position, names, visible)
        )
        halo = None if directives.texts.get(key) == "all" else directives.formula(key, blank="0")
        # With no halo to go by, only the whole image is sure to give the right numbers.
        if not halo and not any(read.around for read in images):
            halo = Expression.parse("0", known)
        loops = sum(reads.loop_count(body) for one in reached for body in names.bodies(one))
        relative = shift_invariance.only_reads_around(name, names, visible)
        passes.append(
            Pass(name, function.returns, halo, cells, images, mentioned - shadowed, loops, relative)
        )
        readers[f"{name}_at"] = name
        if cells:
            coarse.add(name)
    return tuple(passes)


def _is_type(word: str) -> bool:
    return is_name(word) and word != "return"


def _entry(name: str, names: glsl_scan.Globals, place: Line) -> tuple[glsl_scan.Function, str]:
    """The function of a pass, and the name of its argument."""
    types = ("float", "vec3") if name == "process" else ("float", "vec2", "vec3", "vec4")
    for function in names.functions.get(name, [])[:1]:
        if function.returns in types and len(function.parameters) == 1 and (position := function.position(0)):
            return function, position
    raise place.error(f"'{name}' must take one ivec2 and return {' or '.join(types)}.")
