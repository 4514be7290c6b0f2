"""The passes that the engine computes for a stage, such as `// pass waves: fft(at)`.

graph/operations/ has their nodes.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from ..errors import FloatscopeError, unknown
from . import commas
from .expression import Expression
from .stage import OTHER, OWN_IMAGES, Operation, Pass, Read


class _Signature(NamedTuple):
    returns: str
    numbers: tuple[str, ...] = ()  # after the image and any kernel. Each is 0 unless it is given
    kernel: bool = False


_SIGNATURES = {
    "fft": _Signature("vec2"),
    "ifft": _Signature("float"),
    "convolve": _Signature("float", ("normalized", "method", "same_holes"), kernel=True),
    "correlate": _Signature("float", ("normalized", "method", "same_holes"), kernel=True),
    "fit": _Signature("vec2", ("order",)),
    "row_median": _Signature("vec2"),
    "drift": _Signature("vec2", ("reference",)),
    "label": _Signature("float", ("connectivity", "min_area")),
    "fill": _Signature("float"),
}
_CALL = re.compile(rf"({'|'.join(_SIGNATURES)})\s*\((.*)\)")


def is_operation(text: str) -> bool:
    """Of what follows the colon in a `pass` line."""
    return bool(_CALL.fullmatch(text))


def images_named(texts: Iterable[str]) -> set[str]:
    calls = filter(None, map(_CALL.fullmatch, texts))
    return {name for call in calls for name in commas.split(call[2])[: 1 + _SIGNATURES[call[1]].kernel]}


def parse(
    name: str, text: str, earlier: Mapping[str, Pass], ports: Collection[str], known: Collection[str]
) -> Pass:
    call = _CALL.fullmatch(text)
    assert call
    kind, signature, (image, *rest) = call[1], _SIGNATURES[call[1]], commas.split(call[2])
    if name == "process":
        raise FloatscopeError(f"{kind}() belongs to a pass before 'process'.")
    if not signature.kernel <= len(rest) <= signature.kernel + len(signature.numbers):
        words = ", ".join(("image", *["kernel"] * signature.kernel, *signature.numbers))
        raise FloatscopeError(f"Write it as {kind}({words}).")
    if image not in (images := (*OWN_IMAGES, OTHER, *ports, *earlier)):
        raise FloatscopeError(unknown("input or earlier pass", image, images))
    given, wanted = earlier.get(image), "vec2" if kind == "ifft" else "float"
    if (given.returns if given else "float") != wanted or (given and given.cells):
        raise FloatscopeError(f"{kind}() takes an image with a {wanted} for each pixel.")
    kernel = rest.pop(0) if signature.kernel else ""
    if signature.kernel and kernel not in ports:
        raise FloatscopeError(f"The kernel must be a further input. Declare it with '// input: {kernel}'.")
    rest += ["0"] * (len(signature.numbers) - len(rest))
    return Pass(
        name,
        signature.returns,
        halo=Expression.parse("0", known) if kernel else None,  # the kernel's size decides
        cells=None,
        reads=tuple(Read(one, around=True, across=False) for one in (image, kernel) if one),
        names=frozenset(),
        function=name,
        per_pixel=False,
        operation=Operation(kind, image, kernel, tuple(Expression.parse(one, known) for one in rest)),
        in_frequencies=kind == "fft",
    )
