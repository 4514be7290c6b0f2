"""Keeps the last plan for an array on a GPU: a loop would spend longer planning a call than running it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from floatscope.gl import SOURCE, ArraySource, CudaArray, Plan, Step, Use, sizable

from ..data.dataset import Content, Dataset

_last: list[tuple[object, Plan, CudaArray]] = []  # what it was made for, and the array that it reads


@contextmanager
def reused(dataset: Content, steps: tuple[Step, ...], use: Use) -> Iterator[Plan | None]:
    """None where a plan would depend on the values. Call it while holding the headless engine's turn.

    The plan's keys then stand for other values than before. That engine caches nothing between turns.
    """
    array = dataset.read if isinstance(dataset, Dataset) else None
    if not (isinstance(array, CudaArray) and array.dtype.itemsize == 4) or any(
        one.unsettled for one in steps
    ):
        yield None
        return
    if not sizable(array.sample()).size:
        yield None
        return
    asked = dataset.header, array.gpu, use
    known, plan, own = _last.pop() if _last else (None, None, array)
    if plan and known == asked:
        own.take(array)
        plan = plan if plan.steps == steps else Plan(plan.sources, steps, use, earlier=plan)
    else:
        own = replace(array)
        plan = Plan({SOURCE: ArraySource(dataset.header, own)}, steps, use)
    yield plan
    own.take(None)  # not after a failure, when the engine may still be reading
    _last.append((asked, plan, own))
