"""What a back end gives. Each array has an entry for each label, from 1 up."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ..device.image import Image
from ..work import Work

MAX_OBJECTS = 2**24  # float32 holds no more whole numbers


class Rule(NamedTuple):
    """What an object is."""

    level: float  # its pixels lie above this
    diagonal: bool  # they also touch by their corners
    min_area: int


class Shapes(NamedTuple):
    """In pixels. x is the column and y the row."""

    pixels: NDArray[np.integer]
    moments: NDArray[np.number]  # five rows: the sums of x, y, x², y² and xy
    bounds: NDArray[np.integer]  # four rows: the least x and y, and the greatest
    entries: NDArray[np.integer]  # three rows: how often rows, columns and both diagonals enter the object


class Intensities(NamedTuple):
    """Of the finite values, as they are stored. Where `pixels` is 0 the others mean nothing."""

    pixels: NDArray[np.integer]
    minimum: NDArray[np.floating]
    maximum: NDArray[np.floating]
    rises: NDArray[np.float64]  # two rows: the sums of value - minimum, and of its square


class Objects(Protocol):
    """Each image is one whole plane."""

    def cost(self, pixels: int) -> float:
        """The likely seconds for `label`."""

    def scratch(self, width: int, height: int) -> int:
        """The bytes of device memory that `label` takes."""

    def label(self, image: Image, target: Image, rule: Rule) -> Work[int]:
        """Numbers the objects in the order of their first pixels, and keeps holes.

        Returns their count, or any number up to MAX_OBJECTS if there are no more than that.
        """

    def shapes(self, labels: Image, count: int) -> Work[Shapes]: ...

    def intensities(self, labels: Image, values: Image, count: int) -> Work[Intensities]: ...
