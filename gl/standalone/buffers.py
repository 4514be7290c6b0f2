"""A plain shader's storage buffers: what they hold at the start, and what the shader leaves in them."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..device.buffers import Buffer
from ..errors import FloatscopeError
from ..graph.nodes import Context
from ..graph.shader_job import ShaderJob
from ..language.buffer_layout import Array, BufferBlock
from ..language.stage import Stage
from ..work import Work

_PADDING = 32  # a driver may count the padding after a block's last member


def filled(stage: Stage, contents: Mapping[str, ArrayLike]) -> Stage:
    """The stage with copies of these values in its buffers, by member. Raises UsageError."""
    assert stage.plain
    checked = {name: stage.plain.members[name].check(values) for name, values in contents.items()}
    digest = hashlib.sha256(stage.digest.encode())
    for name, values in checked.items():
        digest.update(f"{name}{values.shape}".encode())
        digest.update(values.tobytes())
    return replace(stage, digest=digest.hexdigest(), plain=replace(stage.plain, contents=checked))


def block_size(job: ShaderJob, block: BufferBlock) -> int:
    last = block.members[-1]
    size = last.offset + job.layouts[last.name].size
    return size if last.open else size + -size % _PADDING


class Buffers:
    def __init__(self, context: Context, job: ShaderJob) -> None:
        self._pool, self._job = context.pool, job
        self._buffers: list[Buffer] = []
        self._starts: list[Buffer | None] = []  # None for zeros
        for block in job.plain.blocks:
            size, given = (
                block_size(job, block),
                [one for one in block.members if one.name in job.plain.contents],
            )
            memory = np.zeros(size if given else 0, np.uint8)
            for one in given:
                job.layouts[one.name].write(memory, one.offset, job.plain.contents[one.name])
            # The host touches only copies: NVIDIA moves such buffers to main memory, where atomics are slow.
            self._starts.append(self._pool.upload(memory) if given else None)
            self._buffers.append(self._pool.buffer(size))

    def reset(self) -> None:
        for buffer, start in zip(self._buffers, self._starts, strict=True):
            if start:
                buffer.copy_from(start)
            else:
                buffer.clear()

    def bind(self) -> None:
        for binding, buffer in enumerate(self._buffers):
            buffer.bind(binding)

    def read(self) -> Work[dict[str, Array]]:
        """The members that the shader can write."""
        found: dict[str, Array] = {}
        for block, buffer in zip(self._job.plain.blocks, self._buffers, strict=True):
            if block.written:
                memory = np.frombuffer((yield from self._pool.download(buffer)), np.uint8)
                found |= {
                    one.name: self._job.layouts[one.name].read(memory, one.offset) for one in block.members
                }
        return found


def bytes_needed(context: Context, job: ShaderJob, *, reads_back: bool) -> int:
    """With the copies to and from the host. Raises FloatscopeError for a block that is too large."""
    total, most = 0, min(context.info.memory, context.info.max_buffer)
    for block in job.plain.blocks if context.info.compute else ():
        size, name = block_size(job, block), block.members[-1].name
        if size > most:
            raise FloatscopeError(f"The buffer of '{name}' takes {size:,} bytes, and {most:,} fit.")
        given = any(one.name in job.plain.contents for one in block.members)
        total += size * (1 + given + (reads_back and block.written))
    return total
