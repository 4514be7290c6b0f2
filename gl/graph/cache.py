"""Results that may be needed again, by the key of their node."""

from collections import OrderedDict
from collections.abc import Container

from ..device.image import Image
from ..geometry import Part


class Cache:
    """It has no limit of its own: the texture pool evicts from it when memory runs short."""

    def __init__(self) -> None:
        self._by_key: dict[bytes, dict[Part, Image]] = {}
        self._by_age: OrderedDict[tuple[bytes, Part], None] = OrderedDict()

    def find(self, key: bytes, part: Part) -> Image | None:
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

    def add(self, key: bytes, image: Image) -> None:
        for covered in [part for part in self._by_key.get(key, {}) if image.part.contains(part)]:
            self._remove(key, covered)
        self._by_key.setdefault(key, {})[image.part] = image
        self._by_age[key, image.part] = None
        if len(self._by_age) > 4096:
            self.evict()

    def evict(self) -> bool:
        """Drops the image used longest ago, if there is any."""
        oldest = next(iter(self._by_age), None)
        if oldest:
            self._remove(*oldest)
        return oldest is not None

    def levels(self) -> set[int]:
        return {key[-1] for key in self._by_key}

    def retain(self, keys: Container[bytes] = ()) -> None:
        for key in [key for key in self._by_key if key not in keys]:
            for part in list(self._by_key[key]):
                self._remove(key, part)

    def _remove(self, key: bytes, part: Part) -> None:
        del self._by_age[key, part], self._by_key[key][part]
        if not self._by_key[key]:
            del self._by_key[key]
