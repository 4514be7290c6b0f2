"""What a picture's colours stand for: the display's colour bar, or one for each paint or channel."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ..device.tables import Table
from ..graph.nodes import Node
from ..graph.ranged import Paint
from ..runtime.engine import Engine
from ..statistics.figures import ColourBar
from ..work import Work
from .limits import Limits, key, shown_channels, unstretched
from .settings import STRETCHES, Display, rgb

_PLACES = np.linspace(0, 1, 1025)
_GREYS = np.linspace(0, 1, 256, dtype=np.float32)[:, None].repeat(3, axis=1)


def of_picture(
    engine: Engine, root: Node, paints: Iterable[Paint], display: Display, colours: Table, found: Limits
) -> Work[tuple[ColourBar, ...]]:
    """`colours` and `found` are the display's."""
    bars = []
    if found.as_painted:
        for paint in paints:
            bars.append(of_paint(paint, (yield from paint.true_ends(engine))))
        return tuple(bars)
    if display.stretch == "labels":  # the colours stand for no quantity
        return ()
    channels = root.extent.channels
    mapped = len(shown_channels(display, channels)) == 1
    ramps: dict[int | None, NDArray[np.float32]] = {None: colours.values if mapped else _GREYS}
    if tints := display.tints(channels):
        ramps = {
            c: _GREYS * np.array(rgb(tint.colour), np.float32) for c, tint in enumerate(tints) if tint.shown
        }
    for channel, ramp in ramps.items():
        alone = display.alone(channels, channel)
        own = found.each.get(key(alone), found)
        values = root.encoding.restore(unstretched(_PLACES, own.ends(engine), alone, own.knots))
        title = "" if channel is None else root.descriptor.roles[channel].name
        bars.append(ColourBar(title, root.descriptor.unit, ramp, values))
    return tuple(bars)


def look_of(paint: Paint) -> Display:
    """Its range, and those of the display's other settings that its stage has as parameters."""
    step = paint.step
    own = {
        name: step.value(name) for name in ("stretch", "gamma", "reverse") if name in step.stage.parameters
    }
    stretch, gamma = str(own.get("stretch")), own.get("gamma")
    return Display(
        reverse=own.get("reverse") is True,
        stretch=stretch if stretch in STRETCHES[: STRETCHES.index("gamma") + 1] else "linear",
        gamma=gamma if isinstance(gamma, float) and 0.05 <= gamma <= 20 else Display.gamma,
        range=paint.range,
    )


def of_paint(paint: Paint, ends: tuple[float, float]) -> ColourBar:
    look, given, colormap = look_of(paint), paint.given.descriptor, paint.step.colormap
    ramp = _GREYS
    if not given.is_colour:
        ramp = np.frombuffer(colormap.colours, np.float32).reshape(-1, 3) if colormap else ramp
        ramp = ramp[::-1] if look.reverse else ramp
    title = " ".join(filter(None, (paint.title, *given.channel_names[:1])))
    return ColourBar(title, given.unit, ramp, unstretched(_PLACES, ends, look, None))
