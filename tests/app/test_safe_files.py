"""No input or output is lost to an export, no old sidecar outlives its file, and notes reach every caller."""

import os
from pathlib import Path

import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image
from systems import needs_links

import floatscope
from floatscope.cli import main
from floatscope.exports import targets
from floatscope.gl import FloatscopeError

RAMP = np.arange(64, dtype="f4").reshape(8, 8)
WORLD = "2\n0\n0\n-2\n100\n200\n"
MOSAIC = (
    '<VRTDataset rasterXSize="8" rasterYSize="8"><VRTRasterBand dataType="Float32" band="1"><SimpleSource>'
    '<SourceFilename relativeToVRT="1">a.tif</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>'
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "ba":
        np.save(f"{name}.npy", RAMP)
    np.save("z.npy", np.stack([RAMP, RAMP + 1, RAMP + 2]))


def everything():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def render(words):
    return main(["render", *words.split(), "--overwrite"])


def assert_refused(words, message, capsys):
    before = everything()
    assert render(words) == 2
    assert message in capsys.readouterr().err
    assert everything() == before


def test_a_batch_replaces_nothing_that_it_reads(capsys):
    tifffile.imwrite("a.tif", RAMP)
    Path("m.vrt").write_text(MOSAIC)
    Path("a.txt").write_text("const float GAIN = 2.0;\n")
    Path("my.glsl").write_text('#include "a.txt"\nfloat process(ivec2 p) { return GAIN * at(p); }\n')
    for words in (
        "b.npy a.npy m.vrt -o {stem}.tif",
        "b.npy a.npy --second a.tif -o {stem}.tif",
        "b.npy a.npy --second m.vrt -o {stem}.tif",
        "b.npy a.npy -s my.glsl -o {stem}.txt",
        "b.npy a.tif -o {stem}.tif",
    ):
        assert_refused(words, "would replace the input", capsys)


@pytest.mark.parametrize("link", [pytest.param(os.symlink, marks=needs_links), os.link])
def test_nor_through_a_link(link, capsys):
    link("b.npy", "a_out.npy")
    assert_refused("z.npy a.npy b.npy -o {stem}_out.npy", "would replace the input b.npy", capsys)


def test_nor_does_it_change_a_folder_that_it_reads(capsys):
    Path("frames").mkdir()
    tifffile.imwrite("frames/f.tif", RAMP)
    assert_refused("a.npy frames -o frames/{stem}.tif", "would become a layer", capsys)
    Path("frames/f.tif").rename("frames/a.tif")
    assert_refused("b.npy a.npy frames -o frames/{stem}.tif", "input", capsys)


@pytest.mark.parametrize("stage", ["gaussian", "threshold"])
def test_numbered_pictures_count(stage, capsys):
    np.save("z_001.npy", RAMP)
    floatscope.export(RAMP, "z_002.png")
    assert_refused(f"z_001.npy z.npy -s {stage} -o out/{{stem}}.png", "would both be written", capsys)
    assert_refused(f"a.npy z.npy --second z_002.png -s {stage} -o {{stem}}.png", "would replace", capsys)
    Path("z_001.npy").rename("z_003.npy")
    for _ in range(2):
        assert render(f"z_003.npy z.npy -s {stage} -o out/{{stem}}.png") == 0
    assert sorted(path.name for path in Path("out").iterdir()) == [f"z_00{i}.png" for i in range(4)]


def test_names_that_differ_in_case_collide_only_where_the_file_system_folds_them(monkeypatch, capsys):
    Path("other").mkdir()
    np.save("other/A.npy", RAMP)
    words = "a.npy other/A.npy -o out/{stem}.npy"

    def exists_in_any_case(path):
        return any(str(one).lower() == str(path.absolute()).lower() for one in Path.cwd().rglob("*"))

    with monkeypatch.context() as folding:
        folding.setattr(targets, "_exists", lambda path: path.exists() or exists_in_any_case(path))
        assert_refused(words, "would both be written", capsys)
    assert render(words) == (2 if Path("A.NPY").exists() else 0)


def test_an_export_makes_folders_and_may_renew_the_one_that_gave_its_recipe():
    floatscope.export(RAMP, "new/deep/a.tif", "scale:factor=2")
    np.testing.assert_array_equal(tifffile.imread("new/deep/a.tif"), 2 * RAMP)
    floatscope.export(RAMP + 1, "new/deep/a.tif", recipe="new/deep/a.tif")
    np.testing.assert_array_equal(tifffile.imread("new/deep/a.tif"), 2 * RAMP + 2)


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
@pytest.mark.parametrize("name", ["out.tif", pytest.param("link.tif", marks=needs_links)])
def test_gdal_sees_nothing_of_a_replaced_file(name):
    floatscope.export(RAMP, "out.tif")
    if name == "link.tif":
        Path(name).symlink_to("out.tif")
    with (
        rasterio.Env(TIFF_USE_OVR=True, GDAL_TIFF_INTERNAL_MASK=False),
        rasterio.open("out.tif", "r+") as file,
    ):
        file.write_mask(RAMP > 9)
        file.build_overviews([2])
    with rasterio.open("out.tif") as file:
        file.stats()
    for sidecar in ("out.TFW", "out.wld", "out.prj"):
        Path(sidecar).write_text(WORLD)
    before = everything()
    assert {"out.tif.ovr", "out.tif.msk", "out.tif.aux.xml"} < set(before)
    assert render(f"a.npy --layer 5 -o {name}") == 1
    assert everything() == before
    floatscope.export(RAMP + 100, name)
    assert set(everything()) == {"a.npy", "b.npy", "z.npy", "out.tif", name}
    with rasterio.open("out.tif") as file:
        assert file.files == ["out.tif"]
        assert file.read(1, out_shape=(4, 4), masked=True).min() >= 100


def test_other_files_keep_their_sidecars():
    floatscope.export(RAMP, "dem.png")
    theirs = ("dem.shp", "dem.prj", "dem.tfw", "dem.tif.ovr", "dem.wld", "dem.tab", "dem.aux", "dem2.pgw")
    for name in (*theirs, "dem.pgw"):
        Path(name).write_text(WORLD)
    with pytest.warns(RuntimeWarning, match="dem.wld is another file's too"):
        floatscope.export(RAMP, "dem.png")
    assert {name for name in everything() if name.startswith("dem")} == {*theirs, "dem.png"}


def test_a_sidecar_stays_if_it_is_the_input_or_the_output_is_new():
    tifffile.imwrite("out.tif.ovr", RAMP)
    with pytest.warns(RuntimeWarning, match="out.tif.ovr was there before"):
        floatscope.export(RAMP, "out.tif")
    with pytest.raises(FloatscopeError, match=r"out\.tif\.ovr is the input"):
        floatscope.export("out.tif.ovr", "out.tif")
    assert Path("out.tif.ovr").exists()


def test_a_stack_that_fails_late_leaves_no_picture():
    Path("frames").mkdir()
    for number in range(3):
        np.save(f"frames/{number}.npy", RAMP)
    Path("out_002.png").mkdir()
    Image.new("L", (1, 1)).save("out_000.png")
    before = everything()
    assert render("frames -o out.png") == 1
    assert everything() == before


def noted(name):
    np.savetxt(name, RAMP, header="a comment")
    return name


@pytest.mark.parametrize(
    "call",
    [
        floatscope.process,
        lambda *given, **options: floatscope.submit(*given, **options).result(),
        lambda data, *stages, **options: floatscope.export(data, "out.npy", *stages, **options),
    ],
)
def test_notes_are_warnings_at_the_callers_line(call):
    with pytest.warns(RuntimeWarning) as caught:
        call(noted("one.txt"), "difference", second=noted("two.txt"))
    first, second, idle = (str(one.message) for one in caught)
    assert first.startswith("one.txt: Skipped line 1")
    assert second.startswith("two.txt: Skipped line 1")
    assert idle.startswith("difference: Its 'other' is the source")
    assert {one.filename for one in caught} == {__file__}


def test_load_warns_too():
    with pytest.warns(RuntimeWarning, match="Skipped line 1"):
        floatscope.load(noted("one.txt"))


def test_a_second_file_counts_as_used_only_if_the_result_depends_on_it():
    for stages in ([], ["gaussian"], ["difference:other=second", "scale:input=source"]):
        with pytest.warns(RuntimeWarning, match="second file is not used"):
            floatscope.process(RAMP, *stages, second=RAMP)
    assert not floatscope.process(RAMP, "difference:other=second", "blend:opacity=0", second=RAMP).any()
    np.testing.assert_array_equal(floatscope.process(RAMP, "scale:input=second", second=-RAMP), -RAMP)


@pytest.mark.parametrize("files", ["one.txt", "one.txt a.npy"])
@pytest.mark.parametrize("spread", [False, True])
def test_render_prints_each_note_once(files, spread, request, capsys):
    noted("one.txt"), noted("two.txt")
    where = f"--scheduler {request.getfixturevalue('client').scheduler.address}" if spread else ""
    assert render(f"{files} --second two.txt -s difference -o out/{{stem}}.npy {where}") == 0
    said = capsys.readouterr().err
    assert [said.count(text) for text in ("one.txt: Skipped", "two.txt: Skipped", "is not used")] == [1, 1, 1]


def test_workers_refuse_a_file_that_changed_after_the_client_opened_it(client, monkeypatch, capsys):
    from floatscope.run.cluster.files import Spread

    result = Spread.result
    monkeypatch.setattr(Spread, "result", lambda *given: (result(*given), np.save("a.npy", -RAMP))[0])
    assert render(f"a.npy -s gaussian -o out.npy --scheduler {client.scheduler.address}") == 1
    assert "a.npy has changed" in capsys.readouterr().err
    assert not Path("out.npy").exists()
