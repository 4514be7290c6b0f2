"""The handle that `floatscope.view` returns. Its public names are part of the public interface."""

import itertools
import math
import sys
import threading
from dataclasses import replace
from typing import Any

import numpy as np

from floatscope.gl import SOURCE, CudaArray, FloatscopeError, PixelSize, Settings

from ..data.dataset import Content, Dataset
from ..data.inputs import Inputs
from ..interop import NUMPY, Kind, kind_of
from ..measure.marked import Marked
from ..recipe import Recipe, loads
from ..run import arrays, drawn
from ..run.frame_log import FrameLog
from ..run.inputs import as_keyword, require
from .scripted.copies import Copies
from .scripted.link import Link, Origin

_COPIED_AT_FIRST = 2**30  # bytes; a larger array is more likely to be looked at than to be changed


class Viewer:
    """A window, and what was made in it.

    `update`, `set` and `close` work from any thread, and do nothing once the window is closed. `result`,
    `recipe` and `regions` stay readable after that.

    >>> viewer = floatscope.view(np.eye(64), "gaussian", block=False)
    >>> viewer.close()
    >>> viewer.is_open, viewer.result.shape
    (False, (64, 64))
    """

    def __init__(
        self,
        link: Link,
        copies: Copies,
        frame: tuple[Content, Kind],
        inputs: Inputs,
        settings: Settings,
        pixel_size: PixelSize | None,
    ) -> None:
        self._link, self._copies, self._frame, self._inputs = link, copies, frame, inputs
        self._settings, self._pixel_size = settings, pixel_size
        self._lock, self._numbers = threading.Lock(), itertools.count(1)

    @property
    def is_open(self) -> bool:
        """False once the user or `close` has closed the window."""
        return self._link.is_open

    def update(self, data: Any) -> None:
        """Shows new values with the same recipe and view, and never waits for the window.

        `data` is a Dataset or any array that `view` takes, of any shape. An array is copied, on its GPU if it
        has one, so it is free to change. Of frames that come faster than they can be shown, the newest wins.

        >>> field = np.zeros((64, 64), "float32")
        >>> viewer = floatscope.view(field, block=False)
        >>> for _ in range(100):
        ...     field += 1
        ...     viewer.update(field)
        >>> viewer.close()
        >>> float(viewer.result.max())
        100.0
        """
        if not self.is_open:
            return
        frame, kind = (drawn.as_content(data), NUMPY) if isinstance(data, Content) else self._copied(data)
        with self._lock:
            self._frame, number = (frame, kind), next(self._numbers)
        self._link.post(number, frame)

    def set(self, stage: str | int, /, **values: Any) -> None:
        """Sets parameters of the stage with this label, name or position from 0. Raises FloatscopeError.

        >>> viewer = floatscope.view(np.eye(64), "gaussian:name=blur", block=False)
        >>> viewer.set("blur", sigma=3)
        >>> viewer.close()
        >>> "sigma = 3.0" in viewer.recipe
        True
        """
        self._link.set(stage, values)

    @property
    def result(self) -> Any:
        """What `process` gives for the window's data and recipe: all layers, at full resolution.

        It is computed each time that it is read, and is of the kind of the last array that was shown.

        >>> viewer = floatscope.view(np.ones((8, 8)), "scale:factor=3", block=False)
        >>> float(viewer.result.mean())
        3.0
        >>> viewer.close()
        """
        outcome, (frame, kind) = self._link.outcome(), self._frame
        given = {SOURCE: frame, **self._inputs}

        def found(origin: Origin) -> Content:
            return (origin.opener() if origin.opener else given[origin.given]).override(**origin.corrections)

        recipe, inputs = loads(outcome.recipe), {name: found(one) for name, one in outcome.origins.items()}
        dataset = inputs.pop(SOURCE).viewed(recipe.mesh)
        require(recipe, inputs, as_keyword)
        kind = kind if outcome.origins[SOURCE].given == SOURCE else NUMPY
        return arrays.compute(dataset, recipe, self._settings, None, inputs, kind).values

    @property
    def recipe(self) -> str:
        """The window's stages and display as TOML, which `recipe=` takes, and a .toml file can hold.

        >>> viewer = floatscope.view(np.ones((8, 8)), "scale:factor=3", block=False)
        >>> viewer.close()
        >>> floatscope.process([[1.0, 2.0]], recipe=viewer.recipe).tolist()
        [[3.0, 6.0]]
        """
        return self._link.outcome().recipe

    @property
    def regions(self) -> list[Marked]:
        """What the user has drawn on the result: the regions in their order, then a line or a point.

        Each has its `kind`, the slices `rows` and `columns` of the box around it, its `points` as
        (row, column), and a boolean `mask`. An aperture's `background` is the mask of its annulus.

        >>> viewer = floatscope.view(np.eye(64), block=False)
        >>> viewer.close()
        >>> [viewer.result[region.mask].mean() for region in viewer.regions]
        []
        """
        return list(self._link.outcome().regions)

    def wait(self) -> None:
        """Returns when the window has been closed. Call it from the main thread.

        >>> viewer = floatscope.view(np.eye(64), block=False)
        >>> threading.Timer(0.1, viewer.close).start()  # in place of the user
        >>> viewer.wait()
        """
        if threading.current_thread() is not threading.main_thread():
            raise FloatscopeError("Only the main thread can wait for a window.")
        if self.is_open:
            self._link.wait()

    def close(self) -> None:
        """Closes the window, as the end of the script does.

        >>> floatscope.view(np.eye(64), block=False).close()
        """
        self._link.close()

    def __repr__(self) -> str:
        return f"<floatscope window, {'open' if self.is_open else 'closed'}>"

    def _copied(self, data: Any) -> tuple[Dataset, Kind]:
        """A bare array gets the calibration of the frame before, as far as that still fits."""
        before, kind, shape = self._frame[0], kind_of(data), getattr(data, "shape", None) or _shape(data)
        header = before.header
        colour = header.channels > 1 and len(shape) > 2 and shape[-1] in (3, 4)
        frame = kind.dataset(before.name, colour=colour, copy=False)
        if kind.is_calibrated:
            frame = frame.override(pixel_size=self._pixel_size)
        elif (frame.shape, frame.header.channels) != (header.shape, header.channels):
            frame = frame.override(pixel_size=header.grid.typed_size)
        else:
            dtype = frame.header.dtype
            frame = replace(frame, header=header if dtype == header.dtype else replace(header, dtype=dtype))
        return self._copies.of(frame) if kind.may_change else frame, kind


def _shape(data: Any) -> tuple[int, ...]:
    try:
        return tuple(np.shape(data))
    except ValueError:  # it is refused as an image, with the cause
        return ()


def open_viewer(
    frame: tuple[Content, Kind],
    recipe: Recipe,
    settings: Settings,
    inputs: Inputs,
    *,
    block: bool | None = None,
    pixel_size: PixelSize | None = None,
    log: FrameLog | None = None,
    apart: bool = False,
) -> Viewer:
    """By default it blocks in a script, and returns at once in IPython or where Qt's loop already runs.

    A window that does not block gets a process of its own, unless the program runs Qt itself and does not
    ask for it to be `apart`.
    """
    if threading.current_thread() is not threading.main_thread():
        raise FloatscopeError("A window can be opened only from the main thread.")
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    looping = hosted = False
    if "PySide6.QtWidgets" in sys.modules and not apart:
        from . import launch

        looping, hosted = launch.is_looping(), launch.is_hosted()
    block = not (shell or looping) if block is None else block
    (dataset, kind), copies = frame, Copies()
    if not block and kind.may_change:
        dataset = _set_aside(dataset, copies, _COPIED_AT_FIRST)
    link: Link
    if block or hosted or getattr(sys, "frozen", False) or not sys.executable:
        from . import launch

        link = launch.opened(dataset, recipe, settings, inputs, log)
        link.window.closed.connect(copies.close)
        if shell and not (block or looping or str(getattr(shell, "active_eventloop", "")).startswith("qt")):
            shell.enable_gui("qt")
    else:
        from .scripted.remote import RemoteLink

        inputs = {name: _set_aside(one, copies, 0) for name, one in inputs.items()}
        link = RemoteLink(copies, dataset, recipe, settings, inputs, log)
    viewer = Viewer(link, copies, (dataset, kind), inputs, settings, pixel_size)
    if block:
        viewer.wait()
    return viewer


def _set_aside(content: Content, copies: Copies, most: int) -> Content:
    """A copy, if it takes at most so many bytes or lies on a GPU, which another process cannot read."""
    size = math.prod(content.header.shape) * content.header.dtype.itemsize
    copied = isinstance(content, Dataset) and (size <= most or isinstance(content.read, CudaArray))
    return copies.of(content) if copied and isinstance(content, Dataset) else content
