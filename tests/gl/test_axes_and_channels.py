"""A step's axis and channels, results with several channels, wrapped edges and the step along the axis."""

from contextlib import nullcontext

import numpy as np
import pytest
import tifffile
from rasters import assert_close, terrain, with_holes
from scipy import ndimage

import floatscope
from floatscope.data.dataset import from_array
from floatscope.gl import Part, Plan, Region, axis_index, needs
from floatscope.recipe import compose, dumps, loads

HYPER = (terrain((4, 5, 3, 20, 27)) * np.array([1, 10, 100])[:, None, None]).astype(np.float32)
IMAGE = terrain((41, 53)) - 300


@pytest.fixture
def cells(tmp_path):
    said = {"axes": "TZCYX", "Channel": {"Name": ["DAPI", "GFP", "Cy5"]}, "PhysicalSizeZ": 0.6}
    said |= {"PhysicalSizeX": 0.2, "PhysicalSizeY": 0.2, "TimeIncrement": 30}
    tifffile.imwrite(tmp_path / "cells.ome.tif", HYPER, photometric="minisblack", metadata=said)
    return floatscope.load(tmp_path / "cells.ome.tif")


@pytest.mark.parametrize(("name", "axis"), [("time", 0), ("T", 0), ("z", 1), ("channel", 2), ("2", 2)])
def test_a_step_works_along_its_axis(cells, name, axis):
    def run(stage):
        return floatscope.process(cells, "scale", f"{stage},axis={name}", tile=16)

    np.testing.assert_array_equal(run("project:first=1,last=2"), HYPER.take([1, 2], axis).max(axis))
    np.testing.assert_array_equal(run("select:step=2"), HYPER.take(range(0, HYPER.shape[axis], 2), axis))
    with nullcontext() if name == "z" else pytest.warns(RuntimeWarning, match="has no pixel size"):
        np.testing.assert_array_equal(run("reslice:plane=xz"), HYPER.swapaxes(axis, 3))
    assert_close(run("layer_gaussian:sigma=1"), ndimage.gaussian_filter1d(HYPER, 1, axis))
    assert_close(run("expression:formula=b2-b1"), HYPER.take(1, axis) - HYPER.take(0, axis))


def test_the_next_step_takes_the_usual_axis(cells):
    assert_close(floatscope.process(cells, "project:axis=time", "project:mode=min"), HYPER.max(0).min(0))


def test_rounds_follow_the_axis(cells):
    stage = (
        "// layers: 1\n// repeat: 4\n// edge: nearest\nfloat process(ivec2 p) { return at(p, layer - 1); }"
    )
    (step,) = compose(None, [stage]).steps
    recipe = dumps(compose(None, [stage])).replace("glsl =", 'axis = "time"\nglsl =')
    (path := cells.path.with_suffix(".toml")).write_text(recipe)
    assert loads(recipe).steps[0].axis == "time" != step.axis
    np.testing.assert_array_equal(floatscope.process(cells, recipe=path, layer=59), HYPER[0, 4, 2])


@pytest.mark.parametrize(("names", "changed"), [("DAPI", [0]), ("[cy5,0]", [0, 2]), ("b2", [1])])
@pytest.mark.parametrize("options", [{}, {"tile": 16, "backend": "compute"}], ids=str)
def test_the_other_channels_pass_through(cells, names, changed, options):
    expected = HYPER.copy()
    expected[:, :, changed] = floatscope.process(cells, "median", **options)[:, :, changed]
    np.testing.assert_array_equal(floatscope.process(cells, f"median:channels={names}", **options), expected)
    for layer in (3, 4):
        alone = floatscope.process(cells, f"median:channels={names}", layer=layer, **options)
        np.testing.assert_array_equal(alone, expected[0, 1, layer - 3])


def test_a_channel_that_passes_through_is_not_computed(cells):
    root = Plan({"source": cells.source()}, compose(None, ["median:channels=DAPI"]).steps).root()
    tasks = needs(root, Part(range(1, 2), root.whole.region))
    assert [task.part.pixels for task in tasks if task.node.blame] == [1, 20 * 27]


def test_one_channel_of_a_colour(backend):
    rgb = np.moveaxis(HYPER[0, 0], 0, -1)
    result = floatscope.process(rgb, "scale:factor=2,channels=green", colour=True, backend=backend)
    np.testing.assert_array_equal(result, rgb * (1, 2, 1))


def test_a_formula_of_bands_fills_the_chosen_one(cells):
    expected = HYPER.copy()
    expected[:, :, 1] -= 0.5 * HYPER[:, :, 0]
    assert_close(floatscope.process(cells, "expression:formula=GFP-0.5*DAPI,channels=GFP"), expected)


def test_defaults_come_from_the_chosen_channel(cells):
    result = floatscope.process(cells, "threshold:channels=GFP")
    np.testing.assert_array_equal(result[:, :, 1], floatscope.process(HYPER[:, :, 1], "threshold"))


def test_an_input_with_fewer_axes_serves_the_rest(cells):
    chain = ("project:axis=time,mode=min,name=rest", "difference:input=source,other=rest")
    np.testing.assert_array_equal(floatscope.process(cells, *chain, tile=16), HYPER - HYPER.min(0))
    chain = ("project:axis=z,name=top", "difference:input=source,other=top")
    np.testing.assert_array_equal(floatscope.process(cells, *chain), HYPER - HYPER.max(1, keepdims=True))
    by_channel = floatscope.process(cells, "difference:other=second", second=HYPER[0, 0], layer=17)
    np.testing.assert_array_equal(by_channel, (HYPER - HYPER[0, 0])[1, 0, 2])


def test_colour_pairs_with_and_without_alpha():
    rgba = np.random.default_rng(0).random((9, 11, 4), np.float32)
    rgb, chain = rgba[::-1, :, :3].copy(), "difference:other=second"
    np.testing.assert_array_equal(
        floatscope.process(rgb, chain, second=rgba, colour=True), rgb - rgba[..., :3]
    )
    expected = np.dstack([rgba[..., :3] - rgb, rgba[..., 3]])
    np.testing.assert_array_equal(floatscope.process(rgba, chain, second=rgb, colour=True), expected)


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        ("project:axis=depth", r"Unknown axis 'depth'. The input has: time \(4\), z \(5\), channel \(3\)"),
        ("project:axis=x", "reslice first"),
        ("median:channels=RFP", "Unknown channel 'RFP'. The input has: DAPI, GFP, Cy5"),
        ("nlm:channels=3", "Unknown channel '3'"),
        ("bin:channels=DAPI", "changes the shape"),
        ("project:channels=DAPI", "changes the shape"),
    ],
)
def test_refusals_list_what_exists(cells, stage, message):
    with pytest.raises(floatscope.FloatscopeError, match=message):
        floatscope.process(cells, stage)


def test_an_axis_that_changes_nothing_gets_a_note(cells):
    with pytest.warns(RuntimeWarning, match="axis=z changes nothing"):
        floatscope.process(cells, "gaussian:axis=z")


def test_a_stages_own_axis_and_channels_keep_their_meaning(tmp_path):
    (tmp_path / "own.glsl").write_text(
        "uniform int axis = 0;\nuniform int channels = 0;\nuniform float layer_step = 5.0;\n"
        "float channels_at(ivec2 p) { return float(axis + 10 * channels); }\n"
        "float process(ivec2 p) { return channels_at(p) + layer_step; }"
    )
    assert (floatscope.process(IMAGE, f"{tmp_path}/own.glsl:axis=1,channels=2") == 26).all()


SLOPES = """// halo: 1
// channels: east, south
vec2 process(ivec2 p) { return vec2(at(p + ivec2(1, 0)), at(p + ivec2(0, 1))) - at(p); }"""
# A wave's height and speed, from a height alone.
WAVE = """// halo: 1
// edge: wrap
// repeat: 37
// channels: NAMES
vec2 process(ivec2 p) {
    vec2 state = iteration == 0 ? vec2(at(p), 0.0) : channels_at(p).xy;
    state.y += 0.1 * (at(p + ivec2(1, 0)) + at(p - ivec2(1, 0)) - 2.0 * state.x);
    return vec2(state.x + state.y, state.y);
}"""


@pytest.mark.parametrize("tile", [None, 16])
def test_a_vector_gives_named_channels(tile, backend):
    padded = np.pad(IMAGE, (0, 1), "edge")
    expected = np.dstack([padded[:-1, 1:] - IMAGE, padded[1:, :-1] - IMAGE])
    np.testing.assert_array_equal(floatscope.process(IMAGE, SLOPES, tile=tile, backend=backend), expected)
    scaled = floatscope.process(IMAGE, SLOPES, "scale:factor=2,channels=south", tile=tile, backend=backend)
    np.testing.assert_array_equal(scaled, expected * (1, 2))
    length = "// channels: 1\nfloat process(ivec2 p) { return length(channels_at(p).xy); }"
    assert_close(
        floatscope.process(IMAGE, SLOPES, length, tile=tile, backend=backend), np.hypot(*expected.T).T
    )


def test_a_vector_is_computed_once():
    root = Plan({"source": from_array(IMAGE).source()}, compose(None, [SLOPES]).steps).root()
    assert root.descriptor.channel_names == ("east", "south")
    assert [node.extent.channels for node in root.order()] == [1, 1, 2]


def test_a_vec4_without_names_is_colour_with_alpha():
    result = floatscope.process(HYPER[0, 0], "vec4 process(ivec2 p) { return at(p) * vec4(1, 2, 4, 8); }")
    np.testing.assert_array_equal(result, HYPER[0, 0, ..., None] * (1, 2, 4, 8))


@pytest.mark.parametrize("edge", ["wrap", "nearest"])
def test_rounds_carry_more_channels_than_the_input(edge, backend):
    height, speed = IMAGE.astype(float), 0.0
    for _ in range(37):
        speed = speed + 0.1 * ndimage.correlate1d(height, [1, -2, 1], 1, mode=edge)
        height = height + speed
    stage, options = WAVE.replace("wrap", edge), {"backend": backend, "tile": 32}
    both = floatscope.process(IMAGE, stage.replace("NAMES", "height, speed"), **options)
    assert_close(both, np.dstack([height, speed]))
    np.testing.assert_array_equal(
        floatscope.process(IMAGE, stage.replace("NAMES", "1"), **options), both[..., 0]
    )


def test_rounds_go_on_while_any_channel_changes():
    stage = "// repeat: 90\nvec2 process(ivec2 p) { return channels_at(p).xy + vec2(0, 1); }"
    assert (floatscope.process(np.zeros((5, 6), np.float32), stage) == (0, 90)).all()


def test_too_many_names():
    with pytest.raises(floatscope.FloatscopeError, match="up to 2 different names"):
        floatscope.process(IMAGE, SLOPES.replace("east", "east, west"))


def rolled(x, y):
    head = f"// edge: wrap\n// halo: {abs(x)}, {abs(y)}\n"
    return head + f"float process(ivec2 p) {{ return at(p - ivec2({x}, {y})); }}"


@pytest.mark.parametrize("tile", [None, 16])
@pytest.mark.parametrize(("x", "y"), [(3, -2), (-20, 19), (130, -97)])
def test_edges_wrap(x, y, tile, backend, specialised):
    values = with_holes(IMAGE)
    result = floatscope.process(values, "median", rolled(x, y), tile=tile, backend=backend)
    np.testing.assert_array_equal(result, np.roll(floatscope.process(values, "median"), (y, x), (0, 1)))


def test_a_corner_tile_reads_only_the_corners():
    source = from_array(np.broadcast_to(np.float32(0), (50_000, 50_000))).source()
    root = Plan({"source": source}, compose(None, ["gaussian", rolled(3, 3)]).steps).root()
    tasks = needs(root, Part(range(1), Region(0, 0, 100, 100)))
    assert sum(task.part.pixels for task in tasks if not task.node.inputs) < 200**2


@pytest.mark.parametrize("sigma", [1, 3, 30])
def test_a_blur_can_wrap(sigma, backend, as_on_a_gpu):
    stage = f"// edge: wrap\nuniform float sigma = {sigma}.0;\nconst bool NEEDS_CENTRE = false;\n"
    stage += "float from_blur(float centre, float blurred) { return blurred; }\n#include <blurring.glsl>\n"
    values = np.tile(IMAGE, (2, 3)) + np.arange(159, dtype=np.float32)
    expected = ndimage.gaussian_filter(values.astype(float), sigma, mode="wrap")
    assert_close(floatscope.process(values, stage, tile=48, backend=backend), expected)


def test_layers_and_samplers_wrap():
    stage = "// edge: wrap\n// layers: 1\nfloat process(ivec2 p) { return at(p, layer - 1); }"
    np.testing.assert_array_equal(floatscope.process(HYPER[0, :, 0], stage, layer=0), HYPER[0, -1, 0])
    plain = "// edge: wrap\nuniform sampler2D image;\nin vec2 uv;\nout float v;\n"
    plain += "void main() { v = texture(image, uv - vec2(1, 0) / image_size).r; }"
    np.testing.assert_array_equal(floatscope.process(IMAGE, plain), np.roll(IMAGE, 1, 1))


def test_the_step_along_the_axis(cells, tmp_path):
    (tmp_path / "step.glsl").write_text(
        "uniform float twice; // = 2 * layer_step\n"
        "float process(ivec2 p) { return (twice - layer_step) / pixel_size.x; }"
    )
    stage = f"{tmp_path}/step.glsl"
    assert floatscope.process(cells, stage, layer=0) == pytest.approx(3)
    assert floatscope.process(cells, "select:step=2", stage, layer=0) == pytest.approx(6)
    assert floatscope.process(cells, f"{stage}:axis=time", layer=0) == pytest.approx(150)
    with pytest.warns(RuntimeWarning, match="no known step"):
        assert floatscope.process(HYPER[0, 0], stage) == pytest.approx(1)


def test_a_pixels_channels_are_an_axis_too():
    both = floatscope.process(HYPER[0, 0], SLOPES)
    length = floatscope.process(HYPER[0, 0], SLOPES, "expression:formula=hypot(east, south)", tile=16)
    assert_close(length, np.hypot(both[..., 0], both[..., 1]))
    rgb = np.moveaxis(HYPER[0, 0], 0, -1)
    np.testing.assert_array_equal(floatscope.process(rgb, "project:axis=channel", colour=True), rgb.max(-1))
    green = floatscope.process(rgb, "select:axis=c,first=1,last=1", colour=True)
    np.testing.assert_array_equal(green[0], rgb[..., 1])
    mixed = floatscope.process(rgb, "expression:formula=red+blue,axis=channel,channels=green", colour=True)
    np.testing.assert_array_equal(mixed, np.dstack([rgb[..., 0], rgb[..., 0] + rgb[..., 2], rgb[..., 2]]))


def test_naming_the_usual_axis_changes_nothing(cells):
    """Also for the axis that the next step takes."""
    named = floatscope.process(cells, "project:axis=z", "project")
    np.testing.assert_array_equal(named, floatscope.process(cells, "project", "project"))


def test_a_selection_pairs_with_the_same_layers_of_a_whole_stack(cells):
    chain = ("scale:factor=3", "select:first=1", "select:step=2", "select:axis=channel,first=2")
    result = floatscope.process(cells, *chain, "difference:other=source")
    assert_close(result, 2 * HYPER[:, 1::2, 2:])
    apart = ("select:last=3,name=earlier", "select:first=1,input=source", "difference:other=earlier")
    np.testing.assert_array_equal(floatscope.process(cells, *apart), np.diff(HYPER, axis=1))


@pytest.mark.parametrize("kept", ["T", "Z", "C", "TC", "ZC"])
@pytest.mark.parametrize("named", [True, False])
def test_an_input_with_some_axes_serves_the_rest_also_of_a_selection(cells, tmp_path, kept, named):
    means = HYPER.mean(tuple(index for index, axis in enumerate("TZC") if axis not in kept), keepdims=True)
    part = means.squeeze()
    if named:
        tifffile.imwrite(
            tmp_path / "a.ome.tif", part, photometric="minisblack", metadata={"axes": kept + "YX"}
        )
        part = tmp_path / "a.ome.tif"
    options = {"inputs": {"part": part}, "tile": 16}
    assert_close(floatscope.process(cells, "difference:other=part", **options), HYPER - means)
    chain = (
        "select:axis=channel,first=2",
        "select:first=1",
        "difference:other=part",
    )  # z is then as long as time
    assert_close(floatscope.process(cells, *chain, **options), (HYPER - means)[:, 1:, 2:])


def test_an_unknown_name_lists_the_channels(cells):
    with pytest.raises(floatscope.FloatscopeError, match="The bands are DAPI, GFP, Cy5"):
        floatscope.process(cells, "expression:formula=mCherry")


@pytest.mark.parametrize(("stage", "axes"), [("flip", 0), ("rotate:angle=180", (0, 1))])
def test_pairing_by_pixel_across_a_turn_is_noted(stage, axes):
    with pytest.warns(RuntimeWarning, match="'dark' is paired pixel by pixel"):
        result = floatscope.process(IMAGE, stage, "expression:formula=v-dark", inputs={"dark": IMAGE})
    assert_close(result, np.flip(IMAGE, axes) - IMAGE)


def test_pairing_channels_with_depth_is_noted(tmp_path):
    for axis in "ZC":
        said = {"axes": axis + "YX"}
        tifffile.imwrite(tmp_path / f"{axis}.ome.tif", HYPER[0, 0], photometric="minisblack", metadata=said)
    with pytest.warns(RuntimeWarning, match="channel axis is paired in order with the first's z axis"):
        result = floatscope.process(
            tmp_path / "Z.ome.tif", "difference:other=second", second=tmp_path / "C.ome.tif"
        )
    np.testing.assert_array_equal(result, np.zeros_like(HYPER[0, 0]))


def test_more_inputs_than_a_pass_can_read():
    """Software GL takes 32 textures. NVIDIA's driver takes these, and must then read them all."""
    inputs = {f"i{number}": np.full((4, 4), number, np.float32) for number in range(40)}
    try:
        outcome = floatscope.process(IMAGE[:4, :4], "expression:formula=" + "+".join(inputs), inputs=inputs)
    except floatscope.FloatscopeError as error:
        outcome = str(error)
    assert (
        "Divide them among several steps" in outcome if isinstance(outcome, str) else (outcome == 780).all()
    )


def test_a_wrong_axis_on_a_colour_stack_is_named():
    with pytest.raises(floatscope.FloatscopeError, match=r"Unknown axis 'depth'.*channel \(3\)"):
        axis_index(from_array(np.zeros((2, 4, 5, 3)), colour=True).header, "depth")
