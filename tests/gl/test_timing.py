"""Slices stay short on any GPU, and the engine's figures agree with a clock of the tests' own."""

import re
import time
from types import SimpleNamespace

import numpy as np
import pytest
from rasters import terrain

from floatscope.data.dataset import from_array
from floatscope.gl import INTERACTIVE, EngineThread, Ledger, Plan, Settings, context, finish, schedule
from floatscope.gl.device import bindings, slicing, timing
from floatscope.gl.device.context import Device
from floatscope.recipe import compose
from floatscope.run import headless
from floatscope.run.frame_times import phase_seconds, step_seconds

SIDE, TAPS = 4096, 16


class Gpu:
    """A device and a clock. A submission takes as long as one that fills all of its `lanes`, at least."""

    def __init__(self, seconds, timer, lanes=2**18):
        self.info, self.gl = SimpleNamespace(software=False), self
        self.now, self.slices = 0.0, []
        self._seconds, self._timer, self._lanes = seconds, timer, lanes
        self._queries, self._queued = [], 0.0

    def submit(self, program, first, rows):
        self.slices.append(max(rows * SIDE, self._lanes) * self._seconds)
        self._queued += self.slices[-1]

    def wait(self):
        self.now, self._queued = self.now + self._queued + 2e-5, 0.0

    def flush(self): ...
    def BeginQuery(self, kind, query):
        self._open = query

    def EndQuery(self, kind):
        self._queries[self._open] = round(self.slices[-1] * 1e9) if self._timer else 0

    def create(self, kind):
        self._queries.append(None)
        return len(self._queries) - 1

    def GetQueryObjectui64v(self, query, what, address):
        address._obj.value = self._queries[query] if what == bindings.QUERY_RESULT else not self._queued


def run_pass(gpu, monkeypatch, times=1):
    for module in (slicing, timing):
        monkeypatch.setattr(module, "time", SimpleNamespace(perf_counter=lambda: gpu.now))
    meter, program = timing.Meter(gpu), SimpleNamespace(runs=0)
    slicer = slicing.Slicer(gpu, meter)
    for _ in range(times):
        finish(
            slicer.run("pass", "key", SIDE, SIDE, TAPS, lambda: program, lambda _, n: max(1, n), gpu.submit)
        )
    slicer.wait()
    return meter


@pytest.mark.parametrize("timer", [True, False])
@pytest.mark.parametrize("seconds", [1e-9, 3e-7, 2e-5])  # for a pixel; the last is 20 s for a megapixel
def test_no_slice_nears_a_watchdog_and_the_time_is_true(seconds, timer, monkeypatch):
    gpu = Gpu(seconds, timer, lanes=1024)
    meter = run_pass(gpu, monkeypatch, times=2)
    assert max(gpu.slices) < 0.2
    assert dict(meter.measure().passes)["pass"] == pytest.approx(sum(gpu.slices[1:]), rel=0.02)


@pytest.mark.parametrize("timer", [True, False])
def test_small_first_slices_do_not_make_a_fast_gpu_seem_slow(timer, monkeypatch):
    gpu = Gpu(2e-10, timer)
    meter = run_pass(gpu, monkeypatch, times=2)
    assert meter.cost("key", SIDE**2 * TAPS) == pytest.approx(SIDE**2 * 2e-10, rel=0.1)
    assert len(gpu.slices) <= 8
    assert gpu.slices[-1] == SIDE**2 * 2e-10  # the second time, all at once


def measured(engine, root):
    def work():
        yield from engine.scan(root, root.whole, lambda _: None)
        engine.slicer.wait()
        return engine.meter.measure()

    return finish(engine.meter.booking(Ledger(), work()))


def root_of(values, *specs, use=INTERACTIVE, colour=False):
    return Plan(
        {"source": from_array(values, colour=colour).source()}, compose(None, specs).steps, use
    ).root()


@pytest.mark.parametrize("driver", ["software", "a timer that gives 0"])
def test_times_agree_with_another_clock(driver, monkeypatch):
    """Each draw is made to last, and is timed here too. What the engine adds to one is far less."""
    if driver != "software":
        monkeypatch.setattr("floatscope.gl.device.context._SOFTWARE", re.compile("no device"))
    thread, draws, fill = EngineThread(context.headless, Settings("fragment")), [], Device.fill

    def slowly(device, *area):
        start = time.monotonic()
        time.sleep(0.2 if draws else 0.05)
        fill(device, *area)
        device.wait()
        draws.append(time.monotonic() - start)

    def run(engine):
        engine.device.gl.GetQueryObjectui64v = lambda query, what, to: setattr(to._obj, "value", 0)
        roots = [schedule(root_of(terrain((40, 50)), "scale", "log"), apart=True) for _ in range(2)]
        first = measured(engine, roots[0])
        monkeypatch.setattr(Device, "fill", slowly)
        start = time.monotonic()
        return first, measured(engine, roots[1]), time.monotonic() - start

    try:
        first, work, wall = thread.call(run)
    finally:
        thread.close()
    assert phase_seconds(first)["compile"] > 0 == phase_seconds(work)["compile"]
    assert sum(draws) < work.seconds < wall
    spare = wall - sum(draws)
    for seconds, drawn in zip(step_seconds(work).values(), draws, strict=True):
        assert drawn <= seconds <= drawn + spare


PLAIN = """#version 330
uniform sampler2D image;
out vec4 c;
void main() { c = texelFetch(image, ivec2(gl_FragCoord.xy), 0); }"""
WRAPPING = "// halo: 1\n// edge: wrap\nfloat process(ivec2 p) { return at(p + 1); }"


@pytest.mark.parametrize(
    ("specs", "groups"),
    [
        (("nlm", "deconvolve:num_iter=5", "median"), [(0,), (1,), (2,)]),
        (("gaussian", "scale", "log", "median"), [(0,), (1, 2), (3,)]),
        (("median", PLAIN, WRAPPING), [(0,), (1,), (2,)]),
        (("median", "gaussian:channels=red"), [(0,), (1,)]),
    ],
)
def test_all_work_is_booked_to_a_step(specs, groups):
    colour = "channels" in specs[-1]
    root = root_of(np.ones((40, 50, 3) if colour else (40, 50), np.float32), *specs, colour=colour)
    with headless.processor(Settings(tile=32)) as processor:
        work = processor.thread.call(lambda engine: measured(engine, root))
    assert list(step_seconds(work)) == groups
    assert [item for item in work.times if item.phase == "compute" and not item.steps] == []


def test_work_that_takes_turns_is_booked_apart():
    def run(engine):
        ledgers, roots = (Ledger(), Ledger()), [root_of(terrain((40, 50)), one) for one in ("median", "box")]
        works = [
            engine.meter.booking(ledger, engine.scan(root, root.whole, lambda _: None))
            for ledger, root in zip(ledgers, roots, strict=True)
        ]
        while works := [work for work in works if next(work, False) is None]:
            pass
        engine.slicer.wait()
        return [{label.split()[0] for label, _ in ledger.close().passes} for ledger in ledgers]

    with headless.processor(Settings(tile=32)) as processor:
        assert processor.thread.call(run) == [{"median"}, {"box"}]


def test_progress_follows_the_rounds_of_a_loop(monkeypatch):
    monkeypatch.setattr("floatscope.gl.runtime.accounts._EVERY", 0)
    counting = "// repeat: 50\nfloat process(ivec2 p) { return at(p) + float(iteration); }"
    root, shares = root_of(terrain((40, 50)), counting), []
    with headless.processor(Settings()) as processor:
        processor.thread.submit(
            lambda engine: engine.scan(root, root.whole, lambda _: None, progress=shares.append)
        ).result()
    assert shares == sorted(shares)
    assert shares[-1] == 1
    assert np.diff([0, *shares]).max() < 0.05
