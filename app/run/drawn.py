"""A mesh as the Python interface hands it out: a Dataset, whose values are drawn when they are asked for."""

from dataclasses import dataclass, field
from functools import partial

from floatscope.gl import Floats, Part, Region, Settings

from ..data.dataset import Content, Dataset
from ..data.meshes import MeshContent
from . import headless


@dataclass(frozen=True, eq=False, repr=False)
class DrawnMesh(Dataset):
    mesh: MeshContent = field(kw_only=True)


def as_dataset(content: Content) -> Dataset:
    if isinstance(content, Dataset):
        return content
    assert isinstance(content, MeshContent)
    return DrawnMesh(content.name, content.header, partial(_draw, content), mesh=content)


def as_content(dataset: Content) -> Content:
    """The inverse of `as_dataset`."""
    return dataset.mesh if isinstance(dataset, DrawnMesh) else dataset


def _draw(mesh: MeshContent, layer: int, rows: slice, columns: slice) -> Floats:
    part = Part(range(1), Region(columns.start, rows.start, columns.stop, rows.stop))
    with headless.processor(Settings()) as processor:
        values: Floats = processor.values(mesh.source().node(0), part)[0, :: rows.step, :: columns.step]
    return values
