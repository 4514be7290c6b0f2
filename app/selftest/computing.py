"""Runs one case on the headless engine, by the way that a user's work takes."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import (
    Display,
    Engine,
    Image,
    MeshView,
    Node,
    Range,
    Settings,
    Shot,
    Step,
    Tint,
    Use,
    Work,
    library,
    limits,
    read_values,
)

from ..data.dataset import Content, from_array
from ..data.meshes import MeshContent
from ..exports import files
from ..recipe import Recipe
from ..run import headless
from ..run.processor import Processor
from . import samples
from .cases import Case

EDGES = np.linspace(-16, 16, 257, dtype=np.float32)  # of the histogram


def applies(case: Case, compute: bool) -> bool:
    """A device without compute shaders has one back end."""
    return compute or case.backend in ("auto", "fragment")


def result(case: Case) -> NDArray[Any]:
    with processor_for(case) as processor:
        if case.kind == "picture":
            options = dict(case.options)
            bits = files.ExportOptions(bits=options.pop("bits", 8))
            return files.picture(processor, _content(case), Recipe(display=_display(**options)), bits)
        root = root_of(case, processor)
        if case.kind == "values":
            # Not `processor.values`, which would take a crop from the array and leave the device out.
            values = processor.run(lambda engine, _: read_values(engine, root, root.whole))
            return values.reshape(root.descriptor.shape)
        work = _histogram if case.kind == "histogram" else partial(_figures, case)
        return processor.run(lambda engine, _: work(engine, root))


@contextmanager
def processor_for(case: Case) -> Iterator[Processor]:
    backend = case.backend
    if backend == "other":
        with headless.processor(Settings()) as processor:
            backend = "fragment" if processor.thread.info.backend == "compute" else "compute"
    with headless.processor(Settings(backend, case.tile, specialised=case.specialised)) as processor:
        yield processor


def root_of(case: Case, processor: Processor) -> Node:
    steps = [  # from the library, because a user's own stage of the same name would come first
        Step(library.built_in(one["stage"])).with_links(one["links"]).with_values(one["values"])
        for one in case.steps
    ]
    inputs = {name: from_array(samples.raster(name)) for name in ("second", "kernel", "mask")}
    return processor.plan(
        _content(case), Recipe(tuple(steps)).steps, inputs=inputs, use=Use(case.interactive)
    ).root()


def _content(case: Case) -> Content:
    if case.sample == "mesh":
        return MeshContent.of(Shot.of(samples.mesh(), MeshView(**case.options)), "mesh")
    return from_array(samples.raster(case.sample), colour=case.sample == "colour")


def _display(range: str = "minmax", tints: tuple[str, ...] = (), **settings: Any) -> Display:
    ends = Range.parse(range)
    return Display(range=ends, composite=tuple(Tint(colour, ends) for colour in tints), **settings)


def _figures(case: Case, engine: Engine, root: Node) -> Work[NDArray[Any]]:
    display = _display(**case.options)
    found = yield from limits.find(engine, root, root.whole, display)
    analysis = yield from limits.analyse(engine, root, root.whole, display, found, exact=True)
    one = analysis.summary
    figures = {
        "counts": (one.count, one.holes, one.infinite, one.minimum, one.maximum),
        "moments": (one.mean, one.std),
        "range": analysis.limits,
    }
    return np.array(figures[case.kind])


def _histogram(engine: Engine, root: Node) -> Work[NDArray[Any]]:
    counts = []

    def visit(image: Image) -> None:
        counts.append(engine.statistics.histogram(image, range(1), EDGES))

    yield from engine.scan(root, root.whole, visit)
    return np.asarray(np.sum(counts, axis=0))
