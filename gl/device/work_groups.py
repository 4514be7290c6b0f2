"""How a compute pass divides an image among its work groups and their invocations."""

from typing import NamedTuple

WIDTH = 32  # of a work group, in invocations and in pixels
_BUSY = 1024  # work groups that keep a large GPU busy
_LONGEST = 16  # blocks in a strip


class Block(NamedTuple):
    """The pixels that a work group computes at a time.

    An invocation computes `run` neighbouring pixels together (register blocking). Its code is unrolled over
    them, so that their reads overlap in flight and what they have in common is done once. Only short code is
    worth that, because NVIDIA's compile time grows with the square of a kernel's length.

    A group that `marches` takes a strip of blocks, and prefetches for the next while it computes one. That
    hides the latency where shared memory leaves no room for other groups: OpenGL gets 48 KiB of it on an
    H100's core.
    """

    height: int = 32
    run: int = 4
    marches: bool = False
    depth: int = 8  # rows of invocations

    def strip(self, pixels: int) -> int:
        """The rows that one work group takes, in a dispatch of this many pixels."""
        blocks = pixels // (WIDTH * self.height * _BUSY) if self.marches else 1
        return self.height * max(1, min(_LONGEST, blocks))


class Team(NamedTuple):
    """A work group whose members divide its pixels among themselves."""

    members: int


def repeated(macro: str, count: int) -> str:
    """Calls a macro with each number below `count`. Drivers unroll a long loop only sometimes."""
    return " ".join(f"{macro}({index})" for index in range(count))
