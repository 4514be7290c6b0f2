"""CuPy, PyTorch and JAX where there is a card, and stand-ins for them and for CUDA's driver elsewhere."""

import ctypes
import importlib
import os
import sys
from contextlib import nullcontext
from functools import cache
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pytest

from floatscope.gl.device import cuda

REAL = ("cupy", "torch", "jax")
STAND_INS = ("cupy-like", "torch-like", "jax-like")  # they go through the host
SIMULATED = "cupy-like on a simulated card"
NAMES = (*STAND_INS, SIMULATED, *REAL)


class Arrays(NamedTuple):
    name: str
    type: type
    put: Any  # from NumPy
    get: Any


class _Foreign:
    """Like the real ones, it does not turn into a NumPy array by itself."""

    def __init__(self, values):
        self.values, self.shape, self.ndim = values, values.shape, values.ndim

    def __array__(self, *_, **__):
        raise TypeError("Implicit conversion to a NumPy array is not allowed.")


class CuPyLike(_Foreign):
    device, __cuda_array_interface__ = nullcontext(), None
    dtype = property(lambda self: self.values.dtype)
    data = property(lambda self: SimpleNamespace(ptr=self.values.ctypes.data))

    def get(self):
        return self.values.copy()

    def astype(self, dtype, order, copy):
        return CuPyLike(self.values.astype(dtype, order, copy=copy))

    def __getitem__(self, key):
        return CuPyLike(self.values[key])

    def __array_ufunc__(self, *_, **__):
        """With `__array_function__`, it has xarray hold the array as it is."""
        return NotImplemented

    __array_function__ = __array_ufunc__

    def __setitem__(self, key, value):
        self.values[key] = value

    def reshape(self, shape):
        return self.values.reshape(shape).view(_Sampled)


class _Sampled(np.ndarray):
    def get(self):
        return np.array(self)


class TensorLike(_Foreign):
    layout, is_quantized, is_meta, is_cuda = "strided", False, False, False
    dtype = property(lambda self: f"torch.{self.values.dtype.name}")
    device = SimpleNamespace(type="xpu")

    def detach(self):
        return self

    cpu = detach

    def to(self, device):
        assert device is self.device
        return self

    def numpy(self, force):
        return self.values

    __getitem__ = lambda self, key: TensorLike(self.values[key])  # noqa: E731
    __setitem__ = CuPyLike.__setitem__


class JaxLike(_Foreign):
    dtype = CuPyLike.dtype

    def devices(self):
        return [SimpleNamespace(platform="tpu", id=0)]

    def __array__(self, dtype=None, copy=None):
        return np.asarray(self.values, dtype)

    def __getitem__(self, key):
        return JaxLike(self.values[key])


_STREAMS = SimpleNamespace(get_current_stream=lambda: SimpleNamespace(ptr=0))
_MODULES = {
    CuPyLike: {
        "ndarray": CuPyLike,
        "asarray": CuPyLike,
        "empty": lambda shape, dtype: CuPyLike(np.full(shape, -7, dtype)),
        "cuda": _STREAMS,
    },
    TensorLike: {"Tensor": TensorLike, "from_numpy": TensorLike, "strided": "strided"},
    JaxLike: {
        "Array": JaxLike,
        "device_put": lambda values, device: JaxLike(values),
        "enable_x64": nullcontext,
        "core": SimpleNamespace(Tracer=()),
    },
}


class SimulatedDriver:
    """libcuda for a card whose memory is the host's. It maps buffers through OpenGL itself."""

    def __init__(self):
        self.gpu = 0  # that holds the arrays; OpenGL runs on 0
        self._memory = {}
        self.registered, self._mapped = set(), {}

    def __getattr__(self, name):
        def call(*arguments):
            pointed = [getattr(one, "_obj", one) for one in arguments]
            getattr(type(self), name.removeprefix("cu").removesuffix("_v2"), lambda *_: None)(self, *pointed)
            return 0

        return call

    def PointerGetAttribute(self, gpu, *_):
        gpu.value = self.gpu

    def MemAlloc(self, address, size):
        memory = np.empty(size.value, np.uint8)
        address.value = memory.ctypes.data
        self._memory[address.value] = memory

    def MemFree(self, address):
        del self._memory[address.value]

    def GLGetDevices(self, count, *_):
        count.value = 1

    def GraphicsGLRegisterBuffer(self, resource, buffer, _):
        resource.value = buffer
        self.registered.add(buffer)

    def GraphicsUnregisterResource(self, resource):
        self.registered.remove(resource.value)

    def GraphicsMapResources(self, _, resource, stream):
        self._mapped[resource.value] = _gl("glMapNamedBuffer")(resource.value, 0x88BA)

    def GraphicsResourceGetMappedPointer(self, address, _, resource):
        address.value = self._mapped[resource.value]

    def GraphicsUnmapResources(self, _, resource, stream):
        _gl("glUnmapNamedBuffer")(resource.value, 0)

    def MemcpyDtoDAsync(self, target, source, size, _):
        ctypes.memmove(target.value, source.value, size.value)

    def Memcpy2DAsync(self, copy, _):
        ends = copy.target, copy.source
        assert min(end.pitch for end in ends) >= copy.width
        for row in range(copy.height):
            ctypes.memmove(*((end.host or end.device) + row * end.pitch for end in ends), copy.width)


@cache
def _gl(name):
    find = ctypes.CDLL("libGL.so.1").glXGetProcAddress
    find.restype = ctypes.c_void_p
    return ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_uint, ctypes.c_uint)(find(name.encode()))


def arrays(name, monkeypatch):
    if name in REAL:
        return _real(name)
    if name == SIMULATED and (sys.platform != "linux" or cuda.library()):
        pytest.skip("The card is simulated with Mesa on Linux.")
    driver = SimulatedDriver() if name == SIMULATED else None
    monkeypatch.setattr(cuda, "library", lambda: driver)
    kind = dict(zip(REAL, _MODULES, strict=True))[module := name.partition("-")[0]]
    monkeypatch.setitem(sys.modules, module, SimpleNamespace(**_MODULES[kind]))
    return Arrays(name, kind, lambda values: kind(values.copy()), lambda array: array.values)


def _real(name):
    if not cuda.library():
        pytest.skip("It needs an NVIDIA GPU.")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    pytest.importorskip(name)
    module = importlib.import_module(name)
    if name == "cupy":
        return Arrays(name, module.ndarray, module.asarray, module.asnumpy)
    if name == "torch":
        return Arrays(
            name, module.Tensor, lambda one: module.tensor(one).cuda(), lambda one: one.numpy(force=True)
        )

    def put(values):
        with module.enable_x64(True):
            return module.numpy.array(values)

    return Arrays(name, module.Array, put, np.asarray)
