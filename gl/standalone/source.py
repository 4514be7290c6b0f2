"""The GLSL that is compiled for a plain shader."""

from dataclasses import replace

from ..device.programs import Code, engine_code, generated
from ..graph import supplied
from ..language import symbols
from ..language.interface import IN_BLOCK
from ..language.stage import Stage


def own(name: str) -> Code:
    """One of shaders/plain/."""
    return [replace(line, file=f"engine/{name}.glsl") for line in engine_code(f"../plain/{name}")]


def uniform_name(stage: Stage, parameter: str) -> str:
    assert stage.plain
    return IN_BLOCK + parameter if parameter in stage.plain.in_blocks else parameter


def facts(stage: Stage) -> list[str]:
    """Those of the engine's names that the shader uses, and declares nowhere itself."""
    assert stage.plain
    names, plain = stage.names, stage.plain
    declared = {*names.variables, *names.functions, *names.macros, *plain.members, *plain.sizes}
    declared |= {*stage.parameters, *(one.name for one in stage.derived)} & {"layer_step"}
    if plain.toy:  # it knows none of them
        return []
    return [name for name in symbols.facts() if name in stage.passes[0].names and name not in declared]


def _renamed(stage: Stage) -> str:
    """Its code, with other names for what the engine wraps or declares too."""
    code, names = stage.tokens, stage.names
    new = {f"gl_{name}": f"fs_{name}" for name in ("WorkGroupID", "GlobalInvocationID", "NumWorkGroups")}
    # A shader from elsewhere may have its own idea of these.
    new |= {name: f"fs0_{name}" for name in {"valid", "missing"} & {*names.functions, *names.variables}}
    edits = [(index, index + 1, text) for name, text in new.items() for index in code.find(name)]
    return code.edited([*edits, *((index, index + 1, "fs_main") for index in code.find("main", "("))])


def code(stage: Stage) -> Code:
    plain = stage.plain
    assert plain
    head = [
        f"#undef {name}"
        for name in ("NO_DATA", "INFINITY")
        if name in {*stage.names.macros, *stage.names.variables}
    ]
    head += [f"uniform {symbols.facts()[name]} {name};" for name in facts(stage) if name != "pixel_size"]
    head += [f"uniform {kind} {name};" for name, kind in plain.sizes.items()]
    for one in stage.parameters.values():
        if one.kind != "formula":
            head.append(f"uniform {one.glsl_type} {uniform_name(stage, one.name)};")
            head += [f"const int {one.name}_{choice} = {index};" for index, choice in enumerate(one.choices)]
    head += [f"uniform {one.glsl_type} {uniform_name(stage, one.name)};" for one in stage.derived]
    if plain.result and plain.result.name == "fs_colour":
        head.append("layout(location = 0) out vec4 fs_colour;")

    starts = [f"{name} = fs_coordinate;" for name in plain.coordinates]
    measures = "pixel_size" in facts(stage)
    starts += ["pixel_size = fs_pixel_size_at(fs_pixel);"] * measures
    body = _renamed(stage)
    lines = [replace(line, text=text) for line, text in zip(stage.lines, body.split("\n"), strict=True)]
    return [
        *(lines[index] for index in plain.extensions),
        *generated(FS_COMPUTE=plain.compute, FS_START=" ".join(starts)),
        *engine_code("common"),
        *supplied.code([stage]),
        *own("head"),
        *([*engine_code("ground"), *own("pixel_size")] if measures else []),
        *generated(*head),
        *([*generated(FS_OTHER=len(plain.readers) > 1), *own("shadertoy")] if plain.toy else []),
        *(line for index, line in enumerate(lines) if index not in plain.extensions),
        *own("shadertoy_main" if plain.toy else "main"),
    ]
