"""Times the steps of counting objects. Each stage must first give what the fragment back end does."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from floatscope.gl import INTERACTIVE, SOURCE, Engine, Plan, Settings, finish

from .. import api
from ..data.dataset import from_array
from ..measure.object_columns import of_place, of_values
from ..measure.objects import Census
from ..recipe import compose
from ..run import headless
from ..run.processor import no_progress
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


def table(values: Raster, settings: Settings, *, whole: bool) -> Timing:
    """From counted labels and values on the device, to columns on the host: all, or the first few."""
    with headless.processor(settings) as processor:
        source = replace(from_array(values).source(), resident=True)
        census = Census(Plan({SOURCE: source}, compose(None, ["label"]).steps, INTERACTIVE), 0)
        everything = partial(census.tables, processor, [0], no_progress)
        (found,), inside = everything(), values[values > LEVEL].astype(float)
        totals = [found["pixels"].sum(), found["sum"].sum()]
        cases.require("The object table", np.allclose(totals, [inside.size, inside.sum()], 1e-6))

        def first_columns(engine: Engine) -> object:
            shapes, (sums,) = finish(census.labels.sums(engine, 0, [0]))
            return of_place(shapes, census.header, None), of_values(sums, census.header, "")

        def timed(engine: Engine) -> Timing:
            cases.warm_up(engine, partial(first_columns, engine))
            engine.meter.measure(0)
            first_columns(engine)
            passes = dict(engine.meter.measure(0).passes)
            return Timing(cases.median_seconds(partial(first_columns, engine), warm=True), passes)

        timing = processor.thread.call(timed)
        return replace(timing, seconds=cases.median_seconds(everything)) if whole else timing


# With the target for 4096² on an H100, in ms.
WORK: dict[str, tuple[Callable[[Raster, Settings], Timing], float | None]] = {
    "threshold by Otsu": (partial(stage, "threshold:method=otsu"), 0.3),
    "label": (partial(stage, "label"), 1.0),
    "area, centroid and mean": (partial(table, whole=False), 1.0),
    "the whole object table": (partial(table, whole=True), None),
    "distance": (partial(stage, "distance"), 2.5),
}
