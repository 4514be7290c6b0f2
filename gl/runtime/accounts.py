"""Says which steps the engine's time is spent for, and how far its work has got."""

import time
from collections.abc import Callable, Hashable, Sequence

from ..codegen.dispatch import Dispatch
from ..codegen.separable import Separable
from ..device.ledger import Positions
from ..device.timing import Meter
from ..graph import tiling
from ..graph.loop import Loop
from ..graph.nodes import Context, Node, Task
from ..work import T, Work

_EVERY = 0.03  # seconds between two reports of progress


def charged(meter: Meter, task: Task, tasks: Sequence[Task], work: Work[None]) -> Work[None]:
    """Books `work`, which runs one of the tasks, to that task's steps."""
    steps = _steps(task.runner) or _serving(task.node, tasks)
    if meter.detailed and task.runner.computes and not isinstance(task.runner, Loop):
        traffic = meter.ledger.traffic
        traffic[steps] = traffic.get(steps, 0) + _traffic(task)
    return _for_steps(meter, steps, work)


def preparing(meter: Meter, task: Task, work: Work[object]) -> Work[None]:
    """The same for work that finds numbers which the task reads."""
    return _for_steps(meter, _steps(task.runner)[:1], work)


def _for_steps(meter: Meter, steps: Positions, work: Work[object]) -> Work[None]:
    try:
        while True:
            outer, meter.steps = meter.steps, steps
            try:
                if next(work, True):
                    return
            finally:
                meter.steps = outer
            yield
    finally:
        work.close()


def reporting(
    context: Context, tasks: Sequence[Task], work: Work[T], report: Callable[[float], None]
) -> Work[T]:
    """Reports the share that is done of `work`, which performs the tasks.

    That is the taps done over the taps to do, both weighted by their latest measured costs.
    """
    slicer, meter = context.slicer, context.meter
    done: dict[Hashable, float] = {}
    share, scans, due = 0.0, 0.0, time.perf_counter() + _EVERY
    try:
        while True:
            outer, slicer.tally = slicer.tally, done
            try:
                next(work)
            except StopIteration as end:
                result: T = end.value
                return result
            finally:
                slicer.tally = outer
            if time.perf_counter() > due:
                scans = _cost_of_numbers(context, tasks) or scans  # it falls to 0 once they are known
                passes = sum(one.runner.cost(context, one.part) for one in tasks if one.runner.computes)
                spent = sum(meter.cost(*entry) for entry in done.items())
                share = max(share, min(0.99, spent / (passes + scans))) if passes else 0
                report(share)
                due = time.perf_counter() + _EVERY
            yield
    finally:
        work.close()


def _steps(node: Node) -> Positions:
    if isinstance(node, Separable):
        node = node.columns
    if isinstance(node, Dispatch):
        return node.steps
    return (node.blame.step,) if node.blame else ()


def _serving(node: Node, tasks: Sequence[Task]) -> Positions:
    """A copy that the engine makes for a step, such as one that wraps around, is that step's work."""
    readers = (task.runner for task in tasks if any(one.node is node for one in task.runner.inputs))
    return next(filter(None, map(_steps, readers)), ())[:1] if node.inputs else ()


def _traffic(task: Task) -> int:
    """Each image counts once, however often a pass reads a pixel."""
    read = {
        node: part.pixels * node.extent.channels * node.format.bytes
        for node, part, _ in task.runner.read_for(task.part)
    }
    return tiling.size(task) + sum(read.values())


def _cost_of_numbers(context: Context, tasks: Sequence[Task]) -> float:
    return sum(
        numbers.cost(context, part.layers.start) * len(part.layers)
        for _, runner, part, _ in tasks
        for numbers in runner.numbers
        if context.cache.find_numbers(numbers.key, part.layers[-1]) is None
    )
