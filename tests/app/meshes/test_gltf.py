import base64
import json
import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial.transform import Rotation, Slerp

import floatscope
from floatscope import FloatscopeError
from floatscope.formats.mesh.rig import Track

TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]


def write(path, arrays, nodes, uri=None, primitive=(), **rest):
    """Accessor 0 is the one mesh's positions."""
    arrays = [np.array(one, "<f4") for one in arrays]
    data, starts = b"".join(map(bytes, arrays)), np.cumsum([0] + [one.nbytes for one in arrays]).tolist()
    kinds = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}
    tree = {
        "asset": {"version": "2.0"},
        "buffers": [
            {"byteLength": len(data), "uri": uri or f"data:;base64,{base64.b64encode(data).decode()}"}
        ],
        "bufferViews": [
            {"buffer": 0, "byteOffset": starts[i], "byteLength": one.nbytes} for i, one in enumerate(arrays)
        ],
        "accessors": [
            {"bufferView": i, "componentType": 5126, "count": len(one), "type": kinds[one[0].size]}
            for i, one in enumerate(arrays)
        ],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, **dict(primitive)}]}],
        "nodes": nodes,
        "scenes": [{"nodes": [0]}],
        **rest,
    }
    path.write_text(json.dumps(tree))
    path.with_name("a b.bin").write_bytes(data)
    return path


def slide(node):
    channel = {"sampler": 0, "target": {"node": node, "path": "translation"}}
    return [{"name": "slide", "channels": [channel], "samplers": [{"input": 1, "output": 2}]}]


@pytest.mark.parametrize("animated", [False, True])
def test_nodes_place_their_meshes(tmp_path, animated):
    quarter = [0, 0, 0.5**0.5, 0.5**0.5]
    nodes = [
        {"translation": [5e6, 0, 0], "children": [1, 2]},
        {"mesh": 0, "rotation": quarter, "scale": [2, 3, 1]},
        {"mesh": 0, "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 7, 1]},
    ]
    arrays, rest = [TRIANGLE, [0, 1], [(0, 0, 0)] * 2], {"animations": slide(1)} if animated else {}
    dataset = floatscope.load(write(tmp_path / "a.gltf", arrays, nodes, "a%20b.bin", **rest))
    assert_allclose(dataset.mesh.shot.mesh.bounds - [5e6, 0, 0], [(-3, 0, 0), (1, 2, 7)], atol=1e-8)
    assert tmp_path / "a b.bin" in dataset.mesh.files


def test_a_node_with_no_skin_moves_its_mesh(tmp_path):
    arrays = [TRIANGLE, [0, 2], [(0, 0, 0), (0, 0, 8)]]
    path = write(tmp_path / "a.gltf", arrays, [{"mesh": 0, "translation": [0, 0, 1]}], animations=slide(0))
    views = ["size=4", *(f"size=4,animation=slide,time={time}" for time in (0.5, 9))]
    assert [floatscope.process(path, mesh=view)[3, 0] for view in views] == [1, 2, 8]


@pytest.mark.parametrize(("mode", "faces"), [(5, [[0, 1, 2], [1, 2, 3]]), (6, [[0, 1, 2], [0, 2, 3]])])
def test_strips_and_fans(tmp_path, mode, faces):
    path = write(tmp_path / "a.gltf", [[*TRIANGLE, (1, 1, 0)]], [{"mesh": 0}], primitive={"mode": mode})
    assert floatscope.load(path).mesh.shot.mesh.faces.tolist() == faces


def test_a_sparse_accessor_changes_its_elements(tmp_path):
    path = write(tmp_path / "a.gltf", [TRIANGLE, [0], [(-2, 0, 5)]], [{"mesh": 0}])
    tree = json.loads(path.read_text())
    indices = {"bufferView": 1, "componentType": 5125}
    tree["accessors"][0]["sparse"] = {"count": 1, "indices": indices, "values": {"bufferView": 2}}
    path.write_text(json.dumps(tree))
    assert floatscope.load(path).mesh.shot.mesh.vertices[0].tolist() == [-2, 0, 5]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"uri": "file:///a.bin"}, "only local files"),
        ({"uri": "absent.bin"}, "missing"),
        ({"extensionsRequired": ["KHR_draco_mesh_compression"]}, "without compression"),
        ({"animations": slide(0), "nodes": [{"mesh": 0, "children": [0]}]}, "tree"),
    ],
)
def test_what_cannot_be_read_is_refused(tmp_path, changes, cause):
    path = write(tmp_path / "a.gltf", [TRIANGLE, [0], [(0, 0, 0)]], **{"nodes": [{"mesh": 0}], **changes})
    with pytest.raises(FloatscopeError, match=rf"a\.gltf.*{cause}"):
        floatscope.load(path)


def test_tracks_interpolate_as_scipy_does():
    random, times = np.random.default_rng(0), np.array([0.0, 1, 3])
    keys, turns = random.normal(size=(9, 3)), random.normal(size=(3, 4))
    turns /= np.linalg.norm(turns, axis=1, keepdims=True)
    spline = CubicHermiteSpline(times[1:], keys[[4, 7]], keys[[5, 6]])
    assert_allclose(Track(times, keys, "CUBICSPLINE").at(1.7), spline(1.7))
    assert_array_equal(Track(times, keys[:3], "STEP").at(2.9), keys[1])
    for time in (0.3, 2.2):
        turned = Rotation.from_quat(Track(times, turns, "LINEAR").at(time))
        assert turned.approx_equal(Slerp(times, Rotation.from_quat(turns))(time))


def posed_fox(path, name, time):
    """By the glTF specification, with none of the product's code."""
    data = path.read_bytes()
    (length,) = struct.unpack_from("<I", data, 12)
    tree = json.loads(data[20 : 20 + length])

    def array(number):
        entry = tree["accessors"][number]
        start = 28 + length + tree["bufferViews"][entry["bufferView"]].get("byteOffset", 0)
        width = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}[entry["type"]]
        dtype = {5126: "<f4", 5123: "<u2"}[entry["componentType"]]
        flat = np.frombuffer(data, dtype, entry["count"] * width, start + entry.get("byteOffset", 0))
        return flat.reshape(-1, width)

    nodes, animation = tree["nodes"], next(one for one in tree["animations"] if one["name"] == name)
    for channel in animation["channels"]:
        sampler, target = animation["samplers"][channel["sampler"]], channel["target"]
        times, keys = array(sampler["input"])[:, 0].astype(float), array(sampler["output"]).astype(float)
        nodes[target["node"]][target["path"]] = (
            Slerp(times, Rotation.from_quat(keys))(time).as_quat()
            if target["path"] == "rotation"
            else [np.interp(time, times, column) for column in keys.T]
        )

    def world(number):
        local = np.eye(4)
        local[:3, :3] = Rotation.from_quat(nodes[number].get("rotation", (0, 0, 0, 1))).as_matrix()
        local[:3, 3] = nodes[number].get("translation", 0)
        parents = [i for i, node in enumerate(nodes) if number in node.get("children", ())]
        return world(parents[0]) @ local if parents else local

    skin, attributes = tree["skins"][0], tree["meshes"][0]["primitives"][0]["attributes"]
    binds = array(skin["inverseBindMatrices"]).reshape(-1, 4, 4).swapaxes(1, 2)
    bones = np.array([world(joint) for joint in skin["joints"]]) @ binds
    rest, joints, weights = (array(attributes[key]) for key in ("POSITION", "JOINTS_0", "WEIGHTS_0"))
    return np.einsum("vk,vkij,vj->vi", weights, bones[joints], np.column_stack([rest, np.ones(len(rest))]))[
        :, :3
    ]


@pytest.mark.parametrize(("name", "time"), [("Run", 0.37), ("Walk", 0.1), ("Survey", 2.0)])
def test_the_fox_is_posed_as_numpy_poses_it(shared_data, tmp_path, name, time):
    path = shared_data / "mesh_fox_skinned.glb"
    floatscope.export(path, tmp_path / "fox.tif", mesh=f"size=200,animation={name},time={time}")
    drawn, vertices = floatscope.load(tmp_path / "fox.tif"), posed_fox(path, name, time)
    (rows, columns), (step, _, left, _, _, top) = drawn.shape, drawn.header.grid.transform
    window = (left, top - rows * step, left + columns * step, top)
    assert ((window[:2] <= vertices[:, :2]) & (vertices[:, :2] <= window[2:])).all()
    expected = floatscope.rasterize(vertices, np.arange(len(vertices)).reshape(-1, 3), drawn.shape, window)
    assert np.isfinite(expected).sum() > 2000
    assert_allclose(np.asarray(drawn), expected, rtol=0, atol=0.01)  # of 170, on faces seen nearly edge-on
