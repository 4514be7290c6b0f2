"""What differs between CuPy, PyTorch and JAX. None is imported: whoever has an array has done that."""

import importlib
import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Library:
    """Its methods are about `array`, or work on that one's device, in the caller's current stream."""

    def __init__(self, module: Any, array: Any) -> None:
        self.module, self.array = module, array

    def dtype(self) -> np.dtype[Any]:
        """A float that NumPy lacks, such as bfloat16, counts as float32."""
        dtype = np.dtype(self.array.dtype)
        return np.dtype(np.float32) if _is_odd_float(dtype.name) else dtype

    def is_cuda(self) -> bool:
        """Whether it lies on one GPU, which may be NVIDIA's."""
        raise NotImplementedError

    def current(self) -> AbstractContextManager[Any]:
        """Within it, operators work on the array's device and keep float64."""
        return nullcontext()

    def stream(self) -> int | None:
        """CUDA's handle of the stream that work is queued in. None if `address` waits for that work."""
        raise NotImplementedError

    def address(self, array: Any) -> int:
        raise NotImplementedError

    def packed(self, dtype: np.dtype[Any], *, copy: bool) -> Any:
        """Of this type, in C order."""
        raise NotImplementedError

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        raise NotImplementedError

    def to_host(self, array: Any) -> NDArray[Any]:
        """It may share the array's memory."""
        raise NotImplementedError

    def from_host(self, values: NDArray[Any]) -> Any:
        raise NotImplementedError


class _CuPy(Library):
    def is_cuda(self) -> bool:
        return hasattr(self.array, "__cuda_array_interface__")

    def current(self) -> Any:
        return self.array.device

    def stream(self) -> int:
        return int(self.module.cuda.get_current_stream().ptr)

    def address(self, array: Any) -> int:
        return int(array.data.ptr)

    def packed(self, dtype: np.dtype[Any], *, copy: bool) -> Any:
        return self.array.astype(dtype, order="C", copy=copy)

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        return self.module.empty(shape, dtype)

    def to_host(self, array: Any) -> NDArray[Any]:
        return np.asarray(array.get())

    def from_host(self, values: NDArray[Any]) -> Any:
        return self.module.asarray(values)


class _Torch(Library):
    def dtype(self) -> np.dtype[Any]:
        name = str(self.array.dtype).removeprefix("torch.")
        if self.array.layout != self.module.strided or self.array.is_quantized or self.array.is_meta:
            raise TypeError("a tensor must be dense, not quantized, and hold its values")
        return np.dtype("c8" if "complex" in name else "f4" if _is_odd_float(name) else name)

    def is_cuda(self) -> bool:
        return bool(self.array.is_cuda)

    def stream(self) -> int:
        return int(self.module.cuda.current_stream(self.array.device).cuda_stream)

    def address(self, array: Any) -> int:
        return int(array.data_ptr())

    def packed(self, dtype: np.dtype[Any], *, copy: bool) -> Any:
        array = self.array.detach().resolve_neg()
        return array.to(getattr(self.module, dtype.name), copy=copy).contiguous()

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        return self.module.empty(shape, dtype=getattr(self.module, dtype.name), device=self.array.device)

    def to_host(self, array: Any) -> NDArray[Any]:
        array = array.detach().cpu()
        return np.asarray((array.float() if _is_odd_float(array.dtype) else array).numpy(force=True))

    def from_host(self, values: NDArray[Any]) -> Any:
        narrow = self.array.device.type == "mps"  # Apple's GPUs have no float64
        return self.module.from_numpy(values.astype(np.float32) if narrow else values).to(self.array.device)


class _Jax(Library):
    def dtype(self) -> np.dtype[Any]:
        if isinstance(self.array, self.module.core.Tracer):
            raise TypeError("it is being traced, and has no values. Call Floatscope outside jax.jit")
        return super().dtype()

    def is_cuda(self) -> bool:
        return [device.platform for device in self.array.devices()] == ["gpu"]

    def current(self) -> Any:
        home = (
            self.module if hasattr(self.module, "enable_x64") else importlib.import_module("jax.experimental")
        )
        return home.enable_x64(True)

    def stream(self) -> None:
        return None

    def address(self, array: Any) -> int:
        return int(array.block_until_ready().unsafe_buffer_pointer())

    def packed(self, dtype: np.dtype[Any], *, copy: bool) -> Any:
        """Its arrays never change, but a later step may be given their memory."""
        layout = getattr(getattr(self.array, "format", None), "layout", None)
        order = list(getattr(layout, "major_to_minor", ()))
        array = self.array if order == sorted(order) else self.array.ravel().reshape(self.array.shape)
        return self.module.numpy.array(array, dtype) if copy or array.dtype != dtype else array

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        return self.module.numpy.zeros(shape, dtype, device=self._device())

    def to_host(self, array: Any) -> NDArray[Any]:
        return np.asarray(array, self.dtype() if array is self.array else None)

    def from_host(self, values: NDArray[Any]) -> Any:
        spread = len(self.array.devices()) > 1 and values.shape == self.array.shape
        return self.module.device_put(values, self.array.sharding if spread else self._device())

    def _device(self) -> Any:
        return min(self.array.devices(), key=lambda device: device.id)


def _is_odd_float(dtype: object) -> bool:
    name = str(dtype).removeprefix("torch.")
    return "float" in name and name not in ("float16", "float32", "float64")


_LIBRARIES = (("cupy", "ndarray", _CuPy), ("torch", "Tensor", _Torch), ("jax", "Array", _Jax))


def library_of(data: object) -> Library | None:
    for name, array_type, kind in _LIBRARIES:
        if isinstance(data, getattr(sys.modules.get(name), array_type, ())):
            return kind(sys.modules[name], data)
    return None
