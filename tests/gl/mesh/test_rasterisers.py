"""Both rasterisers against matplotlib, a ray caster in NumPy, and each other."""

import gc
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from matplotlib.tri import LinearTriInterpolator, Triangulation
from numpy.testing import assert_allclose, assert_array_equal
from stages.rays import SNAP, cast

from floatscope.gl.device.image import Image
from floatscope.gl.device.texels import R32F
from floatscope.gl.geometry import Extent
from floatscope.gl.mesh import compute, hardware, store
from floatscope.gl.mesh.camera import NEAR, Camera
from floatscope.gl.mesh.model import Animation, Mesh, Skin
from floatscope.gl.mesh.shot import Shot
from floatscope.gl.mesh.view import OUTPUTS, MeshView
from floatscope.gl.settings import Settings
from floatscope.run import headless


def over(vertices, faces, shape, window=None, output="height", values=None):
    """Straight down; without a window, one unit is one pixel."""
    mesh = Mesh.of(vertices, faces, values)
    camera = Camera.over(mesh.bounds, shape, window or (0, 0, shape[1], shape[0]))
    return Shot(mesh, MeshView(output=output), camera)


def soup(triangles):
    vertices = np.asarray(triangles, float).reshape(-1, 3)
    return vertices, np.arange(len(vertices)).reshape(-1, 3)


def tin(count, side, seed=0):
    """Covers a square, with both windings."""
    random = np.random.default_rng(seed)
    x, y = np.vstack([random.random((count, 2)), [(0, 0), (0, 1), (1, 0), (1, 1)]]).T * side
    faces = Triangulation(x, y).triangles.copy()
    faces[::2] = faces[::2, ::-1]
    return np.column_stack([x, y, 5 * np.sin(x / 17) * np.cos(y / 23) - 3]), faces


def scatter(seed=0, count=60):
    """Triangles of all sizes that pass through each other, with a value at each corner."""
    random = np.random.default_rng(seed)
    sizes = np.geomspace(0.03, 1.5, count)[:, None, None]
    vertices, faces = soup(
        random.uniform(-1, 1, (count, 1, 3)) + sizes * random.uniform(-1, 1, (count, 3, 3))
    )
    return Mesh.of(vertices, faces, {"stress": random.random(len(vertices))})


@pytest.mark.parametrize("count", [3, 200, 20_000])
def test_heights_match_matplotlib(draw, count):
    vertices, faces = tin(count, 150)
    y, x = np.mgrid[149.5:0:-1, 0.5:150]
    expected = LinearTriInterpolator(Triangulation(*vertices.T[:2]), vertices[:, 2])(x, y).filled(np.nan)
    error = np.abs(draw(over(vertices, faces, (150, 150))) - expected)
    # Rounding can hand a pixel to the neighbouring triangle, and changes nothing else.
    assert np.quantile(error, 0.99) < 2e-6
    assert error.max() < SNAP


def test_the_hardware_rasteriser_agrees(draw):
    vertices, faces = tin(300, 150)
    shot, (y, x) = over(vertices, faces, (150, 150)), np.mgrid[149.5:0:-1, 0.5:150]
    surface = LinearTriInterpolator(Triangulation(*vertices.T[:2]), vertices[:, 2])
    # It interpolates between the rounded corners, which is worth as much as the surface changes in that step.
    steps = [surface(x + right, y + up) - surface(x, y) for right in (-SNAP, SNAP) for up in (-SNAP, SNAP)]
    assert (np.abs(draw(shot, "fragment") - draw(shot)) <= 2e-6 + np.abs(steps).max(axis=0)).all()


@pytest.mark.parametrize(
    "view",
    [
        MeshView(size=72),
        MeshView(size=72, spin=20, turn=-35, tilt=50),
        MeshView(size=72, tilt=30, perspective=70),
        MeshView(size=72, turn=10, perspective=100, distance=0.1),
    ],
    ids=["top-down", "rotated", "perspective", "inside"],
)
def test_every_output_matches_a_ray_caster(draw, view):
    shot = Shot.of(scatter(), view)
    expected, clear, shifts = cast(shot)
    assert clear.mean() > 0.97
    assert np.isfinite(expected["height"]).mean() > 0.1
    for output in OUTPUTS:
        one = Shot.of(shot.mesh, replace(view, output=output))
        assert_allclose(draw(one)[clear], expected[output][clear], rtol=0, atol=2e-5, err_msg=output)
        # The hardware interpolates between the rounded corners.
        by_hardware = draw(one, "fragment")[clear]
        assert_array_equal(np.isnan(by_hardware), np.isnan(expected[output][clear]))
        error = np.nan_to_num(np.abs(by_hardware - expected[output][clear]))
        if output == "normals":
            assert np.quantile(error, 0.99) < 1e-3
        else:
            assert (error <= 2e-5 + shifts.get(output, 0 * clear)[clear]).all(), output


def test_the_near_plane_cuts_a_floor_that_passes_under_the_eye(draw, backend):
    corners = np.array([(-1, -0.002, -1), (1, -0.002, -1), (1, -0.002, 1), (-1, -0.002, 1), (0, 0.002, -1.0)])
    mesh = Mesh.of(corners, [(0, 1, 2), (0, 2, 3), (0, 1, 4)], {"stress": corners[:, 0]})
    shot = Shot.of(mesh, MeshView(perspective=90, distance=0.1, output="depth"))
    shot = replace(
        shot, camera=replace(shot.camera, width=64, height=64, centre=(32, 8), pixel_size=(0.03, 0.03))
    )
    expected, clear, _ = cast(shot)
    depth, near = draw(shot, backend), NEAR * shot.camera.eye
    assert_array_equal(np.isnan(depth[clear]), np.isnan(expected["depth"][clear]))
    assert np.isnan(depth[-1]).all()
    assert near <= np.nanmin(depth) < 1.1 * near


@pytest.mark.parametrize("step", [3, 20], ids=["small", "large"])
def test_shared_edges_have_no_cracks_and_no_double_hits(draw, backend, step):
    """Every corner, and so many an edge, lies exactly on pixel centres."""
    x, y = (np.mgrid[:4, :4] * step + 0.5).reshape(2, -1)
    faces = Triangulation(x, y).triangles.copy()
    faces[::3] = faces[::3, ::-1]
    vertices, side = np.column_stack([x, y, 0 * x]), 3 * step + 1
    hits = sum(np.isfinite(draw(over(vertices, [face], (side, side)), backend)) * 1 for face in faces)
    assert (hits[1:-1, 1:-1] == 1).all()
    assert hits.sum() == (side - 1) ** 2
    if backend == "compute":  # the top and the left edge are in
        assert hits[:-1, :-1].all()


def test_a_fan_that_reaches_beyond_the_guard_band_is_watertight(draw):
    angles = np.linspace(0, 2 * np.pi, 12)[:-1]
    rim = 3e7 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    vertices = np.vstack([(20.5, 20.5, 0), rim])
    faces = [(0, 1 + i, 1 + (i + 1) % 11) for i in range(11)]
    hits = sum(np.isfinite(draw(over(vertices, [face], (41, 41)))) * 1 for face in faces)
    assert (hits == 1).all()


def test_slivers_that_hold_no_corner_of_a_tile_are_drawn(draw, backend):
    level = [(-50, 40.1, 1), (400, 40.1, 1), (400, 44.9, 1)]
    steep = [(0.25, 10, 2), (190.25, 200, 2), (191.75, 200, 2)]
    vertices, faces = soup([level, steep])
    shot = over(vertices, faces, (200, 200), values={"stress": vertices[:, 2]})
    expected, clear, _ = cast(shot)
    assert (expected["height"] == 2).sum() == 95
    assert_allclose(draw(shot, backend)[clear], expected["height"][clear], rtol=1e-6)


def test_bad_triangles_draw_nothing_and_spoil_nothing(draw, backend):
    good = [(2, 2, -7), (30, 3, -7), (4, 29, -7)]
    bad = [
        [(5, 5, 9)] * 3,
        [(0.5, 0.5, 9), (10.5, 10.5, 9), (20.5, 20.5, 9)],
        [(np.nan, 0, 9), (30, 0, 9), (0, 30, 9)],
        [(0, 0, np.nan), (30, 0, 9), (0, 30, 9)],
        [(0, 0, 9), (np.inf, 0, 9), (0, 30, 9)],
        [(0, 0, 9), (1e300, 0, 9), (0, 30, 9)],
        [(-90, 0, 9), (-40, 0, 9), (-50, 30, 9)],
        [(1e12, 0, 9), (2e12, 0, 9), (1e12, 1e12, 9)],
    ]
    alone = draw(over(*soup([good]), (32, 32)), backend)
    assert_allclose(draw(over(*soup([*bad, good]), (32, 32)), backend), alone, rtol=1e-6)
    assert np.nanmax(np.abs(alone + 7)) < 1e-6
    assert np.isnan(draw(over(*soup(bad[2:6]), (8, 8)), backend)).all()


def test_map_coordinates_in_the_millions_lose_nothing(draw, backend):
    vertices, faces = tin(200, 64)
    shift = np.array([512_345.678, 5_432_109.876, 4_000_000])
    window = (*shift[:2], *(shift[:2] + 0.64))
    far = draw(over(vertices / 100 + shift, faces, (64, 64), window), backend)
    near = draw(over(vertices, faces, (64, 64)), backend)
    assert_allclose((far - shift[2]) * 100, near, rtol=0, atol=1e-5 if backend == "compute" else SNAP)


def test_a_small_window_in_a_vast_mesh_is_as_exact(draw, backend):
    vertices, faces = tin(200, 64)
    vast = np.vstack([vertices + np.array([3e6, 4e6, 0]), [(0, 0, 0), (1, 0, 0), (0, 1, 0)]])
    shot = over(vast, [*faces, (204, 205, 206)], (64, 64), (3e6, 4e6, 3e6 + 64, 4e6 + 64))
    expected = draw(over(vertices, faces, (64, 64)), backend)
    assert_allclose(draw(shot, backend), expected, rtol=0, atol=1e-5 if backend == "compute" else SNAP)


def test_the_first_of_equal_triangles_owns_the_pixel(draw, backend):
    low, high = ([(-40, -1, z), (80, -1, z), (16, 90, z)] for z in (-2, -1))
    numbers = draw(over(*soup([low] * 5 + [high] * 300), (32, 32), output="triangle"), backend)
    assert (numbers == 5).all()


def test_a_corner_with_no_value_leaves_a_hole(draw, backend):
    vertices = [(0, 0, 0), (8, 0, 0), (8, 8, 0), (0, 8, 0)]
    values = {"t": 1e9 + np.array([0, np.nan, 1, 0])}
    drawn = draw(over(vertices, [(0, 1, 2), (0, 2, 3)], (8, 8), output="value", values=values), backend)
    assert np.isnan(drawn[-1, -1])
    assert_allclose(drawn[0, :7] - 1e9, (np.arange(7) + 0.5) / 8, atol=1e-6)


@pytest.mark.parametrize("output", ["height", "value", "normals"])
def test_tiles_agree_exactly_with_the_whole(draw, backend, output):
    shot = Shot.of(scatter(), MeshView(size=150, tilt=30, perspective=60, distance=0.3, output=output))
    assert_array_equal(draw(shot, backend, tile=47), draw(shot, backend))


def test_the_hardware_cells_join_up(draw):
    vertices, faces = tin(50, 100)
    shot = over(vertices, faces, (3, 4200), (0, 50, 100, 50.07))
    assert_allclose(draw(shot, "fragment"), draw(shot), rtol=0, atol=SNAP / 42, equal_nan=False)


def test_a_level_is_the_same_view_with_larger_pixels(draw, backend):
    arrays, window = tin(100, 128), (0, 0, 128, 128)
    reduced = draw(over(*arrays, (128, 128)), backend, level=2)
    assert_array_equal(reduced, draw(over(*arrays, (32, 32), window), backend))


@pytest.mark.parametrize(
    "changes",
    [{"small": 0, "block": 1}, {"small": 10_000, "block": 2, "tile": 8}, {"block": 8, "spread": False}],
    ids=str,
)
def test_tuning_changes_no_bit(draw, monkeypatch, changes):
    shot = Shot.of(scatter(), MeshView(size=150, tilt=30))
    expected = draw(shot)
    monkeypatch.setattr(compute, "draw", partial(compute.draw, tuning=replace(compute.TUNING, **changes)))
    assert_array_equal(draw(shot), expected)


@pytest.mark.parametrize("output", ["height", "value", "triangle"])
def test_batches_cells_and_full_lists_change_no_bit(draw, backend, monkeypatch, output):
    view = MeshView(size=150, perspective=60, distance=0.3, output=output)
    expected = draw(Shot.of(scatter(), view), backend)
    monkeypatch.setattr(store, "BATCH_TRIANGLES", 25)
    monkeypatch.setattr(compute, "CELL", 100)
    monkeypatch.setattr(compute, "ENTRIES", 1)
    assert_array_equal(draw(Shot.of(scatter(), view), backend), expected)


def test_more_large_triangles_than_the_queue_first_holds(draw, monkeypatch):
    shot = over(*tin(40_000, 400), (400, 400))
    expected = draw(shot)
    monkeypatch.setattr(compute, "draw", partial(compute.draw, tuning=compute.Tuning(0, 8, 2)))
    assert_array_equal(draw(shot), expected)


def test_skinning_matches_numpy(draw, backend):
    random = np.random.default_rng(1)
    rest = scatter().vertices + np.array([9000, 0, 0])
    faces, bones = scatter().faces, np.tile(np.eye(4), (400, 1, 1))
    bones[:, :3, :3] += random.normal(0, 0.1, (400, 3, 3))
    bones[:, :3, 3] = random.normal(0, 0.1, (400, 3)) + (np.eye(3) - bones[:, :3, :3]) @ (9000, 0, 0)
    joints, weights = random.integers(0, 400, (len(rest), 4)), random.dirichlet([1] * 4, len(rest))
    skinned = Mesh.of(rest, faces, skin=Skin(joints, weights, {"wave": Animation(1, lambda time: bones)}))
    posed = np.einsum("vk,vkij,vj->vi", weights, bones[joints], np.column_stack([rest, np.ones(len(rest))]))[
        :, :3
    ]
    shot = Shot.of(skinned, MeshView(size=90, tilt=20, animation="wave", time=0.5))
    low, high = skinned.reach("wave")
    assert ((low <= posed) & (posed <= high)).all()
    expected, clear, shifts = cast(
        Shot(Mesh.of(posed, faces, {"stress": posed[:, 0]}), MeshView(), shot.camera)
    )
    drawn = draw(shot, backend)
    assert_array_equal(np.isnan(drawn[clear]), np.isnan(expected["height"][clear]))
    allowed = 2e-5 + shifts["height"] * (backend == "fragment")
    assert (np.nan_to_num(np.abs(drawn - expected["height"])) <= allowed)[clear].all()


@pytest.mark.parametrize("rasteriser", [compute, hardware])
def test_drawings_that_take_turns_keep_apart_and_meshes_leave_with_their_owner(draw, monkeypatch, rasteriser):
    shots = [Shot.of(scatter(seed), MeshView(size=60, output="value")) for seed in (1, 2)]
    expected = [draw(shot, "compute" if rasteriser is compute else "fragment") for shot in shots]
    monkeypatch.setattr("floatscope.gl.device.slicing.SLICE", 0)

    def together(engine):
        kept = engine.state(store.Store)
        while kept.evict():
            pass
        parts = [Extent(shot.camera.width, shot.camera.height).whole() for shot in shots]
        images = [Image.blank(engine.pool, part, 1, R32F) for part in parts]
        works = [rasteriser.draw(engine, shots[i], images[i], 0) for i in (0, 1)]
        while works:
            works = [work for work in works if next(work, False) is None]
        before = len(kept)
        shots.pop()
        gc.collect()
        kept.trim()
        counts = before, len(kept)
        return [image.read(engine.pool)[0, :, :, 0] for image in images], counts

    with headless.processor(Settings("compute")) as processor:
        drawn, counts = processor.thread.call(together)
    assert counts == (2, 1)
    for one, alone in zip(drawn, expected, strict=True):
        assert_array_equal(one, alone)
