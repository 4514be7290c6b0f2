"""OpenGL through ctypes, for what moderngl lacks or would hold the GIL through."""

import ctypes
from collections.abc import Callable
from typing import Any

from ..errors import FloatscopeError

ACTIVE_UNIFORMS = 0x8B86
ALL_BARRIER_BITS = 0xFFFFFFFF
ARRAY = 0x8C1A  # TEXTURE_2D_ARRAY
CLAMP_TO_EDGE = 0x812F
CLIENT_STORAGE = 0x200
COLOR_ATTACHMENT0 = 0x8CE0
COLOR_BUFFER_BIT = 0x4000
COMPILE_STATUS = 0x8B81
COMPUTE_SHADER = 0x91B9
COMPUTE_WORK_GROUP_SIZE = 0x8267
CONTEXT_LOST = 0x0507
DEPTH_ATTACHMENT = 0x8D00
DEPTH_BUFFER_BIT = 0x0100
DEPTH_COMPONENT, DEPTH_COMPONENT32F = 0x1902, 0x8CAC
DEPTH_TEST = 0x0B71
DITHER = 0x0BD0
FLAT = 0x0DE1  # TEXTURE_2D
FLOAT = 0x1406
FRAGMENT_SHADER = 0x8B30
FRAMEBUFFER = 0x8D40
FREE_MEMORY_ATI = 0x87FC
FREE_MEMORY_NVX = 0x9049
LINEAR = 0x2601
LINK_STATUS = 0x8B82
LOSE_CONTEXT_ON_RESET = 0x8252
MAP_LASTING = 0xC0  # persistent and coherent
MAP_READ, MAP_WRITE = 1, 2
MAX_SHADER_STORAGE_BLOCK_SIZE = 0x90DE
REPEAT = 0x2901
MIRRORED_REPEAT = 0x8370
NEAREST = 0x2600
OUT_OF_MEMORY = 0x0505
PACK_ROW_LENGTH = 0x0D02
PIXEL_PACK_BUFFER, PIXEL_UNPACK_BUFFER = 0x88EB, 0x88EC
QUERY_RESULT = 0x8866
QUERY_RESULT_AVAILABLE = 0x8867
READ_WRITE = 0x88BA
RED, RG, RGBA = 0x1903, 0x8227, 0x1908
R32F, RG32F, RGBA32F, RGBA8, RGBA16 = 0x822E, 0x8230, 0x8814, 0x8058, 0x805B
RESET_NOTIFICATION_STRATEGY = 0x8256
STORAGE_BUFFER = 0x90D2
SYNC_FLUSH_COMMANDS_BIT = 1
SYNC_GPU_COMMANDS_COMPLETE = 0x9117
TEXTURE0 = 0x84C0
TEXTURE_MAG_FILTER = 0x2800
TEXTURE_MAX_LEVEL = 0x813D
TEXTURE_MIN_FILTER = 0x2801
TEXTURE_SWIZZLE_G, TEXTURE_SWIZZLE_B = 0x8E43, 0x8E44
TEXTURE_WRAPS = (0x2802, 0x2803)
TIMEOUT_EXPIRED = 0x911B
TIME_ELAPSED = 0x88BF
TRIANGLES = 4
UNPACK_ROW_LENGTH = 0x0CF2
UNSIGNED_BYTE, UNSIGNED_SHORT = 0x1401, 0x1403
VERTEX_SHADER = 0x8B31
WRITE_ONLY = 0x88B9

_TYPES = {
    "v": None,
    "i": ctypes.c_int,
    "u": ctypes.c_uint,
    "f": ctypes.c_float,
    "p": ctypes.c_void_p,
    "q": ctypes.c_uint64,
}

# The result's type, then the arguments'. These return at once, and keep the GIL: handing it over costs more.
_QUICK = {
    "ActiveTexture": "vu",
    "AttachShader": "vuu",
    "BeginQuery": "vuu",
    "BindBuffer": "vuu",
    "BindFramebuffer": "vuu",
    "BindImageTexture": "vuuiiiuu",
    "BindTexture": "vuu",
    "BindVertexArray": "vu",
    "ClearBufferData": "vuuuup",
    "ClearColor": "vffff",
    "CreateProgram": "u",
    "CreateShader": "uu",
    "DeleteBuffers": "vip",
    "DeleteFramebuffers": "vip",
    "DeleteProgram": "vu",
    "DeleteQueries": "vip",
    "DeleteShader": "vu",
    "DeleteSync": "vp",
    "DeleteVertexArrays": "vip",
    "Disable": "vu",
    "DrawBuffers": "vip",
    "EndQuery": "vu",
    "FramebufferTexture2D": "vuuuui",
    "FramebufferTextureLayer": "vuuuii",
    "Flush": "v",
    "GenBuffers": "vip",
    "GenFramebuffers": "vip",
    "GenQueries": "vip",
    "GenTextures": "vip",
    "GenVertexArrays": "vip",
    "GetActiveUniform": "vuuipppp",
    "GetError": "u",
    "GetGraphicsResetStatus": "u",
    "GetGraphicsResetStatusARB": "u",
    "GetIntegerv": "vup",
    "GetProgramInfoLog": "vuipp",
    "GetShaderInfoLog": "vuipp",
    "GetUniformLocation": "iup",
    "MaxShaderCompilerThreadsARB": "vu",
    "MemoryBarrier": "vu",
    "PixelStorei": "vui",
    "ShaderSource": "vuipp",
    "TexParameteri": "vuui",
    "UseProgram": "vu",
    "Viewport": "viiii",
    **{
        f"Uniform{count}{kind}": "vi" + kind[0] * count for count in (1, 2, 3, 4) for kind in ("f", "i", "ui")
    },
}
# These can take long, on software GL above all, and release the GIL.
_SLOW = {
    "BufferStorage": "vuqpu",
    "Clear": "vu",
    "ClientWaitSync": "upuq",
    "CompileShader": "vu",
    "DeleteTextures": "vip",
    "DispatchCompute": "vuuu",
    "DrawArrays": "vuii",
    "FenceSync": "puu",
    "Finish": "v",
    "GetProgramiv": "vuup",
    "GetQueryObjectui64v": "vuup",
    "GetShaderiv": "vuup",
    "LinkProgram": "vu",
    "MapBufferRange": "puqqu",
    "ReadPixels": "viiiiuup",
    "TexImage2D": "vuiiiiiuup",
    "TexImage3D": "vuiiiiiiuup",
    "TexStorage3D": "vuiuiii",
    "TexSubImage3D": "vuiiiiiiiuup",
}


class Functions:
    """`functions.Finish()` calls glFinish in the context that `load` belongs to."""

    def __init__(self, load: Callable[[str], int]) -> None:
        self._load = load

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in _QUICK and name not in _SLOW:
            raise AttributeError(name)
        address = self._load(f"gl{name}")
        if not address:
            raise FloatscopeError(f"This OpenGL driver lacks gl{name}.")
        prototype = ctypes.PYFUNCTYPE if name in _QUICK else ctypes.CFUNCTYPE
        result, *arguments = (_TYPES[code] for code in _QUICK.get(name) or _SLOW[name])
        function: Callable[..., Any] = prototype(result, *filter(None, arguments))(address)
        setattr(self, name, function)
        return function

    def disconnect(self) -> None:
        """Later calls do nothing. They would reach the thread's next context, and act on its objects."""
        vars(self).update(dict.fromkeys((*_QUICK, *_SLOW), lambda *_: 0))

    def create(self, kind: str) -> int:
        """A new object's name. `kind` is a plural such as Textures or Queries."""
        name = ctypes.c_uint()
        getattr(self, f"Gen{kind}")(1, ctypes.byref(name))
        return name.value

    def delete(self, kind: str, name: int) -> None:
        getattr(self, f"Delete{kind}")(1, ctypes.byref(ctypes.c_uint(name)))

    def integer(self, getter: str, *arguments: int) -> int:
        """The first value that a getter such as GetProgramiv writes."""
        values = (ctypes.c_int * 4)()
        getattr(self, getter)(*arguments, values)
        return int(values[0])
