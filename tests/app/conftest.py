import pytest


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
