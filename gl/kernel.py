"""Wraps stages' passes into the GLSL of one dispatch.

The result defines `vec4 fs_main(ivec2 p, int plane)`, which either back end can run. Each stage's global
names get the prefix `fs<position>_`, so stages that share a kernel cannot clash.
"""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from string import Template

from floatscope.gl.language import scan
from floatscope.gl.language.parameter import Parameter
from floatscope.gl.language.stage import COMPONENTS, EDGES, Derived, Pass, Stage
from floatscope.gl.language.text import Line
from floatscope.gl.programs import Code, engine_code, generated
from floatscope.gl.tables import Table

CUT_SHORT = 0x7FC0DEAD  # the bits of a value whose loops llvmpipe ended early, as in engine/stage.glsl
PREVIOUS = -1  # in place of a slot: the value that the member before has just computed

Constant = bool | int | float | tuple[float, ...] | Table

_TYPES = {"float": "float", "int": "int", "bool": "bool", "choice": "int", "vec2": "vec2", "colour": "vec3"}
_EACH = re.compile(r"\bfor\s*\(\s*(\w+)\s+(\w+)\s*:\s*(\w+)\s*\)\s*\{")


@dataclass(frozen=True)
class Slot:
    """One input texture."""

    channels: int
    around: bool = False
    far: bool = False  # reads may lie more than one image size outside
    mapped: bool = False  # its values are scaled and shifted as they are read
    tile: tuple[int, int] | None = None  # the halo, where it is known and worth keeping in shared memory
    computed: str = ""  # the pass that fills its tile from that of slot 0, in place of a texture


@dataclass(frozen=True)
class Member:
    """One pass of one stage."""

    stage: Stage
    function: Pass
    slots: tuple[tuple[str, int], ...]  # for each image that it reads
    constants: tuple[tuple[str, Constant], ...]  # the parameters, derived values and tables to compile in


@dataclass(frozen=True)
class Kernel:
    members: tuple[Member, ...]
    slots: tuple[Slot, ...]
    channels: int  # of the result
    bottom_up: bool = False
    by_latitude: bool = False
    pixel_size: tuple[float, float] | None = None  # compiled in, where given

    @functools.cached_property
    def _hash(self) -> int:
        return hash((self.members, self.slots, self.channels, self.pixel_size))

    def __hash__(self) -> int:
        """Computed once: a kernel is looked up for every dispatch."""
        return self._hash

    @property
    def loops_freely(self) -> bool:
        """Whether it has a user's loops. The built-in stages are known to stay within llvmpipe's limit."""
        return any(not one.stage.group and one.function.names & {"for", "while"} for one in self.members)

    @property
    def components(self) -> int:
        last = self.members[-1].function
        return 1 if last.name == "process" else COMPONENTS[last.returns]


def prefix(position: int) -> str:
    return f"fs{position}_"


def code(kernel: Kernel, block: tuple[int, int] | None) -> Code:
    """`block` is the pixels of one work group, where the back end has shared memory."""
    tiled = _tiled_slots(kernel, block) if block else {}
    # A fused stage that sees colour needs every channel from the stages before it.
    mixes = any(member.function.sees_colour for member in kernel.members[1:])
    size = _literal("vec2", kernel.pixel_size) if kernel.pixel_size else "fs_ground.xy"
    lines = generated(FS_CHANNELS=kernel.channels, FS_BY_LATITUDE=kernel.by_latitude, FS_PIXEL_SIZE=size)
    edge = EDGES.index(kernel.members[0].stage.edge)  # only the first member can look around
    lines += [
        *generated(FS_LOOPS=kernel.loops_freely, FS_EDGE=edge, FS_UP=1 if kernel.bottom_up else -1),
        *engine_code("stage"),
    ]
    first = kernel.members[0]
    watched = dict(first.slots).get("at") if "present" in first.function.names else None
    lines += generated(f"#define FS_WATCHES fs_slot{watched}_holes") if watched in tiled else []
    for index, slot in enumerate(kernel.slots):
        halo = slot.tile if index in tiled and slot.tile else (0, 0)
        lines += _filled(
            "slot",
            slot=f"fs_slot{index}",
            channels=slot.channels,
            edge=edge if slot.around else -1,
            far=int(slot.far),
            mapped=int(slot.mapped),
            tiled=int(index in tiled),
            watched=int(index == watched),
            checked=int(not first.stage.group),  # the tests prove the built-in stages' halos
            type=tiled.get(index, "float"),
            halo=f"ivec2{halo}",
        )
    for position, member in enumerate(kernel.members):
        lines += _member(member, prefix(position), first=position == 0)

    lines += _prepare(kernel, tiled)
    lines += generated("vec4 fs_main(ivec2 p, int plane) {", "    fs_begin(p, plane);")
    for position, member in enumerate(kernel.members):
        call = f"{prefix(position)}{member.function.name}(p)"
        if member.function.name != "process":
            lines += generated(f"    return FS_CHECKED(fs_widen({call}));")
        elif member.function.returns == "vec3":
            alpha = f"{prefix(position)}at_channel(p, 3)" if kernel.channels > 3 else "0.0"
            lines += generated(f"    fs_value = vec4({call}, {alpha});")
        else:
            lines += generated(f"    {'FS_EACH_CHANNEL' if mixes else 'FS_THIS_CHANNEL'}({call})")
    return [*lines, *generated("    return FS_CHECKED(vec4(fs_pick(fs_value, plane % FS_CHANNELS)));", "}")]


def _prepare(kernel: Kernel, tiled: dict[int, str]) -> list[Line]:
    """What a work group does together before it computes its pixels."""
    lines: list[Line] = []
    calls = [f"fs_slot{index}_load(corner);" for index in tiled if not kernel.slots[index].computed]
    for index, slot in enumerate(kernel.slots):
        if slot.computed:
            name, function = f"fs_slot{index}", prefix(0) + slot.computed
            lines += _filled(
                "inner_pass", slot=name, function=function, type=tiled[index], halo=f"ivec2{slot.tile}"
            )
            calls += ["barrier();", f"{name}_compute(corner, plane);"]
    body = ["fs_begin(corner, plane);", *calls, "barrier();" if tiled else ""]
    return lines + generated("void fs_prepare(ivec2 corner, int plane) {", *body, "}")


def _image_types(stage: Stage) -> dict[str, str]:
    passes = {one.name: one.returns for one in stage.passes[:-1]}
    return {"at": "float", "other": "float", "original": "float", **passes}


def _tiled_slots(kernel: Kernel, block: tuple[int, int]) -> dict[int, str]:
    """The slots that fit into the 32 KiB of shared memory that every device has, with their types."""
    member, room, tiled = kernel.members[0], 32768 - 16, {}
    for image, index in member.slots:
        if index != PREVIOUS and index not in tiled and (halo := kernel.slots[index].tile):
            kind = _image_types(member.stage)[image].replace("vec3", "vec4")
            size = (block[0] + 2 * halo[0]) * (block[1] + 2 * halo[1]) * 4 * COMPONENTS[kind]
            if (
                size <= room or kernel.slots[-1].computed
            ):  # a pair that is too large fails to link, and is split
                room -= size
                tiled[index] = kind
    return tiled


def _filled(template: str, /, **values: object) -> list[Line]:
    return [replace(line, text=Template(line.text).substitute(values)) for line in engine_code(template)]


def _member(member: Member, prefix: str, *, first: bool) -> list[Line]:
    stage, constants, slots = member.stage, dict(member.constants), dict(member.slots)
    functions, variables = {"colour_at", *stage.names.functions}, set(stage.names.variables)
    lines: list[Line] = []
    for image, kind in _image_types(stage).items():
        reader = image if image in ("at", "other", "original") else f"{image}_at"
        functions.add(reader)
        if reader not in stage.names.functions:
            # The whole file must compile, so an image that this pass never reads still gets its functions.
            slot = slots.get(image, PREVIOUS)
            source = "fs_previous" if slot == PREVIOUS else f"fs_slot{slot}"
            lines += _filled("reader", name=prefix + reader, type=kind, slot=source)
    if "colour_at" not in stage.names.functions and "at" not in stage.names.functions:
        lines += _filled("colour_reader", prefix=prefix)
    if not first and "present" not in functions:  # what is known of the tile says nothing of its input
        functions.add("present")
        lines += generated(f"bool {prefix}present(float v) {{ return valid(v); }}")
    for parameter in stage.parameters.values():
        if parameter.kind != "formula":
            variables |= {parameter.name, *(f"{parameter.name}_{choice}" for choice in parameter.choices)}
            lines += generated(*_parameter(parameter, prefix, constants))
    for derived in stage.derived:
        if derived.table:
            functions.add(f"{derived.name}_at")
            variables.add(f"{derived.name}_count")
            lines += _filled("table", name=prefix + derived.name, type=derived.glsl_type)
        else:
            variables.add(derived.name)
            lines += generated(_declared(derived.glsl_type, derived.name, prefix, constants))

    tables = {one.name: one for one in stage.derived if one.table}
    body = _loops(stage.code, tables, constants)
    body = scan.rename(body, prefix, functions, variables, {*stage.names.macros, *stage.names.structs})
    return lines + [
        replace(line, text=text) for line, text in zip(stage.lines, body.split("\n"), strict=True)
    ]


def _parameter(parameter: Parameter, prefix: str, constants: dict[str, Constant]) -> Iterator[str]:
    yield _declared(_TYPES[parameter.kind], parameter.name, prefix, constants)
    for index, choice in enumerate(parameter.choices):
        yield f"const int {prefix}{parameter.name}_{choice} = {index};"


def _declared(glsl_type: str, name: str, prefix: str, constants: dict[str, Constant]) -> str:
    value = constants.get(name)
    if value is None or isinstance(value, Table):
        return f"uniform {glsl_type} {prefix}{name};"
    return f"const {glsl_type} {prefix}{name} = {_literal(glsl_type, value)};"


def _literal(glsl_type: str, value: float | tuple[float, ...]) -> str:
    parts = value if isinstance(value, tuple) else (value,)
    texts = (f"{part:.9e}" if glsl_type[0] in "fv" else str(int(part)) for part in parts)
    return f"{glsl_type}({', '.join(texts)})"


def _loops(code: str, tables: dict[str, Derived], constants: dict[str, Constant]) -> str:
    """Rewrites `for (TYPE item : table) {...}`, keeping every line's number.

    A table that is compiled in is unrolled here, because drivers unroll long loops only sometimes.
    """
    for loop in reversed(list(_EACH.finditer(code))):
        kind, item, name = loop.groups()
        if name not in tables:
            continue
        end = scan.closing(code, loop.end() - 1)
        body, table = code[loop.end() : end], constants.get(name)
        if isinstance(table, Table) and not re.search(r"#|\b(?:break|continue)\b", body):
            flat = " ".join(body.split())
            rows = (_literal(tables[name].glsl_type, row) for row in table.rows)
            text = (
                "{"
                + " ".join(f"{{ {kind} {item} = {row}; {flat} }}" for row in rows)
                + "\n" * body.count("\n")
            )
        else:
            index = f"fs_{item}_index"
            text = f"for (int {index} = 0; {index} < {name}_count; ++{index}) "
            text += f"{{ {kind} {item} = {name}_at({index});{body}"
        code = code[: loop.start()] + "\n" * loop[0].count("\n") + text + code[end:]
    return code
