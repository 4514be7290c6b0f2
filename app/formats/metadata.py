"""Turns what a file says about itself into names and plain text."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from xml.etree import ElementTree

import numpy as np

from floatscope.gl import decode_text

_MAX_ENTRIES = 100_000
_MAX_CHARACTERS = 1_000_000
_MAX_NUMBERS = 65_536  # of an array
_CONTROLS = dict.fromkeys([*range(9), *range(11, 32), *range(127, 160)], " ")
_NAMING = ("Name", "Id", "Key")  # the attributes by which XML tells elements of one tag apart


def as_text(metadata: Mapping[str, object]) -> dict[str, str]:
    return {plain(key): plain(value) for key, value in itertools.islice(metadata.items(), _MAX_ENTRIES)}


def plain(value: object, limit: int = _MAX_CHARACTERS) -> str:
    """Bounded text, with nothing that a terminal would act on."""
    if isinstance(value, np.ndarray):
        value = value.ravel()[:_MAX_NUMBERS].tolist() + ["…"] * (value.size > _MAX_NUMBERS)
    if isinstance(value, bytes):
        value = decode_text(value)
    elif isinstance(value, list | tuple):
        parts: Iterable[object] = value
        value = ", ".join(map(plain, parts))
    text = str(value)
    if len(text) <= limit and text.isprintable():
        return text
    return text[:limit].encode(errors="replace").decode().translate(_CONTROLS) + "…" * (len(text) > limit)


def from_tree(tree: object, path: str = "") -> Iterator[tuple[str, object]]:
    """The leaves of nested mappings and lists, under names such as "instrument/vendor"."""
    if isinstance(tree, list | tuple) and any(isinstance(one, Mapping) for one in tree):
        tree = dict(enumerate(tree))
    if isinstance(tree, Mapping):
        for key, value in tree.items():
            yield from from_tree(value, f"{path}/{key}" if path else str(key))
    elif tree is not None and not callable(tree):
        yield path, tree


def from_xml(element: ElementTree.Element, path: str = "") -> Iterator[tuple[str, str]]:
    """The text and attributes in and below `element`, under names such as "Channel[DAPI]/Color"."""
    prefix = path and f"{path}/"
    yield from ((prefix + key.rpartition("}")[2], value) for key, value in element.attrib.items())
    if text := (element.text or "").strip():
        yield path or element.tag, text
    tags = Counter(child.tag for child in element)
    seen: Counter[str] = Counter()
    for child in element:
        name = child.tag.rpartition("}")[2]
        if tags[child.tag] > 1:
            label = next(filter(None, map(child.get, _NAMING)), "")
            seen[key := f"{name} {label}"] += 1
            name += f"[{label}]" if label and seen[key] == 1 else f"[{f'{label} {seen[key]}'.strip()}]"
        yield from from_xml(child, prefix + name)
