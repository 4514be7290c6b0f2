"""A plain shader's storage buffers: what they hold at the start, and what the shader leaves in them."""

import hashlib
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..device import bindings
from ..errors import FloatscopeError
from ..graph.arguments import Binding
from ..language.buffer_layout import Array, Layout
from ..language.stage import Stage
from ..work import Work

if TYPE_CHECKING:
    from ..runtime.engine import Engine

_MAX_BLOCK_SIZE, _TIMEOUT_EXPIRED = 0x90DE, 0x911B
_PATIENCE = 5_000_000  # nanoseconds at a fence, before other work gets a turn


def filled(stage: Stage, contents: Mapping[str, ArrayLike]) -> Stage:
    """The stage with copies of these values in its buffers, by member. Raises UsageError."""
    assert stage.plain
    checked = {name: stage.plain.members[name].check(values) for name, values in contents.items()}
    digest = hashlib.sha256(stage.digest.encode())
    for name, values in checked.items():
        digest.update(f"{name}{values.shape}".encode())
        digest.update(values.tobytes())
    return replace(stage, digest=digest.hexdigest(), plain=replace(stage.plain, contents=checked))


def layouts(binding: Binding) -> dict[str, Layout]:
    """Of each member, with the lengths of open arrays settled."""
    plain, found = binding.stage.plain, {}
    assert plain
    for name, member in plain.members.items():
        if not member.open:
            found[name] = member.layout
        elif name in plain.contents:
            found[name] = member.layout.repeated(len(plain.contents[name]))
        elif member.length:
            found[name] = member.layout.repeated(binding.count(member.length, f"The length of '{name}'"))
        else:
            raise FloatscopeError(
                f"The array '{name}' has no length. Add '// length: width * height' or the like after it, "
                "or fill it from Python."
            )
    return found


class Buffers:
    """They last as long as `owner`."""

    def __init__(self, engine: "Engine", owner: ExitStack, binding: Binding) -> None:
        assert binding.stage.plain
        self._engine, self._owner = engine, owner
        self._plain, self._layouts = binding.stage.plain, layouts(binding)
        self._buffers: list[Any] = []
        self._starts: list[Any] = []
        for block in self._plain.blocks:
            last = block.members[-1]
            size = last.offset + self._layouts[last.name].size
            size += 0 if last.open else -size % 32  # a driver may count the padding after the last member
            most = min(engine.info.memory, engine.device.gl.integer("GetIntegerv", _MAX_BLOCK_SIZE) % 2**32)
            if size > most:
                raise FloatscopeError(f"The buffer of '{last.name}' takes {size:,} bytes, and {most:,} fit.")
            memory = np.zeros(size, np.uint8)
            for one in block.members:
                if one.name in self._plain.contents:
                    self._layouts[one.name].write(memory, one.offset, self._plain.contents[one.name])
            # The host touches only copies: NVIDIA moves such buffers to main memory, where atomics are slow.
            self._starts.append(self._owned(data=memory))
            self._buffers.append(self._owned(reserve=size))

    def reset(self) -> None:
        for buffer, start in zip(self._buffers, self._starts, strict=True):
            self._engine.device.context.copy_buffer(buffer, start)

    def bind(self) -> None:
        for binding, buffer in enumerate(self._buffers):
            buffer.bind_to_storage_buffer(binding)

    def read(self) -> Work[dict[str, Array]]:
        """The members that the shader can write. It yields until the device has finished."""
        found: dict[str, Array] = {}
        for block, buffer in zip(self._plain.blocks, self._buffers, strict=True):
            if not block.written:
                continue
            with ExitStack() as brief:
                copy = self._engine.device.context.buffer(reserve=buffer.size)
                brief.callback(copy.release)
                self._engine.device.context.copy_buffer(copy, buffer)
                yield from _fence(self._engine)
                memory = np.frombuffer(copy.read(), np.uint8)
            found |= {one.name: self._layouts[one.name].read(memory, one.offset) for one in block.members}
        return found

    def _owned(self, **how: Any) -> Any:
        buffer = self._engine.device.context.buffer(**how)
        self._owner.callback(buffer.release)
        self._engine.device.check()
        return buffer


def _fence(engine: "Engine") -> Work[None]:
    gl = engine.device.gl
    fence = gl.FenceSync(bindings.SYNC_GPU_COMMANDS_COMPLETE, 0)
    try:
        while gl.ClientWaitSync(fence, bindings.SYNC_FLUSH_COMMANDS_BIT, _PATIENCE) == _TIMEOUT_EXPIRED:
            yield
    finally:
        gl.DeleteSync(fence)
    engine.device.check()
