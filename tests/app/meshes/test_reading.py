import json
import re
import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import floatscope
from floatscope import FloatscopeError
from floatscope.cli import main

FILES = [
    "mesh_binary.ply",
    "mesh_negative_indices.obj",
    "mesh_binary_solid_header.stl",
    "mesh_ascii_multibody.stl",
    "mesh_fox_skinned.glb",
]
SQUARE = np.array([(0, 0, 0), (4, 0, 0), (4, 2, 0), (0, 2, 0)], float)
FACES = np.array([(0, 1, 2), (0, 2, 3)])
CORNERS = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"


def ply(faces, count=None):
    properties = "".join(f"property float {name}\n" for name in ("x", "y", "z", "heat"))
    return (
        f"ply\nformat ascii 1.0\nelement vertex 4\n{properties}"
        f"element face {len(faces) if count is None else count}\nproperty list uchar int vertex_indices\n"
        "end_header\n0 0 0 10\n4 0 0 14\n4 2 0 14\n0 2 0 10\n" + "".join(f"{face}\n" for face in faces)
    )


def refusal(path):
    with pytest.raises(FloatscopeError, match=re.escape(path.name)) as caught:
        floatscope.load(path)
    return str(caught.value)


@pytest.mark.parametrize("name", FILES)
def test_info_matches_the_manifest(shared_data, capsys, name):
    entry = next(
        one for one in json.loads((shared_data / "manifest.json").read_text()) if one["name"] == name
    )
    assert main(["info", str(shared_data / name), "--json"]) == 0
    info = json.loads(capsys.readouterr().out)
    assert (info["triangles"], info["bounds"]) == (entry["triangles"], entry["bounds"])
    assert info["animations"] == entry.get("animations", [])


@pytest.mark.parametrize("name", [name for name in FILES if not name.endswith(".obj")])
@pytest.mark.parametrize("share", [0.001, 0.5, 0.99])
def test_a_truncated_file_is_refused(shared_data, tmp_path, name, share):
    data = (shared_data / name).read_bytes()
    (tmp_path / name).write_bytes(data[: int(len(data) * share)])
    assert "truncated" in refusal(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.obj", CORNERS + "f 1 2 4\n", "out of range: a face refers to vertex 4"),
        ("a.obj", CORNERS + "f 0 1 2\n", "out of range"),
        ("a.obj", CORNERS + "f -1 -2 -9\n", "out of range"),
        ("a.obj", CORNERS, "no faces"),
        ("a.obj", CORNERS + "f 1 2 3\nf 1 2", "truncated"),
        ("a.obj", "v nan 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "finite"),
        ("a.ply", ply(["3 0 1 4"]), "out of range"),
        ("a.ply", ply(["3 0 1 -1"]), "out of range"),
        ("a.ply", ply([]), "no faces"),
        ("a.ply", ply(["3 0 1 2"], 2), "truncated"),
        ("a.ply", ply(["3 0 1 2", "3 0 2"]), "truncated"),
        ("a.stl", "solid a\nendsolid a\n", "no faces"),
        ("a.stl", "\0" * 84, "no faces"),
        ("a.gltf", '{"asset": {"version": "2.0"}}', "no faces"),
        ("a.gltf", '{"asset": {"vers', "truncated"),
    ],
)
def test_a_bad_file_gets_a_clear_message(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    assert cause in refusal(tmp_path / name)


@pytest.mark.parametrize(
    ("faces", "cause"),
    [
        ([(0, 1, 4)], "face 0 refers to vertex 4"),
        (np.empty((0, 3), int), "no faces"),
        ([(0, 1, 2, 3)], "(n, 3)"),
        ([(0, 1, 2.5)], "whole numbers"),
        (np.array([None]), "pickled"),
    ],
)
def test_bad_arrays_get_a_clear_message(tmp_path, faces, cause):
    np.savez(tmp_path / "a.npz", vertices=SQUARE, faces=faces)
    assert cause in refusal(tmp_path / "a.npz")


def test_negative_obj_indices_count_from_the_vertices_so_far(tmp_path):
    second = "o b\nusemtl x\nv 5 0 1\nv 6 0 1\nv 5 1 1\nf -3/1 -2/1 -1/1 # last\n"
    (tmp_path / "a.obj").write_text(f"mtllib absent.mtl\n{CORNERS}vt 0 0\nf -3 -2 -1\n{second}")
    mesh = floatscope.load(tmp_path / "a.obj").mesh.shot.mesh
    assert sorted(mesh.vertices[mesh.faces][:, :, 0].tolist()) == [[0, 1, 0], [5, 6, 5]]


def test_a_binary_stl_may_end_in_padding(tmp_path):
    facets = b"".join(struct.pack("<12fH", 0, 0, 1, *SQUARE[face].ravel(), 0) for face in FACES)
    (tmp_path / "a.stl").write_bytes(b"solid".ljust(80) + struct.pack("<I", 2) + facets + b"\0\0")
    assert floatscope.load(tmp_path / "a.stl").mesh.shot.mesh.bounds.tolist() == [[0, 0, 0], [4, 2, 0]]


def test_ply_properties_are_vertex_values(tmp_path):
    (tmp_path / "a.ply").write_text(ply(["4 0 1 2 3"]))
    heat = floatscope.load(tmp_path / "a.ply", select="heat", pixel_size=1)
    assert_allclose(np.asarray(heat), [[10.5, 11.5, 12.5, 13.5]] * 2, rtol=1e-6)


@pytest.mark.filterwarnings("ignore:a.npz. Not one value a vertex")
def test_an_npz_gives_its_per_vertex_arrays(tmp_path):
    path = tmp_path / "a.npz"
    np.savez_compressed(path, vertices=SQUARE, faces=FACES, flow=SQUARE[:, :2] * 2, per_face=[1, 2])
    dataset = floatscope.load(path)
    assert list(dataset.mesh.shot.mesh.values) == ["flow[0]", "flow[1]"]
    assert "per_face" in dataset.mesh.notes[0]
    assert_array_equal(floatscope.process(path, mesh="size=4,value=flow[1]"), [[3] * 4, [1] * 4])
    with pytest.raises(FloatscopeError, match=r"a\.npz: Unknown vertex value 'flo"):
        floatscope.process(path, mesh="value=flo")


def test_without_trimesh_the_message_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr("floatscope.formats.mesh.surfaces.installed", lambda _: False)
    (tmp_path / "a.obj").write_text(CORNERS + "f 1 2 3\n")
    assert "pip install trimesh" in refusal(tmp_path / "a.obj")


def test_a_folder_of_images_passes_over_meshes(tmp_path):
    for name in "ab":
        np.save(tmp_path / f"{name}.npy", np.zeros((2, 3)))
    for name in "cde":
        (tmp_path / f"{name}.obj").write_text(CORNERS + "f 1 2 3\n")
    assert floatscope.load(tmp_path).shape == (2, 2, 3)
