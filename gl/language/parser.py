"""Turns a stage file's text into a Stage."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from pathlib import Path
from typing import Literal

from ..errors import FloatscopeError, unknown
from . import clock, debugging, glsl_scan, interface, operations, reads, shadertoy, shift_invariance, text
from .declarations import Declarations
from .directives import Directives, optional_inputs
from .expression import Expression
from .forms import Forms
from .parameter import LEVEL_METHODS
from .stage import (
    CHANNELS,
    EDGES,
    FACTS,
    INPUT_STATISTICS,
    OFFSETS,
    OTHER,
    OWN_IMAGES,
    RESERVED,
    Pass,
    Read,
    Stage,
)
from .text import Line
from .tokens import Tokens, is_name

_SAMPLER_EDGES = ("reflect", "nearest", "wrap")  # the default is the first, or for Shadertoy the last
_IN_RUNS = re.compile(r"_(run|hold)$")  # at_run(q) and at_hold(…) read what at(q) does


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
    """Whether the text defines or includes a stage's function, and so is no mere name of one."""
    code = Tokens.of(text.blank_comments(source))
    entries = ("process", "process_run", "main", shadertoy.ENTRY)
    brackets = (index + 1 for name in entries for index in code.find(name, "("))
    includes = "\n" in source and any(code[line.start + 1] == "include" for line in code.directives)
    return includes or any(code[code.closing(bracket) + 1] == "{" for bracket in brackets)


def from_lines(name: str, lines: tuple[Line, ...]) -> Stage:
    source = "\n".join(line.text for line in lines)
    (code, debug_calls), plain = debugging.stripped(Tokens.of(text.blank_comments(source))), None
    if shadertoy.is_toy(code):
        plain, code = shadertoy.read(code)
    elif code.find("void", "main", "("):
        plain, code = interface.read(lines, code)
    declared = Declarations(lines, code, plain=plain is not None, facts=optional_inputs(lines))
    code, known = declared.code, frozenset(declared.known)
    toy = bool(plain and plain.toy)
    directives = Directives(shadertoy.without_remarks(lines) if toy else lines, known)
    names, (repeat, carries_on) = glsl_scan.scan(code), directives.repeat()
    ports = {} if plain else _ports(declared, names, directives)
    reads_channels = not plain and "channels_at" in code.names - _provided(declared, names, directives, ports)
    directives.check_kind(plain=plain is not None)
    forms = Forms(lines, names, () if plain else (*directives.named("pass"), "process"), declared)
    if plain:
        passes = _main(plain, lines, code, directives, known)
    elif "process" in names.functions or "process" in forms.runs:
        readers = reads.readers(tuple(ports)) | ({"channels_at": "at"} if reads_channels else {})
        passes = _passes(lines, code, names, directives, forms, known, readers)
    elif (bracket := code.unclosed()) is not None:  # which hides all the functions after it
        raise lines[code.rows[bracket]].error(f"This '{code[bracket]}' is not closed.")
    else:
        file = lines[-1].file if lines else name
        raise FloatscopeError(f"{file}: A stage needs a function 'float process(ivec2 p)' or 'void main()'.")
    channel_names = directives.channel_names(passes[-1].returns)
    pastes = bool(code.find("##"))  # a macro can then spell any name
    mentioned = known | {"iteration", "iterations"} if pastes else code.names
    stage = Stage(
        name=name,
        digest=hashlib.sha256(source.encode(errors="replace")).hexdigest(),
        description=directives.description({*ports.values(), *forms.lines}),
        lines=lines,
        tokens=code,
        names=names,
        parameters=declared.parameters,
        derived=tuple(declared.derived.values()),
        passes=passes,
        edge=directives.word("edge", _SAMPLER_EDGES[:: -1 if toy else 1] if plain else EDGES),
        offset=directives.word("offset", OFFSETS),
        offsets=directives.offsets(declared.parameters, ports),
        true_ports=directives.true_inputs(ports),
        requirements=tuple(directives.requirements()),
        layers=_layers(directives, passes),
        repeat=repeat,
        carries_on=carries_on,
        channels=directives.word("channels", CHANNELS) if channel_names is None else "same",
        channel_names=channel_names or (),
        reads_channels=reads_channels,
        declared_ports=tuple(ports),
        optional_ports=tuple(port for port in optional_inputs(lines) if port in ports),
        unit=directives.unit(),
        result_kind=directives.result_kind(declared.parameters),
        region=directives.formula("result region"),
        span=directives.span(),
        selection=directives.formula("result layers"),
        reslice=directives.formula("result reslice"),
        values_read=_values_read(known.union(declared.parameters), mentioned, plain),
        reads_round="iteration" in mentioned,
        reads_round_count="iterations" in mentioned
        and "iterations" not in known
        and (pastes or reads.round_count(code)),
        copies=len(passes) == 1 and reads.only_copies(names),
        gives_labels=any(
            one.operation and one.operation.kind == "label" and reads.only_copies(names, f"{one.name}_at")
            for one in passes
        ),
        supplied=_supplied(declared, names, plain),
        debug_calls=debug_calls,
        plain=plain,
    )
    _check_shape(stage, directives)
    _check_operations(stage, directives)
    _check_annotations(stage)
    if stage.has_forms and (
        stage.keeps_alpha or (passes[-1].returns == "vec3" and not stage.packs) or stage.layers
    ):
        raise forms.lines[0].error("This belongs to a stage that takes each channel and layer by itself.")
    return stage


def _check_shape(stage: Stage, directives: Directives) -> None:
    moves = [key for key in ("result region", "result layers", "result reslice") if key in directives.lines]
    if moves and (stage.kind != "per pixel" or len(stage.passes) > 1 or stage.repeat or len(moves) > 1):
        raise directives.lines[moves[-1]].error(f"'{moves[-1]}' belongs to one per-pixel process().")
    if (stage.selection or stage.reslice) and len(stage.ports) > 1:
        raise directives.lines[moves[0]].error(f"'{moves[0]}' belongs to a stage with one input.")
    passes = {one.name: one for one in stage.passes}
    for key, line in directives.lines.items():
        if key.startswith("result grid"):
            one = passes.get(key.removeprefix("result grid").strip() or "process")
            if not one or not one.grid or one.cells or one.run or one.team or stage.repeat:
                raise line.error(
                    "'result grid' belongs to process() and 'result grid NAME' to an earlier pass, "
                    "without cells, runs, teams or rounds."
                )


def _check_operations(stage: Stage, directives: Directives) -> None:
    read = {one.image for function in stage.passes if not function.operation for one in function.reads}
    read |= {one.image for one in stage.operations}
    for function in stage.passes:
        if one := function.operation:
            line = directives.lines[f"pass {function.name}"]
            if stage.regrids or (stage.repeat and (stage.packs or one.kind == "drift")):
                raise line.error(f"{one.kind}() does not go with this stage's 'result grid' or 'repeat'.")
            if one.kernel in read:
                raise line.error(f"'{one.kernel}' is a kernel, so it cannot also be read as an image.")


def _check_annotations(stage: Stage) -> None:
    names = *stage.parameters, *stage.ports[1:]
    spectra = [one.name for one in stage.passes[:-1] if one.in_frequencies]
    for one in stage.parameters.values():
        if one.port and one.port not in stage.ports[1:]:
            raise FloatscopeError(f"{stage.name}: {unknown('input', one.port, stage.ports[1:])}")
        if one.kind == "frequencies" and one.picked_on not in spectra:
            raise FloatscopeError(f"{stage.name}: {unknown('pass on a spectrum', one.picked_on, spectra)}")
        if one.when and one.when[0].removeprefix("!") not in names:
            raise FloatscopeError(f"{stage.name}: {unknown('parameter or input', one.when[0], names)}")
        choices = stage.parameters[one.by].choices if one.by in stage.parameters else ()
        fits = (one.kind, one.unit) == ("float", "data") and not stage.plain and stage.layers != "reduce"
        if one.by and not (fits and choices[1:] and set(choices[1:]) <= set(LEVEL_METHODS)):
            raise FloatscopeError(
                f"{stage.name}: by= belongs on a float with unit=data, in a process() that keeps its layers. "
                f"It names a choice that goes on from its first word with any of {', '.join(LEVEL_METHODS)}."
            )


def _provided(
    declared: Declarations, names: glsl_scan.Globals, directives: Directives, images: Iterable[str]
) -> set[str]:
    """The stage's own names, with the readers of its tables, its passes and these images."""
    tables = (one.name for one in declared.derived.values() if one.table)
    readers = {f"{name}_at" for name in (*images, *tables, *directives.named("pass"))}
    return {*names.functions, *names.macros, *names.variables, *declared.parameters, *readers}


def _supplied(
    declared: Declarations, names: glsl_scan.Globals, plain: interface.Interface | None
) -> frozenset[str]:
    """A stage's own global name comes first. A local one hides the engine's, as it would any other."""
    code, everywhere = declared.code, {*names.macros, *names.structs}
    variables = {*names.variables, *declared.parameters, *declared.derived}
    # The globals of any other stage get a prefix, so its variables can share a name with a function.
    if plain:
        everywhere |= {*variables, *names.functions, *plain.members}
        everywhere |= {code[index + 1] for index in code.find("buffer")}
    used = {"PI"} & code.names - variables
    # On Shadertoy these mean nothing, so there they are always the shader's own.
    used |= set() if plain and plain.toy else clock.names_read(code) - variables - names.functions.keys()
    for name in {"hypot", "colormap"} & code.names - names.functions.keys():
        # A macro may be given the function, and call it.
        if code.find(name, "(") or not (
            name in variables or any(_is_type(code[i - 1]) for i in code.uses(name))
        ):
            used.add(name)
    return frozenset(used - everywhere)


def _ports(declared: Declarations, names: glsl_scan.Globals, directives: Directives) -> dict[str, Line]:
    """`// input: NAME` is a mere remark unless the code calls a NAME_at that nothing else provides."""
    provided, ports = _provided(declared, names, directives, ("colour",)), {}
    operands = operations.images_named(directives.texts[f"pass {name}"] for name in directives.named("pass"))
    for name, line in directives.inputs():
        called = any(f"{name}_at{form}" in declared.code.names for form in ("", "_run", "_hold"))
        if (called or name in operands) and f"{name}_at" not in provided:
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
    plain.linear = directives.word("filter", ("nearest", "linear")[:: -1 if plain.toy else 1]) == "linear"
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
    if word == "reduce" or directives.span():
        return "reduce"
    return "all" if word == "all" else directives.formula("layers")


def _passes(
    lines: tuple[Line, ...],
    code: Tokens,
    names: glsl_scan.Globals,
    directives: Directives,
    forms: Forms,
    known: frozenset[str],
    readers: dict[str, str],
) -> tuple[Pass, ...]:
    declared = dict.fromkeys(directives.named("pass"))
    for name in directives.named("cells"):
        if name not in declared or name == "process":
            raise directives.lines[f"cells {name}"].error(
                "'cells' belongs to a pass before 'process', which a 'pass' line declares."
            )
    pass_readers = {f"{name}_at" for name in declared}
    shadowed = (known | names.variables).intersection(INPUT_STATISTICS)
    passes, coarse = dict[str, Pass](), set()
    for name in [*(name for name in declared if name != "process"), "process"]:
        key = f"pass {name}" if name in declared else "halo"
        if name in declared and operations.is_operation(directives.texts[key]):
            ports = set(readers.values()) - {*OWN_IMAGES, OTHER, *passes}
            with directives.lines[key].blamed():
                passes[name] = operations.parse(name, directives.texts[key], passes, sorted(ports), known)
            readers[f"{name}_at"] = name
            continue
        per_pixel = name in names.functions or name not in forms.runs
        functions = [name] * per_pixel + forms.functions(name)
        start = next((code.rows[i] for i in code.find(functions[0], "(") if _is_type(code[i - 1])), None)
        place = directives.lines.get(key, lines[-1]) if start is None else lines[start]
        returns, position = _entry(functions[0], names, place)
        reached = set[str]().union(*map(names.reach, functions))
        mentioned = names.names_in(reached)
        called = mentioned | {_IN_RUNS.sub("", one) for one in mentioned if name in forms.runs}
        if later := sorted(one for one in called & pass_readers if one not in readers):
            raise place.error(
                f"'{name}' reads the pass '{later[0].removesuffix('_at')}', which must be declared before it."
            )
        visible = {
            one: image for one, image in readers.items() if one in called and one not in names.functions
        }
        cells = directives.formula(f"cells {name}")
        grid = directives.formula("result grid" if name == "process" else f"result grid {name}")
        images = tuple(
            replace(read, around=True) if cells or grid or read.image in coarse else read
            for read in reads.images(functions[0], position, names, visible, forms=bool(forms.lines))
        )
        if forms.functions(name):
            if any(read.across for one in functions for read in reads.images(one, "", names, visible)):
                raise place.error(f"'{name}' has a run or a team, which cannot read other layers.")
            images = tuple(
                Read(image, around=True, across=False) for image in dict.fromkeys(visible.values())
            )
        halo = None if directives.texts.get(key) == "all" else directives.formula(key, blank="0")
        # With no halo to go by, only the whole image is sure to give the right numbers.
        if not halo and not any(read.around for read in images):
            halo = Expression.parse("0", known)
        passes[name] = Pass(
            name,
            returns,
            halo,
            cells,
            images,
            mentioned - shadowed,
            loops=sum(reads.loop_count(body) for one in names.reach(name) for body in names.bodies(one)),
            relative=per_pixel and shift_invariance.only_reads_around(name, names, visible),
            function=name,
            per_pixel=per_pixel,
            run=forms.runs.get(name),
            team=forms.teams.get(name),
            grid=grid,
            packs=name == "process" and directives.channel_names(returns) is not None,
            in_frequencies=bool(images)
            and all(one.image in passes and passes[one.image].in_frequencies for one in images),
        )
        holds = [
            one for one in visible if f"{one}_hold" in mentioned and f"{one}_hold" not in names.functions
        ]
        if holds and name in forms.runs and (len(holds) > 1 or not forms.runs[name].margin):
            raise place.error(f"'{name}' can hold one image, and needs a margin in its 'run' line for that.")
        if cells and (name in forms.teams or forms.runs.get(name, (1, 1, 0)) != (1, 1, 0)):
            raise place.error(f"'{name}' is computed on cells, so it has no team, and a run only of '1, 1'.")
        passes[name] = _with_stand_ins(passes[name], passes, forms)
        readers[f"{name}_at"] = name
        if cells:
            coarse.add(name)
    return tuple(passes.values())


def _with_stand_ins(own: Pass, earlier: Mapping[str, Pass], forms: Forms) -> Pass:
    found = []
    for name, condition, line in forms.replacements[own.name]:
        one = earlier.get(name)
        if not one or one is own or one.returns != own.returns or one.cells or own.cells or one.stand_ins:
            raise line.error(
                f"To replace '{own.name}', '{name}' must be an earlier pass that gives a {own.returns} for "
                "each pixel, and that nothing replaces."
            )
        found.append((condition, replace(one, name=own.name, packs=own.packs)))
    return replace(own, stand_ins=tuple(found))


def _is_type(word: str) -> bool:
    return is_name(word) and word != "return"


def _entry(entry: str, names: glsl_scan.Globals, place: Line) -> tuple[str, str]:
    """What the function of a pass returns, and the name of its argument."""
    types = ("float", "vec2", "vec3", "vec4")
    for function in names.functions.get(entry, [])[:1]:
        returns = names.type(function.returns)
        if returns in types and len(function.parameters) == 1 and (position := function.position(0)):
            return returns, position
    raise place.error(f"'{entry}' must take one ivec2 and return a float, vec2, vec3 or vec4.")
