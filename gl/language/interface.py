"""What a plain shader, one with its own `main`, asks of the engine: images, buffers, inputs and outputs.

Each such declaration is rewritten where it stands, with the engine's bindings, so line numbers hold.
"""

import functools
import re
from bisect import bisect
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice

from ..errors import FloatscopeError
from . import buffer_layout, directives, glsl_scan
from .expression import Expression
from .stage import COMPONENTS
from .text import Line
from .tokens import Tokens, is_name, is_number

MAX_BLOCKS = 8  # OpenGL's least
IN_BLOCK = "fs_block_"  # prefixes a parameter that the shader reads as `instance.name`

_DECORATIONS = (*buffer_layout.PRECISIONS, "smooth", "flat", "noperspective", "centroid", "invariant")
_SIZE = re.compile(r"image_size|(?:i|u_?)?[rR]esolution")  # the names that shaders give the image's size
_FORMAT = re.compile(r"(r|rg|rgba)\d+(?:f|_snorm)?")
_MAX_SIZE_WORDS = 1000  # in an array's size, once its constants are put in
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
    toy: bool = False  # it is from Shadertoy; see shadertoy.py
    timed: bool = False  # it reads Shadertoy's clock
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


def read(lines: tuple[Line, ...], code: Tokens) -> tuple[Interface, Tokens]:
    """The interface, and the code to compile. Parameters are left as uniforms, one a line."""
    return _Reader(lines, code).read()


def with_lengths(found: Interface, lines: tuple[Line, ...], known: frozenset[str]) -> None:
    """Reads `// length: formula` after each open array."""
    for index, block in enumerate(found.blocks):
        last = block.members[-1]
        start = next(i for i, line in enumerate(lines) if line is block.line)
        for line in lines[start : start + block.rows] if last.open else ():
            code, slashes, remark = line.text.partition("//")
            formula = directives.length_in(slashes + remark)
            if formula is not None and Tokens.of(code).find(last.name.rpartition(".")[2], "[", "]"):
                with line.blamed():
                    last = replace(last, length=Expression.parse(formula, known))
        found.blocks[index] = replace(block, members=(*block.members[:-1], last))


class _Reader:
    def __init__(self, lines: tuple[Line, ...], code: Tokens) -> None:
        self._lines, self._found = lines, Interface()
        self._code = Tokens([_LEGACY.get(word, word) for word in code], code.gaps)
        self._instances: set[str] = set()  # of uniform blocks

    def read(self) -> tuple[Interface, Tokens]:
        found, code = self._found, self._code
        layouts = (code[index] for span in _layouts(code) for index in span)
        found.compute = not {"local_size_x", "local_size_y", "local_size_z"}.isdisjoint(layouts)
        edits = []
        for start, stop in _statements(code):
            line = self._lines[code.rows[start]]
            with line.blamed():
                text = self._rewritten(Tokens.of(code.text(start, stop - 1) + code.gaps[stop - 1]), line)
            edits += [] if text is None else [(start, stop, text)]
        code = Tokens.of(code.edited(edits))
        members = [i for name in self._instances for i in code.uses(name) if code[i + 1] == "."]
        code = Tokens.of(code.edited((i, i + 3, IN_BLOCK + code[i + 2]) for i in members))
        if "fs_colour" in code.names:
            found.result = Port("fs_colour", "out", 4)
        found.extensions = [
            code.rows[one.start] for one in code.directives if code[one.start + 1] == "extension"
        ]
        self._assign_inputs()
        return found, code

    def _rewritten(self, statement: Tokens, line: Line) -> str | None:
        """`statement` lacks its semicolon. None leaves it as it is."""
        brace = next(iter(statement.find("{")), len(statement))
        head = statement.part(0, brace)
        layout = [head[index] for span in _layouts(head) for index in span]
        memory = " ".join(word for word in head if word in buffer_layout.MEMORY)
        bare = _undecorated(head, *buffer_layout.MEMORY)
        storing, kind = bare[0], bare[1]
        if not is_name(kind):
            return None
        end = statement.closing(brace)
        if len(bare) == 2 and storing in ("uniform", "buffer", "in", "out") and statement[end] == "}":
            body, instance = statement.part(brace + 1, end), statement[end + 1]
            if "[" in (instance, statement[end + 2]) or storing == "out":
                raise FloatscopeError("A block cannot be an array or an output. Write 'out vec4 colour;'.")
            if len(statement) > end + 1 + is_name(instance):
                return None
            lead = "\n" * statement.rows[brace]
            if storing == "uniform":
                return lead + self._parameters(_undecorated(body), instance)
            if storing == "in":
                return self._inputs(_undecorated(body), instance, kind)
            qualifiers = self._buffer(body, instance, layout, memory, line, statement.rows[-1] + 1)
            return f"{qualifiers} {memory} buffer {kind}{lead} {{{body}}} {instance};"
        if storing not in ("uniform", "in", "varying", "out") or not is_name(bare[2]):
            return None
        bare = Tokens.of(f"{bare}{statement.text(brace, len(statement))}")
        name = bare.text(2, len(bare))
        if storing in ("in", "varying"):
            return self._inputs(Tokens.of(f"{kind} {name};"))
        if storing == "out":
            if kind not in ("float", "vec3", "vec4") or not is_name(name):
                raise FloatscopeError("The output must be one float, vec3 or vec4.")
            self._set_result(Port(name, "out", COMPONENTS[kind]))
            return f"layout(location = 0) out {kind} {name};"
        if any(opaque in kind for opaque in ("sampler", "image", "atomic_uint")):
            return self._port(kind, name, layout, memory)
        if kind in ("vec2", "ivec2") and _SIZE.fullmatch(name):
            self._found.sizes[name] = kind
            return ""
        return f"{bare.text(0, len(bare))};"

    def _parameters(self, body: Tokens, instance: str) -> str:
        members = [span for span in body.split(range(len(body)), ";") if span and span.stop < len(body)]
        if instance:
            self._instances.add(instance)
            self._found.in_blocks.update(body[body.split(span, "=")[0].stop - 1] for span in members)
        return body.edited((span.start, span.start + 1, f"uniform {body[span.start]}") for span in members)

    def _inputs(self, body: Tokens, instance: str = "", block: str = "") -> str:
        """There is no vertex shader: the inputs become globals, which plain/main.glsl fills."""
        code = self._code
        for kind, name, sizes in buffer_layout.declarations(body):
            if kind == "vec2" and not sizes:
                self._found.coordinates.append(f"{instance}.{name}" if instance else name)
            elif sum(not instance or code[i - 2] + code[i - 1] == f"{instance}." for i in code.find(name)) > (
                not instance
            ):
                raise FloatscopeError(f"Nothing feeds '{name}': the only input is a vec2 texture coordinate.")
        return f"struct {block} {{{body}}} {instance};" if instance else str(body)

    def _buffer(
        self, body: Tokens, instance: str, layout: list[str], memory: str, line: Line, rows: int
    ) -> str:
        if "row_major" in layout or _layouts(body):
            raise FloatscopeError("A buffer's members follow std430 or std140, with no layout of their own.")
        if len(self._found.blocks) == MAX_BLOCKS:
            raise FloatscopeError(f"A shader can have at most {MAX_BLOCKS} buffers.")
        structs = {
            name: self._code.part(span.start, span.stop) for name, span in glsl_scan.structs(self._code)
        }
        packing = "std140" if "std140" in layout else "std430"
        members = buffer_layout.Types(structs, self._count, std140=packing == "std140").members(body)
        named = tuple(replace(one, name=f"{instance}.{one.name}") if instance else one for one in members)
        self._found.blocks.append(buffer_layout.BufferBlock(named, "readonly" not in memory, line, rows))
        return f"layout({packing}, binding = {len(self._found.blocks) - 1})"

    @functools.cached_property
    def _constants(self) -> dict[str, tuple[str, ...]]:
        """The words of each macro and each constant integer that has only one definition."""
        code, definitions = self._code, dict[str, set[tuple[str, ...]]]()
        for name, macros in glsl_scan.macros(code).items():
            definitions[name] = {
                tuple(one) for one in macros if one and glsl_scan.macro_parameters(one) is None
            }
        ends = code.find(";")
        for index in (*code.find("const", "int"), *code.find("const", "uint")):
            if code[index + 3] == "=" and (end := bisect(ends, index)) < len(ends):
                value = code.words[index + 4 : min(ends[end], index + 4 + _MAX_SIZE_WORDS)]
                definitions.setdefault(code[index + 2], set()).add(("(", *value, ")"))
        return {name: texts.pop() for name, texts in definitions.items() if len(texts) == 1}

    def _count(self, size: Tokens) -> int:
        words = size.words
        for _ in range(8):
            expanded = (part for word in words for part in self._constants.get(word, (word,)))
            words = list(islice(expanded, _MAX_SIZE_WORDS))
        spelt = {"/": "//", "int": "", "uint": ""}  # as Python has them
        formula = " ".join(word.rstrip("uU") if is_number(word) else spelt.get(word, word) for word in words)
        if len(words) < _MAX_SIZE_WORDS and not {"for", "range"}.intersection(words):
            with suppress(FloatscopeError, TypeError, ValueError, OverflowError):
                return int(Expression.parse(formula, ())({}))
        raise FloatscopeError(f"Give the size '{size}' as plain arithmetic on constants.")

    @functools.cached_property
    def _stored(self) -> set[str]:
        """The images that the code writes to."""
        code = self._code
        writers = (name for name in code.names if name == "imageStore" or name.startswith("imageAtomic"))
        return {code[index + 2] for name in writers for index in code.find(name, "(")}

    def _port(self, kind: str, name: str, layout: list[str], memory: str) -> str:
        flat, array = kind.removesuffix("Array"), kind.endswith("Array")
        if flat not in ("sampler2D", "image2D") or not is_name(name):
            raise FloatscopeError(
                "Declare one sampler2D, sampler2DArray, image2D or image2DArray a line. "
                "Integers and counters go into a buffer."
            )
        if flat == "sampler2D":
            self._found.readers.append(Port(name, "sampler", 0, array))
            return f"uniform {kind} {name};"
        # Whatever precision it asks for, values stay float32.
        format = next(filter(None, map(_FORMAT.fullmatch, layout)), None)
        port = Port(name, "image", (1 if format[1] == "r" else 4) if format else 0, array)
        written = "writeonly" in memory or name in self._stored
        if written:
            self._set_result(replace(port, image="" if "writeonly" in memory else "at"))
        else:
            self._found.readers.append(port)
            memory += "" if "readonly" in memory else " readonly"  # so that a store by a macro is an error
        binding = 0 if written else len(self._found.readers)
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


def _layouts(code: Tokens) -> list[range]:
    """The span of each `layout(...)`."""
    found: list[range] = []
    for index in code.find("layout", "("):
        stop = code.closing(index + 1) + 1
        if is_name(code[stop]) and not (found and index in found[-1]):
            found.append(range(index, stop))
    return found


def _undecorated(code: Tokens, *more: str) -> Tokens:
    code = code.without(_layouts(code))
    return code.without(range(i, i + 1) for word in (*_DECORATIONS, *more) for i in code.find(word))


def _statements(code: Tokens) -> Iterator[tuple[int, int]]:
    """The spans of the global declarations, less functions and the preprocessor's lines."""
    places = sorted(set(range(len(code))).difference(*code.directives))
    bare = Tokens([code[index] for index in places], [" "] * (len(places) + 1))
    start = index = 0
    while index < len(bare):
        if bare[index] == ";":
            yield places[start], places[index] + 1
            start = index + 1
        elif bare[index] == "{":
            is_function, index = bare[index - 1] == ")", bare.closing(index)
            start = index + 1 if is_function else start
        index += 1
