"""How a float result becomes a picture."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..errors import UsageError, unknown
from ..graph.descriptor import Descriptor
from ..ranges import BULK, UNIT, Range
from ..runtime.pyramid import REDUCTIONS

STRETCHES = ("linear", "log", "sqrt", "asinh", "gamma", "equalize", "srgb", "sky", "labels")
TINTS = ("#ff0000", "#00ff00", "#0000ff", "#ffffff", "#00ffff", "#ff00ff", "#ffff00", "#ff8000")
MAX_CHANNELS = len(TINTS)  # of a composite
MARKS = {"+inf": "#ff00c8", "−inf": "#00e0e0", "above": "#ff2a1a", "below": "#2050ff"}
_PRIMARIES = dict(zip(("red", "green", "blue"), TINTS, strict=False))
_DYES = {
    "#0000ff": r"dapi|hoechst|bfp|\bblue|405",
    "#00ffff": r"cfp|cyan",
    "#00ff00": r"gfp|fitc|green|488",
    "#ffff00": r"yfp|yellow",
    "#ff00ff": r"cy5|far.?red|magenta|64[07]",
    "#ff0000": r"rfp|cherry|tritc|tomato|cy3|red\b|56[18]|594",
}
FAULTS = {"made_nan": "#ff0000", "made_infinite": "#00ffff", "from_hole": "#ffff00"}


@dataclass(frozen=True)
class Tint:
    """One channel of a composite: it adds this colour, from none at its range's low end to all at the top."""

    colour: str
    range: Range = BULK
    shown: bool = True

    def __post_init__(self) -> None:
        _check_colour("A channel's colour", self.colour)

    def unfixed(self) -> "Tint":
        """For other data, to which a range in numbers would not apply."""
        return replace(self, range=Range()) if self.range.mode == "fixed" else self


@dataclass(frozen=True)
class Display:
    colormap: str = "viridis"  # a name that the application turns into a table
    reverse: bool = False
    stretch: str = "linear"
    gamma: float = 2.2  # the gamma stretch raises to 1 / gamma
    range: Range = BULK
    per_layer: bool = False  # take a stack's range from each layer, not from all of them
    channel: int | None = None  # of a colour image: show this one alone, through the colormap
    reduction: str = "mean"  # how pixels merge when zoomed out
    nodata: str = "#6e4b32"  # a brown that none of the usual colormaps comes near
    mark_infinite: bool = True  # in the colours of MARKS; off, infinities take the colormap's ends
    mark_clipped: bool = False  # likewise, the values beyond the range
    alpha: bool = False  # a colour's alpha makes it transparent. With the sRGB stretch it is premultiplied
    composite: tuple[Tint, ...] = ()  # with any, `channel` only says whose figures are given

    def __post_init__(self) -> None:
        for kind, word, words in (
            ("stretch", self.stretch, STRETCHES),
            ("reduction", self.reduction, REDUCTIONS),
        ):
            if word not in words:
                raise UsageError(unknown(kind, word, words))
        if not 0.05 <= self.gamma <= 20:
            raise UsageError(f"gamma={self.gamma} is out of range: it must be from 0.05 to 20.")
        if self.channel is not None and not 0 <= self.channel < MAX_CHANNELS:
            raise UsageError(
                f"channel={self.channel} is out of range: it must be from 0 to {MAX_CHANNELS - 1}."
            )
        if len(self.composite) > MAX_CHANNELS:
            raise UsageError(f"A composite has at most {MAX_CHANNELS} channels, not {len(self.composite)}.")
        _check_colour("The no-data colour", self.nodata)

    def tints(self, channels: int) -> tuple[Tint, ...]:
        """One for each of an image's channels. None where it is not shown as a composite."""
        if not self.composite or channels == 1:
            return ()
        further = (Tint(colour, shown=not (channels == 4 and colour == "#ffffff")) for colour in TINTS)
        return (*self.composite, *[*further][len(self.composite) :])[:channels]  # a fourth may be alpha

    @property
    def is_palette(self) -> bool:
        return is_palette(self.colormap)

    @property
    def stretches_by_data(self) -> bool:
        return self.stretch in ("equalize", "sky")

    def takes_as_painted(self, shown: Descriptor) -> bool:
        """Whether the picture is the painted colours themselves, so that no range or stretch applies."""
        return bool(shown.painted) and self.channel is None and not self.composite

    def applied_to(self, shown: Descriptor) -> "Display":
        return replace(self, range=UNIT, stretch="linear") if self.takes_as_painted(shown) else self

    def chosen(self, channels: int) -> int:
        """The channel of a composite whose figures are given."""
        return min(self.channel or 0, channels - 1)

    def alone(self, channels: int, channel: int | None = None) -> "Display":
        """The settings of one channel of a composite, by default the chosen one. Otherwise these."""
        if not (tints := self.tints(channels)):
            return self
        channel = self.chosen(channels) if channel is None else channel
        return replace(self, composite=(), channel=channel, range=tints[channel].range)

    def with_tint(self, channels: int, channel: int, tint: Tint) -> "Display":
        tints = list(self.tints(max(channels, len(self.composite))))
        tints[channel] = tint
        return replace(self, composite=tuple(tints))

    def with_range(self, channels: int, range: Range) -> "Display":
        """In a composite, it is the chosen channel's."""
        if not (tints := self.tints(channels)):
            return replace(self, range=range)
        chosen = self.chosen(channels)
        return self.with_tint(channels, chosen, replace(tints[chosen], range=range))


def marking(display: Display) -> Display:
    """For the channels of engine/stages/faults.glsl: a grey result, and marks that outlast zooming out."""
    marks = (Tint(colour, UNIT) for colour in FAULTS.values())
    composite = Tint("#909090"), *marks
    return replace(
        display,
        composite=composite,
        channel=0,
        stretch="linear",
        reduction="max",
        mark_infinite=False,
        mark_clipped=False,
    )


def first_tints(names: Sequence[str], own: Sequence[str] = ()) -> tuple[Tint, ...]:
    """For a new composite of channels with these names, and perhaps colours of their `own`."""
    named = [_colour_of(name) for name in names]
    if own:
        colours = list(own)
    elif {*TINTS[:3]} <= {_PRIMARIES.get(name.lower()) for name in names}:  # which others would wash out
        return tuple(
            Tint(_PRIMARIES.get(one.lower(), "#ffffff"), shown=one.lower() in _PRIMARIES) for one in names
        )
    else:
        usual = ("#ff00ff", "#00ff00") if len(names) == 2 else TINTS  # apart for the colour-blind too
        free = (colour for colour in (*usual, *TINTS) if colour not in named)
        colours = [one if one and one not in named[:index] else next(free) for index, one in enumerate(named)]
    return tuple(
        Tint(one, shown=name.lower() not in ("a", "alpha")) for one, name in zip(colours, names, strict=False)
    )


def _colour_of(name: str) -> str:
    """The one in which a dye or a filter of this name is usually shown, if any."""
    return next((colour for colour, dyes in _DYES.items() if re.search(dyes, name, re.IGNORECASE)), "")


def is_palette(colormap: str) -> bool:
    """Whether it is a list of colours, between which nothing is interpolated."""
    return bool(re.fullmatch(r"#[0-9a-fA-F]{6}(,#[0-9a-fA-F]{6}){1,255}", colormap))


def rgb(colour: str) -> tuple[float, ...]:
    return tuple(byte / 255 for byte in bytes.fromhex(colour[1:]))


def _check_colour(what: str, colour: str) -> None:
    if not re.fullmatch(r"#[0-9a-fA-F]{6}", colour):
        raise UsageError(f"{what} must look like #6e4b32, not '{colour}'.")
