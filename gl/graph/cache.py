"""Results that may be needed again, by the key of their node."""

import hashlib
import itertools
from collections import OrderedDict
from collections.abc import Container, Hashable
from typing import Any, NamedTuple

from ..device.image import Image
from ..geometry import Part

_SERIALS = itertools.count()
_MOST_IMAGES, _MOST_NUMBERS = 4096, 20_000


class Key(NamedTuple):
    """The same for the same values."""

    digest: bytes
    level: int
    rounds: int = 0  # of a loop, whose states all have one digest

    @classmethod
    def of(cls, identity: object, level: int) -> "Key":
        """The `repr` of `identity` must say all that the values depend on."""
        return cls(hashlib.blake2b(repr(identity).encode(), digest_size=16).digest(), level)

    @classmethod
    def unique(cls, level: int = 0) -> "Key":
        """For values that nothing else can name."""
        return cls(b"unique %d" % next(_SERIALS), level)


class Cache:
    """Its images have no budget of their own: the pool evicts them when memory runs short."""

    def __init__(self) -> None:
        self._by_key: dict[Key, dict[Part, Image]] = {}
        self._by_age: OrderedDict[tuple[Key, Part], None] = OrderedDict()
        self._numbers: OrderedDict[tuple[Key, Hashable], Any] = OrderedDict()
        self._bulky: dict[Key, dict[Hashable, Any]] = {}

    def __bool__(self) -> bool:
        return bool(self._by_key or self._numbers or self._bulky)

    def find(self, key: Key, part: Part) -> Image | None:
        """Any stored image that covers `part`, cut down to it."""
        if not (images := self._by_key.get(key)):
            return None
        image = images.get(part) or next(
            (one for stored, one in images.items() if stored.contains(part)), None
        )
        if image is None:
            return None
        self._by_age.move_to_end((key, image.part))
        return image.view(part)

    def find_pieces(self, key: Key, part: Part) -> list[Image]:
        """Images that together are exactly `part`, or none."""
        pieces, missing = [], [part.region]
        for stored, image in self._by_key.get(key, {}).items():
            if stored.contains(Part(part.layers, stored.region)):
                common = (region.within(stored.region) for region in missing)
                pieces += [image.view(Part(part.layers, region)) for region in common if region.area]
                missing = [rest for region in missing for rest in region.without(stored.region)]
        return [] if missing else pieces

    def add(self, key: Key, image: Image) -> None:
        for covered in [part for part in self._by_key.get(key, {}) if image.part.contains(part)]:
            self._remove(key, covered)
        self._by_key.setdefault(key, {})[image.part] = image
        self._by_age[key, image.part] = None
        if len(self._by_age) > _MOST_IMAGES:
            self.evict()

    def find_numbers(self, key: Key, index: Hashable) -> Any:
        """None where there are none."""
        if (key, index) not in self._numbers:
            return self._bulky.get(key, {}).get(index)
        self._numbers.move_to_end((key, index))
        return self._numbers[key, index]

    def add_numbers(self, key: Key, index: Hashable, numbers: Any, *, bulky: bool) -> None:
        """`retain` drops those that are `bulky`. The others cost next to nothing, and only age out."""
        if bulky:
            self._bulky.setdefault(key, {})[index] = numbers
            return
        self._numbers[key, index] = numbers
        if len(self._numbers) > _MOST_NUMBERS:
            self._numbers.popitem(last=False)

    def evict(self) -> bool:
        """Drops the image used longest ago, if there is any."""
        oldest = next(iter(self._by_age), None)
        if oldest:
            self._remove(*oldest)
        return oldest is not None

    def states(self, key: Key) -> list[Key]:
        """Those of this loop, after any number of rounds."""
        return [one for one in self._by_key if one[:2] == key[:2]]

    def drop(self, key: Key) -> None:
        for part in list(self._by_key.get(key, ())):
            self._remove(key, part)

    def drop_numbers(self) -> None:
        self._numbers.clear()

    def retain(self, digests: Container[bytes] = ()) -> None:
        for key in [key for key in self._by_key if key.digest not in digests]:
            self.drop(key)
        self._bulky = {key: numbers for key, numbers in self._bulky.items() if key.digest in digests}

    def _remove(self, key: Key, part: Part) -> None:
        del self._by_age[key, part], self._by_key[key][part]
        if not self._by_key[key]:
            del self._by_key[key]
