"""Wraps stages' passes into the GLSL of one dispatch.

The result defines `vec4 fs_main(ivec2 p, int plane)`, which either back end can run. Each stage's global
names get the prefix `fs<position>_`, so stages that share a kernel cannot clash.
"""

from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from ..device.programs import Code, engine_code, filled, generated
from ..device.tables import Table
from ..device.work_groups import Block
from ..graph import supplied
from ..graph.arguments import Constant
from ..graph.calls import ALONG
from ..language.glsl_scan import Renaming, pruned
from ..language.parameter import Parameter
from ..language.stage import EDGES
from ..language.text import Line
from . import shared_memory, table_loops
from .kernel import PREVIOUS, Kernel, Member, prefix_of


class _Copy(NamedTuple):
    """A member's code, compiled for one use. Drivers fold constants far better than they drop branches."""

    prefix: str
    shared: Container[int] = ()  # the slots that it reads from shared memory
    relative: bool = False  # it is called for pixel (0, 0), so its positions are offsets, and constants
    whole: bool = False  # it serves where there are no holes
    form: str = "pixel"  # as in Kernel

    def call(self, function: str, position: str, *more: str) -> str:
        return f"{self.prefix}{function}({', '.join(('ivec2(0)' if self.relative else position, *more))})"


def code(kernel: Kernel, block: Block | None) -> Code:
    """There is a `block` where the back end has shared memory."""
    first, shared = kernel.members[0], shared_memory.tiles(kernel, block) if block else {}
    lines = _surroundings(kernel)
    for position, member in enumerate(kernel.members):
        lines += _declarations(member, prefix_of(position))
    followers = [_Copy(prefix_of(position)) for position in range(1, len(kernel.members))]
    for position, copy in enumerate(followers, 1):
        lines += _body(kernel.members[position], prefix_of(position), copy)
    lines += shared_memory.declarations(kernel, block, shared) if block else []
    relative = bool(shared) and first.function.relative
    for suffix in ("", "_whole") if shared_memory.watched(kernel, shared) is not None else ("",):
        # By the time of the second of two joined passes, the tile of their input has moved on.
        tiles = [index for index in shared if not kernel.inner or index == kernel.inner_slot]
        copy = _Copy(f"fs0{suffix[1:]}_", tiles, relative, bool(suffix))
        lines += _body(first, prefix_of(0), copy) + _main(kernel, f"fs_main{suffix}", [copy, *followers])
        if kernel.inner:
            copy = _Copy(f"fs0inner{suffix[1:]}_", [0], relative, bool(suffix))
            lines += _body(first, prefix_of(0), copy)
            lines += generated(f"#define fs_inner{suffix} {copy.call(kernel.inner, 'fs_p')}")
    return [*lines, *(shared_memory.teamwork(kernel, block, shared) if block and shared else [])]


def form_code(kernel: Kernel) -> Code:
    """For a run it defines `fs_run`, and for a team `fs_team`, in place of `fs_main`."""
    (member,), prefix = kernel.members, prefix_of(0)
    lines = _surroundings(kernel) + _declarations(member, prefix)
    function = f"{prefix}{member.function.function}_{kernel.form}"
    if kernel.form == "team":
        return [*lines, *_body(member, prefix, _Copy(prefix, form="team")), *generated(fs_team=function)]
    lines += _body(member, prefix, _Copy(prefix, form="run"))
    return lines + filled("run", function=function, type=member.function.returns)


def _surroundings(kernel: Kernel) -> list[Line]:
    size = _literal("vec2", kernel.pixel_size) if kernel.pixel_size else "fs_ground.xy"
    edge = EDGES.index(kernel.members[0].stage.edge)  # only the first member can look around
    right, up, projection, turned = kernel.ground
    lines = [
        *generated(
            FS_CHANNELS=kernel.channels, FS_LOOPS=kernel.loops_freely, FS_EDGE=edge, FS_PIXEL_SIZE=size
        ),
        *generated(FS_RIGHT=right, FS_UP=up, FS_PROJECTION=projection, FS_TURNED=turned),
        *generated(FS_SQUARE=kernel.square),
        *engine_code("ground"),
        *engine_code("stage"),
        *(engine_code("locate") if kernel.members[0].function.grid else ()),
        *supplied.code([member.stage for member in kernel.members]),
    ]
    for index, slot in enumerate(kernel.slots):
        lines += filled(
            "slot",
            slot=f"fs_slot{index}",
            channels=slot.channels,
            edge=edge if slot.around else -1,
            far=int(slot.far),
            mapped=int(slot.mapped),
            moved=slot.moved,
            packed=slot.packed,
        )
    return lines


def _main(kernel: Kernel, name: str, copies: list[_Copy]) -> list[Line]:
    # A fused stage that sees colour needs every channel from the stages before it.
    mixes = any(member.function.sees_colour for member in kernel.members[1:])
    lines = generated(f"vec4 {name}(ivec2 p, int plane) {{", "    fs_begin(p, plane);")
    for member, copy in zip(kernel.members, copies, strict=True):
        call = copy.call(member.function.function, "p")
        if not member.function.fills_planes:
            return lines + generated(f"    return FS_CHECKED(fs_widen({call}));", "}")
        if member.function.returns == "vec3":
            alpha = copy.call("at_channel", "p", "3") if kernel.channels > 3 else "0.0"
            lines += generated(f"    fs_value = vec4({call}, {alpha});")
        else:
            call = (
                f"(channel == 3 ? {copy.call('at_channel', 'p', '3')} : {call})"
                if member.keeps_alpha
                else call
            )
            lines += generated(f"    {'FS_EACH_CHANNEL' if mixes else 'FS_THIS_CHANNEL'}({call})")
    return lines + generated("    return FS_CHECKED(vec4(fs_pick(fs_value, plane % FS_CHANNELS)));", "}")


def _declarations(member: Member, prefix: str) -> list[Line]:
    """Of the parameters, derived values and tables."""
    constants, lines = dict(member.constants), []
    for parameter in member.stage.parameters.values():
        if parameter.kind not in ("formula", "frequencies"):
            lines += generated(*_parameter(parameter, prefix, constants))
    for derived in member.stage.derived:
        if derived.table:
            lines += filled("table", name=prefix + derived.name, type=derived.glsl_type)
        else:
            lines += generated(_declared(derived.glsl_type, derived.name, prefix, constants))
    return lines


def _body(member: Member, prefix: str, copy: _Copy) -> list[Line]:
    """The stage's own code and its readers. `prefix` is that of its declarations."""
    stage, names = member.stage, member.stage.names
    tables: dict[str, list[str] | None] = {one.name: None for one in stage.derived if one.table}
    types = {one.name: one.glsl_type for one in stage.derived}
    for name, value in member.constants:
        if isinstance(value, Table):
            tables[name] = [_literal(types[name], row) for row in value.rows]
    declared = {f"{one.name}_count" if one.table else one.name for one in stage.derived}
    for one in stage.parameters.values():
        if one.kind not in ("formula", "frequencies"):
            declared |= {one.name, *(f"{one.name}_{choice}" for choice in one.choices)}
    lines, readers = _readers(member, copy)
    code = stage.tokens
    if stage.has_forms:  # its other functions may need another form, or runs of another size
        entry = member.function.function + ("" if copy.form == "pixel" else f"_{copy.form}")
        code = pruned(code, names.functions.keys() - names.reach(entry), shared=copy.form == "team")
    functions = _prefixed(prefix, (f"{name}_at" for name in tables))
    functions |= _prefixed(copy.prefix, (*readers, *names.functions))
    variables = _prefixed(prefix, declared) | _prefixed(copy.prefix, names.variables)
    renaming = Renaming(
        functions,
        functions | variables if stage.has_forms else variables,  # there a macro can be given a function
        _prefixed(copy.prefix, (*names.macros, *names.structs)),
    )
    body = table_loops.rewritten(code, tables, renaming)
    return lines + [
        replace(line, text=text) for line, text in zip(stage.lines, body.split("\n"), strict=True)
    ]


def _prefixed(prefix: str, names: Iterable[str]) -> dict[str, str]:
    return {name: prefix + name for name in names}


def _readers(member: Member, copy: _Copy) -> tuple[list[Line], set[str]]:
    """The functions that read its images, where it has none of its own by that name, and their names."""
    stage, slots, own = member.stage, dict(member.slots), member.stage.names.functions
    offset, place = ("p", "fs_p + p") if copy.relative else ("p - fs_p", "p")
    lines: list[Line] = []
    names = {"colour_at", "present"}
    for image, kind in stage.image_types.items():
        reader = image if image in ("at", "other", "original") else f"{image}_at"
        names.add(reader)
        if reader not in own:
            # The whole file must compile, so an image that this pass never reads still gets its functions.
            slot = slots.get(image)
            source, along = _slot_name(slot), _slot_name(slots.get(image + ALONG, slot))
            read = (
                f"{source}_near({offset})" if slot in copy.shared else f"{source}_fetch({place}, fs_layer, c)"
            )
            lines += filled(
                "reader", name=copy.prefix + reader, type=kind, slot=along, read=read, position=place
            )
        if copy.form == "run" and image in slots and f"{reader}_run" not in own:
            names.add(f"{reader}_run")
            lines += filled(
                "run_reader",
                name=f"{copy.prefix}{reader}_run",
                type=kind,
                slot=_slot_name(slots[image]),
                gathers=int(kind == "float"),
            )
        if copy.form == "run" and kind == "float" and f"{reader}_hold" in member.function.names - own.keys():
            names |= {f"{reader}_hold", f"{reader}_held"}
            lines += filled("run_holder", name=copy.prefix + reader, slot=_slot_name(slots[image]))
    if copy.form != "pixel":
        lines += generated("#define visit(q) fs_measure(q)")
    if copy.form == "team":
        lines += generated(
            "#define members FS_MEMBERS",
            "#define member int(gl_LocalInvocationIndex)",
            "#define put(q, value) fs_put(q, fs_widen(value))",
        )
    if "colour_at" not in own and "at" not in own:
        lines += filled("colour_reader", prefix=copy.prefix)
    if stage.reads_channels:
        names.add("channels_at")
        lines += filled("channels_reader", prefix=copy.prefix)
    if "present" not in own:
        lines += generated(
            f"bool {copy.prefix}present(float v) {{ return {'true' if copy.whole else 'valid(v)'}; }}"
        )
    return lines, names


def _slot_name(slot: int | None) -> str:
    return "fs_absent" if slot is None else "fs_previous" if slot == PREVIOUS else f"fs_slot{slot}"


def _parameter(parameter: Parameter, prefix: str, constants: dict[str, Constant]) -> Iterator[str]:
    yield _declared(parameter.glsl_type, parameter.name, prefix, constants)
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
