import gpu_arrays
import pytest

from floatscope.gl import Settings, cuda
from floatscope.gl.device import exchange
from floatscope.run import headless


@pytest.fixture(scope="module")
def client():
    """A two-process Dask cluster on loopback."""
    import distributed

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(**options, scheduler_kwargs=scheduler, silence_logs=100) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(params=gpu_arrays.NAMES)
def library(request, monkeypatch):
    found = gpu_arrays.arrays(request.param, monkeypatch)
    if request.param == gpu_arrays.SIMULATED:  # an engine asks only once which GPU it is on
        monkeypatch.setattr(exchange.Exchange, "gpus", property(lambda _: cuda.gpus_of_context()))
    yield found
    if request.param == gpu_arrays.SIMULATED:
        with headless.processor(Settings()) as processor:
            processor.thread.call(lambda engine: engine.trim())
        assert not cuda.library().registered
