"""The name of each curve in a plot."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from floatscope.gl import Descriptor, channel_axis

from ..bridge.values import Values

ANY_REGION = -1


class Trace(NamedTuple):
    channel_name: str = ""  # empty where there is only one
    title: str = ""  # in a CSV file, where channels that only have a colour or a place go by number
    channel: int | None = None  # None where there is only one
    region: int | None = None  # likewise

    @property
    def name(self) -> str:
        return (
            self.channel_name
            if self.region is None
            else f"region {self.region + 1} {self.channel_name}".strip()
        )


def of_channels(values: Values, channels: int, *, source: bool) -> tuple[Trace, ...]:
    """For the source's or the result's values behind a picture, which have so many channels."""
    if channels == 1:
        return (Trace(),)
    frame, result = values.frame, values.frame.plan.result.descriptor
    header = values.subject.raster.header if source else result
    is_gathered = header.channels == 1  # by a composite, from an axis of the stack
    names = [channel.name for channel in (frame.descriptor if is_gathered else header).roles]
    names = names if len(names) == channels else [f"channel {index}" for index in range(channels)]
    titles = names if header.channel_names or (is_gathered and _is_labelled(result)) else range(channels)
    return tuple(Trace(*one) for one in zip(names, map(str, titles), range(channels), strict=True))


def of_regions(channels: Sequence[Trace], regions: int) -> tuple[Trace, ...]:
    if regions == 1:
        return tuple(channels)
    return tuple(
        one._replace(title=f"region {index + 1} {one.title}".strip(), region=index)
        for index in range(regions)
        for one in channels
    )


def keys(sides: Mapping[str, Sequence[Trace]]) -> list[tuple[str, str, Trace]]:
    """For a legend, each as its text, its side and how it looks.

    Regions, channels and sides are named once each, and not in every combination.
    """
    regions = dict.fromkeys(trace.region for trace in sides["result"] if trace.region is not None)
    found = [(f"region {index + 1}", "result", Trace(region=index)) for index in regions]
    channels = {side: [one for one in traces if not one.region] for side, traces in sides.items()}
    names = {side: [one.channel_name for one in traces] for side, traces in channels.items()}
    alike = names.get("source", names["result"]) == names["result"]
    for side, traces in channels.items():
        for trace in traces:
            look = trace._replace(region=ANY_REGION) if regions else trace
            if alike and side == "source":
                return [*found, ("source", side, Trace(region=ANY_REGION) if trace.name else trace)]
            named = side * (not alike or (len(sides) > 1 and not trace.name))
            if text := f"{named} {trace.channel_name}".strip():
                found.append((text, side, look))
    return found


def _is_labelled(result: Descriptor) -> bool:
    index = channel_axis(result)
    return index is not None and bool(result.stack[index].labels or result.stack[index].coordinates)
