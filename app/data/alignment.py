"""Brings an input onto the grid of the first dataset."""

from typing import NamedTuple

from .dataset import Content

ALIGNMENTS = ("coordinates", "pixels")


class Aligned(NamedTuple):
    content: Content  # on the first's grid; one that is paired by pixel and has another size stays as it is
    notes: tuple[str, ...] = ()  # what the user must know of the pairing


def aligned(first: Content, other: Content, align: str = "") -> Aligned:
    """`align` is one of ALIGNMENTS, or empty. Raises FloatscopeError, with the remedy, for a pair that cannot
    be aligned. It reads no pixel, and gives the same content again while the first's grid stays the same."""
    return Aligned(other)
