"""What a plain shader, one with its own `main`, asks of the engine: images, buffers, inputs and outputs.

Each such declaration is rewritten where it stands, with the engine's bindings, so line numbers hold.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from ..errors import FloatscopeError
from . import buffer_layout, glsl_scan
from .expression import Expression
from .stage import COMPONENTS
from .text import Line

MAX_BLOCKS = 8  # OpenGL's least
IN_BLOCK = "fs_block_"  # prefixes a parameter that the shader reads as `instance.name`

_LAYOUT = re.compile(r"\blayout\s*\(([^;{]*?)\)(?=\s*[A-Za-z_])")
_DECORATION = re.compile(r"\b(?:highp|mediump|lowp|smooth|flat|noperspective|centroid|invariant)\b")
_MEMORY = re.compile(r"\b(?:coherent|volatile|restrict|readonly|writeonly)\b")
_BLOCK = re.compile(r"(uniform|buffer|in|out)\s+(\w+)\s*\{(.*)\}\s*(\w*)\s*(\[.*\])?", re.DOTALL)
_LEGACY = {"texture2D": "texture", "gl_FragColor": "fs_colour"}


@dataclass(frozen=True)
class Port:
    """A sampler, an image, or a fragment shader's output."""

    name: str
    kind: str  # "sampler", "image" or "out"
    components: int  # 0 where the declaration leaves that to the input
    array: bool = False
    image: str = ""  # what it holds at the start: "at", "other", or "" for no data


@dataclass
class Interface:
    compute: bool = False
    readers: list[Port] = field(default_factory=list)
    result: Port | None = None  # with none, the shader only measures and its input passes on
    blocks: list[buffer_layout.BufferBlock] = field(default_factory=list)  # by binding
    coordinates: list[str] = field(default_factory=list)  # the variables that take the texture coordinate
    sizes: dict[str, str] = field(default_factory=dict)  # the uniforms that take the image's size, and types
    in_blocks: set[str] = field(default_factory=set)
    extensions: list[int] = field(default_factory=list)  # the lines that must come before all code
    linear: bool = False
    invocations: Expression | None = None
    contents: Mapping[str, buffer_layout.Array] = field(default_factory=dict)  # from Python, by member

    @property
    def ports(self) -> list[Port]:
        return [*self.readers, *filter(None, [self.result])]

    @property
    def members(self) -> dict[str, buffer_layout.BufferMember]:
        return {member.name: member for block in self.blocks for member in block.members}

    @property
    def modern(self) -> bool:
        """Whether it needs OpenGL 4.3."""
        return self.compute or bool(self.blocks) or any(port.kind == "image" for port in self.ports)


def read(lines: tuple[Line, ...], code: str) -> tuple[Interface, str]:
    """The interface, and the code to compile. Parameters are left as uniforms, one a line."""
    return _Reader(lines, code).read()


def with_lengths(found: Interface, lines: tuple[Line, ...], known: frozenset[str]) -> None:
    """Reads `// length: formula` after each open array."""
    for index, block in enumerate(found.blocks):
        last = block.members[-1]
        pattern = re.compile(rf"[^/]*\b{last.name.rpartition('.')[2]}\s*\[\s*\][^/]*//\s*length\s*:(.*)")
        start = next(i for i, line in enumerate(lines) if line is block.line)
        for line in lines[start : start + block.rows] if last.open else ():
            if formula := pattern.match(line.text):
                with line.blamed():
                    last = replace(last, length=Expression.parse(formula[1].strip(), known))
        found.blocks[index] = replace(block, members=(*block.members[:-1], last))


class _Reader:
    def __init__(self, lines: tuple[Line, ...], code: str) -> None:
        self._lines, self._found = lines, Interface()
        self._code = re.sub(rf"\b(?:{'|'.join(_LEGACY)})\b", lambda word: _LEGACY[word[0]], code)
        self._instances: list[str] = []  # of uniform blocks

    def read(self) -> tuple[Interface, str]:
        found, code = self._found, self._code
        found.compute = bool(re.search(r"\blayout\s*\([^;{]*\blocal_size_[xyz]\b", code))
        pieces, done = [], 0
        for start, stop in _statements(code):
            line = self._lines[code.count("\n", 0, start)]
            with line.blamed():
                text = self._rewritten(code[start:stop], line)
            pieces += [code[done:start], text, "\n" * (code.count("\n", start, stop) - text.count("\n"))]
            done = stop
        code = "".join([*pieces, code[done:]])
        for instance in self._instances:
            code = re.sub(rf"(?<![\w.]){instance}[ \t]*\.[ \t]*", IN_BLOCK, code)
        if "fs_colour" in code:
            found.result = Port("fs_colour", "out", 4)
        found.extensions = [
            i for i, row in enumerate(code.split("\n")) if re.match(r"\s*#\s*extension\b", row)
        ]
        self._assign_inputs()
        return found, code

    def _rewritten(self, statement: str, line: Line) -> str:
        layout = ",".join(_LAYOUT.findall(statement.partition("{")[0]))
        head, brace, rest = statement.partition("{")
        memory = " ".join(_MEMORY.findall(head))
        for pattern in (_LAYOUT, _DECORATION, _MEMORY):
            head = pattern.sub(lambda word: "\n" * word[0].count("\n"), head)
        bare = (head + brace + rest).removesuffix(";")
        if block := _BLOCK.fullmatch(bare.strip()):
            kind, name, body, instance, several = block.groups()
            if several or kind == "out":
                raise FloatscopeError("A block cannot be an array or an output. Write 'out vec4 colour;'.")
            lead = "\n" * head.count("\n")
            if kind == "uniform":
                return lead + self._parameters(body, instance)
            if kind == "in":
                return self._inputs(body, instance, name)
            qualifiers = self._buffer(body, instance, layout, memory, line, statement.count("\n") + 1)
            return f"{qualifiers} {memory} buffer {name}{lead} {{{body}}} {instance};"
        words = re.fullmatch(r"(uniform|in|varying|out)\s+(\w+)\s+(.*)", bare.strip(), re.DOTALL)
        if not words:
            return statement
        storing, kind, name = words[1], words[2], words[3].strip()
        if storing in ("in", "varying"):
            return self._inputs(f"{kind} {name};")
        if storing == "out":
            if kind not in ("float", "vec3", "vec4") or not name.isidentifier():
                raise FloatscopeError("The output must be one float, vec3 or vec4.")
            self._set_result(Port(name, "out", COMPONENTS[kind]))
            return f"layout(location = 0) out {kind} {name};"
        if re.search("sampler|image|atomic_uint", kind):
            return self._port(kind, name, layout, memory)
        if kind in ("vec2", "ivec2") and re.fullmatch(r"image_size|(?:i|u_?)?[rR]esolution", name):
            self._found.sizes[name] = kind
            return ""
        return f"{bare.strip()};"

    def _parameters(self, body: str, instance: str) -> str:
        if instance:
            self._instances.append(instance)
            self._found.in_blocks.update(re.findall(r"(\w+)\s*(?:=[^;]*)?;", body))
        return re.sub(r"[^\s;][^;]*;", r"uniform \g<0>", _DECORATION.sub("", _LAYOUT.sub("", body)))

    def _inputs(self, body: str, instance: str = "", block: str = "") -> str:
        """There is no vertex shader: the inputs become globals, which plain/main.glsl fills."""
        body = _DECORATION.sub("", _LAYOUT.sub("", body))
        for kind, name, sizes in buffer_layout.declarations(body):
            uses = re.findall(rf"\b{instance}\s*\.\s*{name}\b" if instance else rf"\b{name}\b", self._code)
            if kind == "vec2" and not sizes:
                self._found.coordinates.append(f"{instance}.{name}" if instance else name)
            elif len(uses) > (not instance):
                raise FloatscopeError(f"Nothing feeds '{name}': the only input is a vec2 texture coordinate.")
        return f"struct {block} {{{body}}} {instance};" if instance else body

    def _buffer(self, body: str, instance: str, layout: str, memory: str, line: Line, rows: int) -> str:
        if "row_major" in layout or _LAYOUT.search(body):
            raise FloatscopeError("A buffer's members follow std430 or std140, with no layout of their own.")
        if len(self._found.blocks) == MAX_BLOCKS:
            raise FloatscopeError(f"A shader can have at most {MAX_BLOCKS} buffers.")
        structs = dict(re.findall(r"\bstruct\s+(\w+)\s*\{([^}]*)\}", self._code))
        packing = "std140" if "std140" in layout else "std430"
        members = buffer_layout.Types(structs, self._count, std140=packing == "std140").members(body)
        named = tuple(replace(one, name=f"{instance}.{one.name}") if instance else one for one in members)
        self._found.blocks.append(buffer_layout.BufferBlock(named, "readonly" not in memory, line, rows))
        return f"layout({packing}, binding = {len(self._found.blocks) - 1})"

    def _count(self, size: str) -> int:
        pattern = r"#\s*define[ \t]+(\w+)[ \t]+(.+)|\bconst\s+u?int\s+(\w+)\s*=([^;]+);"
        definitions: dict[str, set[str]] = {}
        for macro, text, constant, value in re.findall(pattern, self._code):
            definitions.setdefault(macro or constant, set()).add(text.strip() if macro else f"({value})")
        constants = {name: texts.pop() for name, texts in definitions.items() if len(texts) == 1}
        text = size
        for _ in range(8):
            text = re.sub(r"\b[A-Za-z_]\w*", lambda word: constants.get(word[0], word[0]), text[:1000])
        try:
            text = re.sub(r"(?<=\d)[uU]\b|\bu?int\b", "", " ".join(text.split())).replace("/", "//")
            return int(Expression.parse(text, frozenset())({}))
        except (FloatscopeError, TypeError):
            raise FloatscopeError(f"Give the size '{size}' as plain arithmetic on constants.") from None

    def _port(self, kind: str, name: str, layout: str, memory: str) -> str:
        known = re.fullmatch(r"(sampler|image)2D(Array)?", kind)
        if not known or not name.isidentifier():
            raise FloatscopeError(
                "Declare one sampler2D, sampler2DArray, image2D or image2DArray a line. "
                "Integers and counters go into a buffer."
            )
        if known[1] == "sampler":
            self._found.readers.append(Port(name, "sampler", 0, bool(known[2])))
            return f"uniform {kind} {name};"
        # Whatever precision it asks for, values stay float32.
        format = re.search(r"\b(r|rg|rgba)\d+(?:f|_snorm)?\b", layout)
        port = Port(name, "image", (1 if format[1] == "r" else 4) if format else 0, bool(known[2]))
        stores = re.search(rf"\bimage(?:Store|Atomic\w+)\s*\(\s*{name}\b", self._code)
        if "writeonly" in memory or stores:
            self._set_result(replace(port, image="" if "writeonly" in memory else "at"))
        else:
            self._found.readers.append(port)
            memory += "" if "readonly" in memory else " readonly"  # so that a store by a macro is an error
        binding = 0 if "writeonly" in memory or stores else len(self._found.readers)
        stored = "r32f" if port.components == 1 else "rgba32f"
        return f"layout({stored}, binding = {binding}) {memory} uniform {kind} {name};"

    def _set_result(self, port: Port) -> None:
        if port.kind != ("image" if self._found.compute else "out"):
            raise FloatscopeError("A compute shader writes to an image, and a fragment shader to an 'out'.")
        if self._found.result:
            raise FloatscopeError(f"A stage has one result, and '{self._found.result.name}' is that already.")
        self._found.result = port

    def _assign_inputs(self) -> None:
        found, file = self._found, self._lines[-1].file
        readers = sorted(found.readers, key=lambda port: port.name == "other")
        images = {port.name: "other" if i or port.name == "other" else "at" for i, port in enumerate(readers)}
        if len(readers) > 2:
            raise FloatscopeError(f"{file}: A stage has two inputs at most, and this reads {len(readers)}.")
        found.readers = [replace(port, image=images[port.name]) for port in found.readers]
        if not found.result and not found.blocks:
            raise FloatscopeError(
                f"{file}: This shader gives no result. A fragment shader needs 'out vec4 colour;', and a "
                "compute shader a local size and an image or a buffer to write to."
            )


def _statements(code: str) -> Iterator[tuple[int, int]]:
    """The spans of the global declarations, less functions and the preprocessor's lines."""
    code = re.sub(r"(?m)^[ \t]*#(?:\\\n|[^\n])*", lambda directive: " " * len(directive[0]), code)
    start = position = 0
    while mark := re.compile(r"[;{]").search(code, position):
        head = code[start : mark.start()]
        position = mark.end() if mark[0] == ";" else glsl_scan.closing(code, mark.start()) + 1
        if mark[0] == ";":
            yield start + len(head) - len(head.lstrip()), position
        if mark[0] == ";" or head.rstrip().endswith(")"):
            start = position
