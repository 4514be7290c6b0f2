"""Waits for what has been submitted so far, while later commands go on."""

from ..work import Work
from . import bindings
from .context import Device

_TURN = 5_000_000  # nanoseconds at a fence, before other work gets a turn


class Fence:
    def __init__(self, device: Device) -> None:
        self._gl = device.gl
        self._sync = self._gl.FenceSync(bindings.SYNC_GPU_COMMANDS_COMPLETE, 0)

    def reached(self, nanoseconds: int) -> bool:
        """Waits for at most that long."""
        outcome = self._gl.ClientWaitSync(self._sync, bindings.SYNC_FLUSH_COMMANDS_BIT, nanoseconds)
        return bool(outcome != bindings.TIMEOUT_EXPIRED)

    def release(self) -> None:
        self._gl.DeleteSync(self._sync)


def finished(device: Device) -> Work[None]:
    """Yields until the device has done all that was submitted."""
    fence = Fence(device)
    try:
        while not fence.reached(_TURN):
            yield
    finally:
        fence.release()
    device.check()
