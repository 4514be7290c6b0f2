"""A window's display range: provisional at once, and exact once there is time to look at every value."""

from collections.abc import Callable, Hashable

from ..display import limits
from ..display.settings import Display
from ..runtime import materialise
from ..runtime.engine import Engine
from ..work import Work, resume
from .scene import Scene


def spans_stack(scene: Scene, display: Display) -> bool:
    return scene.plan.root().extent.layers > 1 and not display.per_layer


class Ranging:
    """The range and the search for it outlive a change of layer, unless it is taken from each layer."""

    def __init__(self, progress: Callable[[float], None]) -> None:
        self.key: Hashable = None
        self.limits: limits.Limits | None = None
        self.exact = False
        self._progress = progress
        self._search: Work[None] | None = None
        self._known: tuple[Hashable, limits.Limits] | None = None  # the last exact limits, and their scope

    def forget(self) -> None:
        self.key = self.limits = self._search = self._known = None

    def estimate(self, engine: Engine, scene: Scene, display: Display, budget: float) -> Work[None]:
        """Leaves a range that is exact if that fits into `budget`, and else a small version's."""
        key = (_scope(scene, display), limits.key(display))
        if key == self.key:
            return
        self.key, self._search, root = None, None, scene.plan.root()
        if spans_stack(scene, display):
            quick = scene.counts_quickly(root.whole, budget) and engine.estimate(root, root.whole) < budget
        else:
            quick = scene.counts_quickly(scene.part(), budget)
        if quick or not limits.needs_values(display, root.descriptor):
            yield from self._find(engine, scene, display)
        else:
            rough, known = scene.rough(), self._known_for(scene, display)
            self.limits = yield from limits.find(engine, rough, rough.image.part, display, known)
            self.exact = False
        self.key = key

    def settle(self, engine: Engine, scene: Scene, display: Display) -> Work[None]:
        """After `estimate`, makes the range exact. If the caller is dropped, the next one takes it up."""
        if not self.exact:
            self._search = self._search or self._find(engine, scene, display)
            yield from resume(self._search)

    def _find(self, engine: Engine, scene: Scene, display: Display) -> Work[None]:
        root, scope, known = scene.plan.root(), _scope(scene, display), self._known_for(scene, display)
        node, part = scene.held or root, scene.part()
        if spans_stack(scene, display) and limits.needs_values(display, root.descriptor):
            node, part = (yield from materialise.hold(engine, root, root.whole, self._progress)), root.whole
        self.limits = yield from limits.find(engine, node, part, display, known)
        self.exact, self._known = True, (scope, self.limits)

    def _known_for(self, scene: Scene, display: Display) -> limits.Limits | None:
        return self._known[1] if self._known and self._known[0] == _scope(scene, display) else None


def _scope(scene: Scene, display: Display) -> Hashable:
    """The values that the range is taken from."""
    return scene.plan.root().key, None if spans_stack(scene, display) else scene.layer
