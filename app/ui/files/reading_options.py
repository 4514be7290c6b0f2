"""The options with which a file was opened, as a command line, a script and a kept session write them."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...formats import RawLayout, TextOptions
from ...formats.options import DELIMITERS

_WORDS = {
    "delimiter": {character: word for word, character in DELIMITERS.items()},
    "decimal": {".": "point", ",": "comma"},
}


def written(given: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `formats.load`, as the public `load` takes them, but that `mosaic` still lists the tiles."""
    options = dict(given)
    if tiles := options.pop("mosaic", ()):
        options["mosaic"] = [str(Path(tile).absolute()) for tile in tiles]
    if isinstance(size := options.get("pixel_size"), list | tuple):
        options["pixel_size"] = tuple(map(float, size))
    if isinstance(raw := options.get("raw"), RawLayout):
        options["raw"] = f"{'x'.join(map(str, raw.shape))},{raw.dtype},{raw.byte_order},offset={raw.offset}"
    if isinstance(text := options.get("text"), TextOptions):
        chosen = {name: value for name, value in asdict(text).items() if value is not None}
        options["text"] = ",".join(
            f"{name}={_WORDS.get(name, {}).get(one, one)}" for name, one in chosen.items()
        )
    return options


def parsed(options: Mapping[str, Any]) -> dict[str, Any]:
    """The other way. Raises UsageError."""
    texts: dict[str, Callable[[str], Any]] = {
        "select": str,
        "raw": RawLayout.parse,
        "text": TextOptions.parse,
    }
    given = {name: options[name] for name in ("nodata", "pixel_size") if name in options}
    if isinstance(tiles := options.get("mosaic"), list):
        given["mosaic"] = [Path(str(tile)) for tile in tiles]
    return given | {name: parse(str(options[name])) for name, parse in texts.items() if options.get(name)}
