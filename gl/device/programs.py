"""Compiles GLSL, and says in the author's terms what is wrong with it."""

import ctypes
import functools
import re
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from itertools import filterfalse
from queue import SimpleQueue
from string import Template
from typing import Any

from floatscope import shaders

from ..errors import FloatscopeError
from ..language import text
from ..language.formula.syntax import FormulaLine
from ..language.text import Line
from ..work import T
from . import bindings
from .context import Device
from .ledger import COMPILE
from .textures import Texture
from .timing import Meter

Code = Sequence[Line]
_CONTINUED = re.compile(r"(?:\\\n.*?)+$", re.MULTILINE)
Uniforms = Mapping[str, Any]  # numbers, tuples of them, and textures

_CAPACITY = 200
_COMPILERS = 8  # threads in which a driver may compile programs that nothing has asked about yet
_SAMPLERS = (0x8B5E, 0x8DC1)  # 2-D, and array
_SETTERS = {
    **{0x1406: "1f", 0x8B50: "2f", 0x8B51: "3f", 0x8B52: "4f", 0x1404: "1i", 0x8B53: "2i", 0x8B54: "3i"},
    **{0x8B55: "4i", 0x8B56: "1i", 0x1405: "1ui", 0x8DC6: "2ui", 0x8DC7: "3ui", 0x8DC8: "4ui"},
}
# Mesa, NVIDIA, then AMD, Intel and Apple.
_ERROR = re.compile(
    r"\d+:(\d+)\(\d+\): (?:preprocessor )?error:\s*(.*)"
    r"|\d+\((\d+)\) : (?:fatal )?error \w+:\s*(.*)"
    r"|ERROR: \d+:(\d+):\s*(.*)"
)


class ShaderError(FloatscopeError):
    """The driver refused a shader. `lines` are the author's lines that it named."""

    def __init__(self, message: str, lines: tuple[Line, ...] = ()) -> None:
        super().__init__(message)
        self.lines = lines


@functools.cache
def engine_code(name: str) -> Code:
    """One of shaders/engine/, with its includes."""
    path = shaders.ROOT / "engine" / f"{name}.glsl"
    return text.flatten(text.read(path), f"engine/{path.name}", path)


def filled(template: str, /, **values: object) -> list[Line]:
    """One of shaders/engine/, with these values for its $names."""
    return [replace(line, text=Template(line.text).substitute(values)) for line in engine_code(template)]


def generated(*lines: str, **macros: object) -> list[Line]:
    """Lines that no file holds, then a #define for each keyword."""
    defines = [
        f"#define {name} {int(value) if isinstance(value, bool) else value}" for name, value in macros.items()
    ]
    return [Line(line, "engine", 0) for line in (*lines, *defines)]


def source_text(code: Code) -> str:
    """As a driver gets it, with the same line numbers.

    Some refuse characters beyond ASCII, even in comments, and GLSL 4.10 cannot continue a line.
    """
    source = text.blank_comments("\n".join(line.text for line in code))
    return _CONTINUED.sub(lambda lines: lines[0].replace("\\\n", "") + "\n" * lines[0].count("\n"), source)


def explain(log: str, code: Code) -> ShaderError:
    """The driver's log as `file:line: message`, without the prefixes that keep fused stages apart."""
    found: dict[str, Line] = {}
    for match in _ERROR.finditer(log):
        number, message = (part for part in match.groups() if part is not None)
        line = code[max(0, min(int(number), len(code)) - 1)]
        # A slip such as a missing brace shows only after the author's text.
        authors = (one for one in reversed(code[: int(number)]) if one.file.partition("/")[0] != "engine")
        line = next(authors, line)
        if not (isinstance(line, FormulaLine) and line in found.values()):  # the rest follows from the first
            found.setdefault(str(line.error(message.strip())), line)
    if not found and re.search("too many .*samplers", log, re.IGNORECASE):
        return ShaderError(
            "It reads more inputs and steps at once than this device can. Divide them among several steps.",
            (),
        )
    message = "\n".join(list(found)[:5]) or f"The shader does not compile: {log.strip()}"
    return ShaderError(re.sub(r"\bfs(?:\d+|_numpy)_", "", message), tuple(found.values()))


def _compiling(meter: Meter | None) -> AbstractContextManager[None]:
    return meter.spending(COMPILE) if meter else nullcontext()


class Program:
    """A compute shader, or a fragment shader that covers the viewport. `code` lacks the #version line."""

    def __init__(self, device: Device, code: Code, compute: bool, meter: Meter | None = None) -> None:
        """`meter` is told of the time spent waiting for the compiler."""
        self.runs = 0
        self._device, self._meter = device, meter
        version = generated(f"#version {430 if device.info.compute else 410} core")
        self._code = [*version, *code]
        gl = device.gl
        self._name: int = gl.CreateProgram()
        self._shaders = [
            self._attach(bindings.COMPUTE_SHADER if compute else bindings.FRAGMENT_SHADER, self._code)
        ]
        if not compute:
            self._shaders.append(self._attach(bindings.VERTEX_SHADER, [*version, *engine_code("cover")]))
        gl.LinkProgram(self._name)
        self._setters: dict[str, tuple[Callable[..., None], int]] | None = None
        self._units: dict[str, int] = {}
        self._values: dict[str, Any] = {}  # that the setters last gave
        self._fixed: Uniforms | None = None

    def _attach(self, kind: int, code: Code) -> int:
        gl = self._device.gl
        shader: int = gl.CreateShader(kind)
        source = source_text(code).encode("ascii", "replace")
        gl.ShaderSource(shader, 1, ctypes.byref(ctypes.c_char_p(source)), None)
        gl.CompileShader(shader)
        gl.AttachShader(self._name, shader)
        return shader

    def linked(self) -> bool:
        """Waits for the compiler."""
        with _compiling(self._meter):
            return bool(self._device.gl.integer("GetProgramiv", self._name, bindings.LINK_STATUS))

    def work_group(self) -> tuple[int, int, int]:
        """The local size of a compute shader that has linked."""
        sides = (ctypes.c_int * 3)()
        self._device.gl.GetProgramiv(self._name, bindings.COMPUTE_WORK_GROUP_SIZE, sides)
        return sides[0], sides[1], sides[2]

    def warm_up(self, device: Device) -> None:
        """NVIDIA's driver finishes compiling in the first dispatch. With no uniforms set, it is idle."""
        with _compiling(self._meter):
            self.use({})
            device.gl.DispatchCompute(1, 1, 1)
        device.gl.UseProgram(0)

    def use(self, uniforms: Uniforms, fixed: Uniforms | None = None) -> None:
        """Makes this the current program. Uniforms that it lacks are passed over. Raises ShaderError.

        `fixed` are further numbers, in a mapping that never changes. They cost nothing while it stays the
        same.
        """
        gl = self._device.gl
        if self._setters is None:
            self._setters = self._inspect()
        gl.UseProgram(self._name)
        for name, unit in self._units.items():
            if isinstance(texture := uniforms.get(name), Texture):
                gl.ActiveTexture(bindings.TEXTURE0 + unit)
                gl.BindTexture(texture.target, texture.name)
        if fixed and fixed is not self._fixed:
            self._fixed, uniforms = fixed, {**fixed, **uniforms}
        setters, values = self._setters, self._values
        for name, value in filterfalse(values.items().__contains__, uniforms.items()):  # those that changed
            if name in setters and value is not None:
                values[name] = value
                setter, location = setters[name]
                setter(location, *(value if isinstance(value, tuple) else (value,)))

    def _inspect(self) -> dict[str, tuple[Callable[..., None], int]]:
        gl = self._device.gl
        buffer = ctypes.create_string_buffer(16384)
        if not self.linked():
            if gl.integer("GetShaderiv", self._shaders[0], bindings.COMPILE_STATUS):
                gl.GetProgramInfoLog(self._name, len(buffer), None, buffer)
            else:
                gl.GetShaderInfoLog(self._shaders[0], len(buffer), None, buffer)
            raise explain(buffer.value.decode(errors="replace"), self._code)
        gl.UseProgram(self._name)
        setters = {}
        size, kind = ctypes.c_int(), ctypes.c_uint()
        for index in range(gl.integer("GetProgramiv", self._name, bindings.ACTIVE_UNIFORMS)):
            gl.GetActiveUniform(self._name, index, 256, None, ctypes.byref(size), ctypes.byref(kind), buffer)
            name, location = buffer.value.decode(), gl.GetUniformLocation(self._name, buffer)
            if kind.value in _SAMPLERS:
                self._units[name] = len(self._units)
                gl.Uniform1i(location, self._units[name])
            elif kind.value in _SETTERS:
                setters[name] = (getattr(gl, f"Uniform{_SETTERS[kind.value]}"), location)
        return setters

    def release(self) -> None:
        for shader in self._shaders:
            self._device.gl.DeleteShader(shader)
        self._device.gl.DeleteProgram(self._name)


class _Compiler:
    """A thread that runs functions in turn. Unlike an executor's, it does not hold up the program's exit."""

    def __init__(self) -> None:
        self._waiting: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._run, name="floatscope-compile", daemon=True)

    def submit(self, function: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        self._waiting.put((function, future))
        if self._thread.ident is None:
            self._thread.start()
        return future

    def shutdown(self) -> None:
        self._waiting.put(None)
        if self._thread.is_alive():
            self._thread.join()

    def _run(self) -> None:
        for function, future in iter(self._waiting.get, None):
            try:
                future.set_result(function())
            except Exception as error:
                future.set_exception(error)


class Programs:
    """The programs used most recently. Ask again after a yield: one may be gone by then."""

    def __init__(self, device: Device, meter: Meter | None = None) -> None:
        self._device, self._meter = device, meter
        if "GL_ARB_parallel_shader_compile" in device.context.extensions:
            device.gl.MaxShaderCompilerThreadsARB(_COMPILERS)
        self._compiler = _Compiler()
        # Made at once, because making a context holds up all the others.
        self._second = self._compiler.submit(device.sibling) if device.sibling else None
        self._in_line = self._second is None
        self._coming: tuple[Hashable, Future[Program]] | None = None
        self._programs: OrderedDict[Hashable, Program] = OrderedDict()

    def __len__(self) -> int:
        return len(self._programs)

    def find(self, key: Hashable) -> Program | None:
        if self._coming and self._coming[1].done():
            (done, future), self._coming = self._coming, None
            if future.exception() is None:
                self._add(done, future.result())
            else:
                self._in_line = True  # the driver gives no second context
        if program := self._programs.get(key):
            self._programs.move_to_end(key)
        return program

    def get(self, key: Hashable, code: Callable[[], Code], *, compute: bool) -> Program:
        program = self.find(key)
        if program is None:
            with _compiling(self._meter):
                program = Program(self._device, code(), compute, self._meter)
            self._add(key, program)
        return program

    def prepare(self, key: Hashable, code: Callable[[], Code], *, compute: bool) -> None:
        """Has `find` give this program later, unless another is being compiled. It does not wait."""

        def compile() -> Program:
            assert self._second
            second, program = self._second.result(), Program(self._device, code(), compute)
            if program.linked() and compute:
                program.warm_up(second)
            second.wait()
            return program

        if self._in_line:
            self.get(key, code, compute=compute)
        elif self._coming is None:
            self._coming = key, self._compiler.submit(compile)

    def close(self) -> None:
        if self._coming:
            wait([self._coming[1]])
            self.find(None)
        if self._second and not self._second.exception():
            self._compiler.submit(self._second.result().close)
        self._compiler.shutdown()
        while self._programs:
            self._programs.popitem()[1].release()

    def _add(self, key: Hashable, program: Program) -> None:
        if key in self._programs:
            self._programs.pop(key).release()
        self._programs[key] = program
        if len(self._programs) > _CAPACITY:
            self._programs.popitem(last=False)[1].release()
