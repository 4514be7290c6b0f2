"""A window's surface: quick pictures while anything moves, and at rest the one that an export gives."""

import math
import time
from collections.abc import Callable, Hashable, Sequence
from functools import partial

from ..device.image import Image
from ..display.palette import Palette
from ..geometry import Region
from ..graph.nodes import Held
from ..graph.plan import INTERACTIVE
from ..runtime.engine import Engine
from ..runtime.pyramid import Patch
from ..surface import atlas
from ..surface.atlas import Atlas, Windows
from ..surface.camera import SurfaceCamera
from ..surface.drawing import SAMPLES, Draped, needed_windows
from ..surface.heights import heights_layer, heights_plan
from ..surface.settings import Surface
from ..surface.still import Ends, affordable, measure, terrain
from ..work import Work
from .frame import SurfacePicture, View
from .scene import Report, Scene

_LADDER = (SAMPLES, 2, 1, 1 / 1.5, 1 / 2, 1 / 3, 1 / 4, 1 / 6, 1 / 8, 1 / 12, 1 / 16)  # rays across a pixel
_RAY_SECONDS = {True: 0.05, False: 0.005}  # for a quick picture, on software GL and on a GPU
_OVERRUN = 0.07  # seconds after which a quick picture is given up for a coarser one
_ATLAS_SECONDS = 0.01  # likewise, for filling each atlas
_SPARE_SECONDS = 0.05  # at rest, for parts of an atlas that only later moves may need

Build = Callable[[Sequence[Patch], Windows], Work[Atlas]]


class Draping:
    """It follows the heights with a scene of their own. Call `aim` before all else."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._heights: Scene | None = None
        self._measured: tuple[Patch | None, Ends] = (None, (0.0, 0.0))
        self._aimed: tuple[Surface, tuple[int, int]] = (Surface(), (1, 1))
        self._ray_seconds = 0.0  # what one took in the last quick picture
        self._relief, self._colours = _Stock(), _Stock()

    def aim(
        self,
        engine: Engine,
        scene: Scene,
        surface: Surface,
        screen: tuple[int, int],
        budget: float,
        *,
        afresh: bool,
    ) -> Work[View]:
        """Sketches the heights. Returns the ground about the point that is looked at, as a flat view."""
        before, self._aimed = self._heights, (surface, screen)
        plan = heights_plan(scene.plan, surface.heights, INTERACTIVE, before.plan if before else None)
        layer = heights_layer(plan.root(), scene.plan.root(), scene.layer)
        heights = Scene(engine, plan, layer, "mean", self._report)
        if before and before.key == heights.key and before.overview and not afresh:
            before.plan = plan
        else:
            self.close()
            self._heights = heights
            yield from heights.sketch(_ground(self._camera()) if before else None, budget)
        yield from self._measure(engine)
        return _ground(self._camera())

    def complete(self, engine: Engine) -> Work[None]:
        assert self._heights
        if not self._heights.held:
            yield from self._heights.complete()
        yield from self._measure(engine)

    def draw(
        self, engine: Engine, scene: Scene, palette: Palette, samples: int | None = None
    ) -> Work[SurfacePicture]:
        """With `samples`, both scenes must be complete, and it has all detail. Otherwise it is quick."""
        heights, camera, ends = self._heights, self._camera(), self._measured[1]
        assert heights
        needed, channels = (
            needed_windows(camera, samples or SAMPLES),
            heights.plan.root().descriptor.measured_channels,
        )
        whole = samples is not None
        build: Build = partial(Atlas.of_heights, engine, channels=channels, ends=ends)
        relief = yield from self._relief.filled(engine, heights, needed, range(1), build, exactly=whole)
        build = partial(Atlas.of_colours, engine, reduction=scene.reduction, channels=palette.channels)
        colours = yield from self._colours.filled(
            engine, scene, needed, palette.channels, build, exactly=whole
        )
        draped = Draped(camera, relief, colours, palette)
        if samples:
            image, rays = (yield from draped.draw(engine, samples)), float(samples)
        else:
            image, rays = yield from self._quickly(engine, draped)
        final = rays == SAMPLES and self._relief.serves(needed) and self._colours.serves(needed)
        return SurfacePicture(
            draped,
            image,
            min(rays, 1),
            final,
            heights.held or heights.plan.root(),
            heights.layer,
            heights.plan.runs_in_time,
        )

    def close(self) -> None:
        if self._heights:
            self._heights.close()

    def _quickly(self, engine: Engine, draped: Draped) -> Work[tuple[Image, float]]:
        """With as many rays across a pixel as there is time for. What one costs varies tenfold with the view,
        so the last picture is the guide, and this one may have to begin again."""
        pixels, software = math.prod(draped.camera.size), engine.info.software
        while True:
            each = self._ray_seconds or (5e-7 if software else 5e-9)
            fitting = (one for one in _LADDER if pixels * one**2 * each <= _RAY_SECONDS[software])
            rays = next(fitting, _LADDER[-1])
            work, seconds, compiled = draped.draw(engine, rays), 0.0, engine.slicer.first_runs
            while seconds < _OVERRUN or rays == _LADDER[-1] or engine.slicer.first_runs != compiled:
                started = time.perf_counter()
                try:
                    next(work)
                except StopIteration as done:
                    engine.slicer.wait()
                    if engine.slicer.first_runs == compiled:
                        taken = (seconds + time.perf_counter() - started) / (pixels * rays**2)
                        self._ray_seconds = max(taken, 0.7 * each)
                    return done.value, rays
                seconds += time.perf_counter() - started
                yield
            self._ray_seconds = 3 * seconds / (pixels * rays**2)

    def _camera(self) -> SurfaceCamera:
        assert self._heights
        (surface, screen), descriptor = self._aimed, self._heights.plan.root().descriptor
        return SurfaceCamera(surface, terrain(descriptor, self._measured[1]), screen)

    def _measure(self, engine: Engine) -> Work[None]:
        scene = self._heights
        assert scene
        assert scene.overview
        if (overview := scene.overview) is not self._measured[0]:
            node = scene.held or Held.of(scene.plan.root(), overview.images[0], overview.level)
            self._measured = overview, (yield from measure(engine, node, scene.part(node.level)))


class _Stock:
    """The atlas of one scene. A move never waits for a better one."""

    def __init__(self) -> None:
        self._atlas: Atlas | None = None
        self._made_of: Hashable = None
        self._exact_for: Windows = {}  # it has these from exact values, or as much of them as can fit

    def serves(self, needed: Windows) -> bool:
        return atlas.contains(self._exact_for, needed)

    def filled(
        self, engine: Engine, scene: Scene, needed: Windows, channels: range, build: Build, *, exactly: bool
    ) -> Work[Atlas]:
        assert scene.overview
        made_of = scene.overview, scene.detail, channels
        if self._atlas and made_of == self._made_of and (self.serves(needed) or not exactly):
            return self._atlas
        patches = [
            patch for patch in (scene.overview, scene.detail) if patch and (patch.exact or not exactly)
        ]

        def suits(seconds: float, windows: Windows) -> bool:
            return atlas.cost(engine, windows, len(channels)) <= seconds and atlas.fits(
                engine, windows, len(channels)
            )

        everywhere = scene.part().region
        levels = range(min(scene.overview.level, max(needed)) if exactly else min(needed), max(needed) + 1)
        seconds = _SPARE_SECONDS if exactly else _ATLAS_SECONDS
        whole = affordable(dict.fromkeys(levels, everywhere), partial(suits, seconds))
        if exactly:
            assert scene.held
            wide = {level: _widened(one, everywhere) for level, one in needed.items()} | whole
            fitting = partial(suits, math.inf)
            windows = wide if suits(10 * seconds, wide) else {**needed, **whole}
            windows = windows if fitting(windows) else affordable(needed, fitting)
            patches = yield from atlas.gathered(
                engine, scene.held, scene.layer, windows, scene.reduction, patches
            )
            exact_for = {**needed, **windows}
        else:
            windows = atlas.within({**needed, **whole}, patches) or {scene.overview.level: everywhere}
            windows = affordable(windows, partial(suits, 2 * seconds))
            self._atlas = None  # its texture may serve again
            exact_for = dict(windows) if scene.overview.exact and not scene.overview.level else {}
        self._atlas = yield from build(patches, windows)
        self._made_of, self._exact_for = made_of, exact_for
        return self._atlas


def _widened(window: Region, bounds: Region) -> Region:
    return window.grown(window.width // 4, window.height // 4).within(bounds)


def _ground(camera: SurfaceCamera) -> View:
    raster, level = camera.terrain.raster, camera.level(1)
    return View(raster.lattice, camera.windows(1, level + 1).get(level, raster.extent.region()), 2.0**-level)
