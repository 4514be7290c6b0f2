import pytest

from floatscope.data.dataset import from_array
from floatscope.gl.graph.plan import Plan
from floatscope.gl.settings import Settings
from floatscope.recipe import compose
from floatscope.run import headless


@pytest.fixture
def on_engine(backend):
    """Runs `work(engine, root)` on the engine's thread, for an array and some stages."""

    def run(values, work, *stages, colour=False, **settings):
        with headless.processor(Settings(backend, **settings)) as processor:
            given = {"source": from_array(values, colour=colour).source()}
            root = Plan(given, compose(None, stages).steps).root()
            return processor.thread.submit(lambda engine: work(engine, root)).result()

    return run
