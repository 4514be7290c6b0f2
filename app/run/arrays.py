"""A chain's result as arrays, for the Python interface: at once, or in the background."""

import functools
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import ArrayLike, NDArray

from floatscope.gl import (
    PLAIN,
    BufferContents,
    Descriptor,
    Engine,
    Node,
    Part,
    Progress,
    Settings,
    Step,
    UsageError,
    Use,
    Work,
    filled,
    read_into,
    unknown,
)

from ..data import file_locks
from ..data.dataset import Content
from ..data.inputs import NO_INPUTS, Inputs
from ..interop import NUMPY, Kind
from ..recipe import Recipe
from . import headless, last_plan
from .processor import Processor, selected


@dataclass(frozen=True)
class Result:
    values: Any  # what `process` returns
    buffers: dict[str, NDArray[Any]]  # what shaders left in their storage buffers, by member


def submit(
    dataset: Content,
    recipe: Recipe,
    buffers: Mapping[str, ArrayLike],
    settings: Settings,
    layer: int | None,
    inputs: Inputs = NO_INPUTS,
    kind: Kind = NUMPY,
) -> Future[Result]:
    """Work is done in the order in which it was submitted. Wrong arguments are refused here, not later."""
    recipe = replace(recipe, steps=tuple(_filled(recipe.steps, buffers)))
    return _queue(os.getpid()).submit(
        compute, dataset, recipe, settings, layer, inputs, kind, with_buffers=True
    )


def compute(
    dataset: Content,
    recipe: Recipe,
    settings: Settings,
    layer: int | None,
    inputs: Inputs = NO_INPUTS,
    kind: Kind = NUMPY,
    *,
    with_buffers: bool = False,
) -> Result:
    steps, use = recipe.steps, Use(reads_buffers=with_buffers)
    alone = not (inputs or recipe.align)
    with (
        headless.processor(settings, gpu=kind.gpu) as processor,
        last_plan.reused(dataset, steps, use) if alone else nullcontext() as known,
    ):
        plan = known or processor.plan(dataset, steps, inputs=inputs, align=recipe.align, use=use)
        root, buffered = plan.root(), plan.buffered if with_buffers else {}
        part = selected(root.extent, layer)
        values = _values(processor, root, part, root.descriptor.of_layer(layer), kind)
        buffers: dict[str, NDArray[Any]] = {}
        for index, node in buffered.items():
            one_layer = layer is not None and node.extent.stack == root.extent.stack
            found = _read(processor, BufferContents(node), part if one_layer else None)
            buffers |= {_key(steps[index], name): content for name, content in found.items()}
        notices = plan.notices
    file_locks.let_go()
    warn((text for _, text in notices), stacklevel=3)
    return Result(kind.dressed(values, root.descriptor, layer), buffers)


def _values(processor: Processor, root: Node, part: Part, header: Descriptor, kind: Kind) -> Any:
    # Two rare results need the host: float32 that is scaled, and float64 that keeps every digit.
    stays = root.encoding == PLAIN if header.dtype.itemsize == 4 else not root.verbatim()
    if stays and kind.gpu is not None:
        into = kind.blank(header)

        def fill(engine: Engine, _: Progress) -> Work[bool]:
            if reaches := into.gpu in engine.exchange.gpus:
                yield from read_into(engine, root, part, into)
            return reaches

        if processor.run(fill):
            return into.owner
    return kind.from_host(processor.values(root, part).reshape(header.shape))


def warn(notices: Iterable[str], stacklevel: int) -> None:
    """`stacklevel` is as the caller would give it to warnings.warn."""
    for notice in notices:
        warnings.warn(notice, RuntimeWarning, stacklevel=stacklevel + 1)


def _read(processor: Processor, contents: BufferContents, only: Part | None) -> dict[str, NDArray[Any]]:
    """Each member has an axis for whatever the shader ran over: the stack's axes, then the channels."""
    job = contents.job
    axes = () if only else (job.given.without_axis() if job.stacked else job.given).stack
    axes += (len(job.channels),) * job.by_channel
    found = processor.run(lambda engine, _: contents.read(engine, (only or job.given.whole()).layers))
    return {name: runs.reshape(axes + runs.shape[1:]) for name, runs in found.items()}


def _key(step: Step, member: str) -> str:
    return f"{step.name}.{member}" if step.name else member


def _filled(steps: Sequence[Step], buffers: Mapping[str, ArrayLike]) -> list[Step]:
    members: dict[str, tuple[int, str]] = {}
    for index, step in enumerate(steps):
        for member in step.stage.plain.members if step.stage.plain and not step.bypass else ():
            if _key(step, member) in members:
                raise UsageError(
                    f"Two stages have a buffer '{member}'. Tell them apart with name= in a SPEC."
                )
            members[_key(step, member)] = index, member
    contents: dict[int, dict[str, ArrayLike]] = {}
    for key, values in buffers.items():
        if key not in members:
            raise UsageError(unknown("buffer", str(key), members))
        contents.setdefault(members[key][0], {})[members[key][1]] = values
    return [
        replace(step, stage=filled(step.stage, contents[index])) if index in contents else step
        for index, step in enumerate(steps)
    ]


@functools.cache
def _queue(process: int) -> ThreadPoolExecutor:
    """One for each process: a forked one has lost its parent's thread."""
    return ThreadPoolExecutor(1, thread_name_prefix="floatscope-submit")
