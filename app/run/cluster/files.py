"""`floatscope render --scheduler`. Every worker must see the files under the same paths."""

import functools
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from floatscope.gl import (
    BATCH,
    SOURCE,
    Context,
    Floats,
    FloatscopeError,
    Image,
    Loss,
    MeshSource,
    Node,
    Part,
    Plan,
    Progress,
    Region,
    Settings,
    Step,
    Use,
    Work,
    read_stored,
)

from ...data.dataset import Content
from ...data.inputs import NO_INPUTS, Inputs
from ...recipe import Recipe, dumps, loads
from .. import headless
from ..processor import Processor, no_progress

BLOCK = 2048  # the side of one task's tile, unless --tile gives it
Opener = Callable[[], Content]


@contextmanager
def connected(address: str) -> Iterator[Any]:
    try:
        import distributed
    except ImportError:
        raise FloatscopeError(
            '--scheduler needs Dask. Install it with: pip install "dask[array,distributed]"'
        ) from None
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FloatscopeError(f"The scheduler at {address} cannot be reached: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            raise FloatscopeError(f"The scheduler at {address} has no workers.") from None
        yield client


def result_of(future: Any) -> Any:
    """Dask itself runs a dead worker's tasks again. What it gives up on becomes a plain message."""
    try:
        return future.result()
    except FloatscopeError:
        raise
    except Exception as error:
        raise FloatscopeError(f"The cluster failed: {error!r}") from None


@dataclass(frozen=True)
class _FileJob:
    token: str
    opener: Opener
    inputs: Mapping[str, Opener]
    recipe: str
    settings: Settings
    versions: tuple[object, ...]  # of the files as the client opened them


class Spread(Processor):
    """Its results are computed by workers, tile by tile. The range and the file are made here."""

    def __init__(
        self, local: Processor, client: Any, opener: Opener, inputs: Mapping[str, Opener], settings: Settings
    ) -> None:
        super().__init__(local.thread)
        self._client, self._openers, self._settings = client, (opener, inputs), settings
        self._versions: tuple[object, ...] = ()
        self._align = ""

    def plan(
        self,
        dataset: Content,
        steps: Sequence[Step],
        progress: Progress = no_progress,
        inputs: Inputs = NO_INPUTS,
        align: str = "",
        use: Use = BATCH,
    ) -> Plan:
        self._versions = tuple(one.version for one in (dataset, *inputs.values()))
        self._align = align
        return super().plan(dataset, steps, progress, inputs, align, use)

    def result(self, plan: Plan) -> Node:
        source, local = plan.sources[SOURCE], plan.result
        view = source.shot.view if isinstance(source, MeshSource) else None
        recipe = Recipe.of_steps(plan.steps, mesh=view, align=self._align)
        job = _FileJob(uuid.uuid4().hex, *self._openers, dumps(recipe), self._settings, self._versions)
        return _Remote(key=local.key, descriptor=local.descriptor, tiles=_Tiles(self._client, job, plan))


@dataclass(eq=False, kw_only=True)
class _Remote(Node):
    tiles: "_Tiles"

    def run(self, context: Context, target: Image, inputs: list[Image]) -> Work[None]:
        return self.tiles.fill(context, target)


class _Tiles:
    """Keeps workers a few tiles ahead of the one that is wanted, and lets go of those well behind it."""

    def __init__(self, client: Any, job: _FileJob, plan: Plan) -> None:
        self._client, self._job, self._sources, root = client, job, plan.sources, plan.result
        self._side = job.settings.tile or BLOCK
        self._regions = list(root.whole.region.tiles(self._side, self._side))
        self._across, self._count = (
            -(-root.extent.width // self._side),
            len(self._regions) * root.extent.layers,
        )
        self._ahead = 2 * len(client.nthreads())
        self._futures: dict[int, Any] = {}
        self._fetch = functools.lru_cache(maxsize=4)(self._fetch_tile)

    def fill(self, context: Context, target: Image) -> Work[None]:
        (layers, wanted), side = target.part, self._side
        for layer in layers:
            for row in range(wanted.top // side, -(-wanted.bottom // side)):
                for column in range(wanted.left // side, -(-wanted.right // side)):
                    region = self._regions[row * self._across + column]
                    values = self._fetch(layer * len(self._regions) + row * self._across + column)
                    common = region.within(wanted)
                    rows = slice(common.top - region.top, common.bottom - region.top)
                    columns = slice(common.left - region.left, common.right - region.left)
                    target.view(Part(layers, common)).write(context.pool, layer, values[rows, columns])
                    yield

    def _fetch_tile(self, index: int) -> Floats:
        kept = 2 * self._across + self._ahead
        self._futures = {one: future for one, future in self._futures.items() if abs(one - index) <= kept}
        for one in range(index, min(index + self._ahead + 1, self._count)):
            if one not in self._futures:
                layer, region = divmod(one, len(self._regions))
                task = functools.partial(_compute, self._job, layer, self._regions[region])
                self._futures[one] = self._client.submit(task, pure=False)
        answer: tuple[Floats, dict[str, Loss]] = result_of(self._futures[index])
        values, losses = answer
        for name, lost in losses.items():
            self._sources[name].note(lost)
        return values


_plans: dict[str, Plan] = {}  # a worker's last job, with its open files and any statistics it has taken


def _compute(job: _FileJob, layer: int, region: Region) -> tuple[Floats, dict[str, Loss]]:
    """Stored values, which the client turns into true ones, and the worst that each source has lost."""
    # A layer's tile may need what the last one needed, such as a projection of the stack.
    with headless.processor(job.settings, keeps_cache=job.token in _plans) as processor:
        if job.token not in _plans:
            recipe = loads(job.recipe)
            _plans.clear()
            dataset = job.opener().viewed(recipe.mesh)
            inputs = {name: opener() for name, opener in job.inputs.items()}
            for opened, version in zip((dataset, *inputs.values()), job.versions, strict=True):
                if opened.version != version:
                    raise FloatscopeError(f"{opened.path} has changed, or a worker sees another file there.")
            _plans[job.token] = processor.plan(dataset, recipe.steps, inputs=inputs, align=recipe.align)
        plan, part = _plans[job.token], Part(range(layer, layer + 1), region)
        stored = processor.run(lambda engine, _: read_stored(engine, plan.root(), part))[0]
    return stored, {name: source.losses[-1] for name, source in plan.sources.items() if source.losses}
