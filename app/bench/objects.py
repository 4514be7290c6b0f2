"""Times the steps of counting objects. Each stage must first give what the fragment back end does."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from floatscope.gl import INTERACTIVE, SOURCE, Engine, Plan, Settings, finish

from .. import api
from ..data.dataset import from_array
from ..measure.objects import Census
from ..recipe import compose
from ..run import headless
from . import cases
from .cases import Case, Raster, Timing

LEVEL = 0.0  # above which the objects of `rasters.specks` lie
COUNTING = Case("count_objects", preset="count_objects")
THRESHOLD = 1, "level"  # the position of that preset's step, and its slider


def stage(spec: str, values: Raster, settings: Settings) -> Timing:
    process = partial(api.process, values, spec, tile=settings.tile, gpu_memory=settings.memory)
    own, other = (process(backend=one) for one in (settings.backend, "fragment"))
    cases.require(spec, np.allclose(own, other, 1e-6 * (spec == "distance"), 0, equal_nan=True))
    return cases.measure(Case(spec, (spec,), local=False), values, settings)


def table(values: Raster, settings: Settings) -> Timing:
    """From labels and values on the device to all columns on the host."""
    with headless.processor(settings) as processor:
        source = replace(from_array(values).source(), resident=True)
        census = Census(Plan({SOURCE: source}, compose(None, ["label"]).steps, INTERACTIVE), 0)

        def timed(engine: Engine) -> Timing:
            def run() -> object:
                return finish(census.table(engine, 0))

            found, inside = finish(census.table(engine, 0)), values[values > LEVEL].astype(float)
            right = np.allclose(
                [found["pixels"].sum(), found["sum"].sum()], [inside.size, inside.sum()], 1e-6
            )
            cases.require("The object table", right)
            cases.warm_up(engine, run)
            engine.meter.measure(0)
            run()
            passes = dict(engine.meter.measure(0).passes)
            return Timing(cases.median_seconds(run, warm=True), passes)

        return processor.thread.call(timed)


# With the target for 4096² on an H100, in ms.
WORK: dict[str, tuple[Callable[[Raster, Settings], Timing], float]] = {
    "threshold by Otsu": (partial(stage, "threshold:method=otsu"), 0.3),
    "label": (partial(stage, "label"), 1.0),
    "the object table": (table, 1.0),
    "distance": (partial(stage, "distance"), 2.5),
}
