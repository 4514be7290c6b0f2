"""DICOM files as pydicom writes them, and the samples that it ships."""

import gzip
from pathlib import Path
from urllib.parse import unquote_to_bytes

import imagecodecs
import numpy as np
import pydicom
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pydicom import uid
from pydicom.encaps import encapsulate

import floatscope
from floatscope.data.summary import summarise
from floatscope.formats import embedded_recipe, load
from floatscope.gl import FloatscopeError

SAMPLES = Path(pydicom.__file__).parent / "data" / "test_files"
VALUES = np.random.default_rng(4).integers(-900, 1900, (6, 12, 17), dtype="i2")
CORONAL = [1, 0, 0, 0, 0, -1]  # its normal is +y
SECRET = "Zyxwvu"


def group(**elements):
    dataset = pydicom.Dataset()
    dataset.update(elements)
    return dataset


def write(path, values, edit=lambda dataset: None, **elements):
    usual = {
        "SOPClassUID": uid.CTImageStorage,
        "SeriesInstanceUID": "1.2.3",
        "SeriesNumber": 3,
        "Modality": "CT",
    }
    dataset = group(**usual | {"PixelSpacing": [0.5, 0.25], "ImageOrientationPatient": CORONAL} | elements)
    dataset.set_pixel_data(values, "MONOCHROME2", 16)
    edit(dataset)
    dataset.save_as(path, enforce_file_format=True)
    return path


def slices(folder, depths, **elements):
    """Neither their names nor their numbers are in spatial order."""
    folder.mkdir(exist_ok=True)
    for index, (depth, values) in enumerate(zip(depths, VALUES, strict=False)):
        rescale = {"RescaleSlope": 1 + index / 2, "RescaleIntercept": -1024}
        place = {"ImagePositionPatient": [5, depth, 9], "InstanceNumber": 20 - index}
        write(folder / f"{SECRET}{index * 5 % 7}", values, **rescale, **place, **elements)
    return VALUES * (1 + np.arange(6) / 2)[:, None, None] - 1024


def test_a_series_is_a_stack_in_spatial_order_with_each_slices_rescale(tmp_path):
    depths = [2.5, -5, 7.5, 0, 5, -2.5]
    physical = slices(tmp_path, depths)
    (tmp_path / "README.txt").write_text("1 2\n3 4\n")
    dataset = load(tmp_path)
    assert_array_equal(dataset, physical[np.argsort(depths)])
    (z,) = dataset.header.stack
    assert (z.name, z.step, z.unit, z.coordinates) == ("z", 2.5, "mm", tuple(sorted(depths)))
    assert (dataset.header.grid.pixel_size, dataset.header.unit) == ((0.25, 0.5), "HU")
    assert len(dataset.files) == 7


def test_scouts_and_other_series_are_choices_also_on_a_disc(tmp_path):
    physical = slices(folder := tmp_path / "A", range(6))
    write(folder / "scout.dcm", VALUES[0], ImageOrientationPatient=[0, 1, 0, 0, 0, -1], InstanceNumber=1)
    write(folder / "other.img", VALUES[1, :9], SeriesInstanceUID="1.2.4", SeriesNumber=7, Modality="MR")
    (tmp_path / "DICOMDIR").write_bytes((SAMPLES / "dicomdirtests" / "DICOMDIR").read_bytes())
    for path in (folder, tmp_path, tmp_path / "DICOMDIR"):
        assert load(path).choices == ("series 3.1 (CT)", "series 3.2 (CT)", "series 7 (MR)")
        assert_array_equal(load(path), physical)
        assert_array_equal(load(path, select="7"), VALUES[1, :9])


@pytest.mark.parametrize(("key", "name"), [("TemporalPositionIdentifier", "time"), ("EchoTime", "echo")])
def test_repeated_places_make_a_further_axis(tmp_path, key, name):
    for index, values in enumerate(VALUES):
        turn, depth = divmod(index, 3)
        write(tmp_path / f"{9 - index}.dcm", values, ImagePositionPatient=[0, depth, 0], **{key: turn + 1})
    assert_array_equal(load(tmp_path), VALUES.reshape(2, 3, 12, 17))
    assert [axis.name for axis in load(tmp_path).header.stack] == [name, "z"]
    (tmp_path / "4.dcm").unlink()
    assert_array_equal(load(tmp_path), VALUES[[0, 3, 1, 4, 2]])
    assert "more images than others" in load(tmp_path).notes[0]


def test_gaps_and_tilt_are_noted(tmp_path):
    for depth in (0, 1, 3):
        write(tmp_path / f"{depth}.dcm", VALUES[depth], ImagePositionPatient=[0, depth, depth])
    dataset = load(tmp_path)
    assert (dataset.header.stack[0].step, dataset.header.stack[0].coordinates) == (None, (0, 1, 3))
    assert ["unevenly" in dataset.notes[0], "45.0°" in dataset.notes[1]] == [True, True]


def test_an_enhanced_file_says_it_all_for_each_frame(tmp_path):
    shared = group(
        PixelMeasuresSequence=[group(PixelSpacing=[2, 3])],
        PlaneOrientationSequence=[group(ImageOrientationPatient=[1, 0, 0, 0, 1, 0])],
    )
    each = [
        group(
            PlanePositionSequence=[group(ImagePositionPatient=[0, 0, -4 * index])],
            PixelValueTransformationSequence=[
                group(RescaleSlope=index + 1, RescaleIntercept=0, RescaleType="HU")
            ],
        )
        for index in range(6)
    ]
    groups = {"SharedFunctionalGroupsSequence": [shared], "PerFrameFunctionalGroupsSequence": each}
    dataset = load(write(tmp_path / "a.dcm", VALUES, **groups))
    assert_array_equal(dataset, (VALUES * np.arange(1, 7)[:, None, None])[::-1])
    assert (dataset.header.grid.pixel_size, dataset.header.stack[0].step) == ((3, 2), 4)


def test_a_modality_table_is_applied(tmp_path):
    table = group(ModalityLUTType="OD")
    table.add_new("LUTDescriptor", "US", [3, 10, 16])
    table.add_new("LUTData", "US", [100, 400, 900])
    dataset = load(
        write(tmp_path / "a.dcm", np.array([[9, 10], [11, 50]], "u2"), ModalityLUTSequence=[table])
    )
    assert_array_equal(dataset, [[100, 100], [400, 900]])
    assert dataset.header.unit == "OD"


@pytest.mark.parametrize(
    ("syntax", "encode"),
    [
        (
            uid.JPEGLosslessSV1,
            lambda one: imagecodecs.jpeg8_encode(one.view("u2"), lossless=True, bitspersample=16),
        ),
        (uid.JPEGLSLossless, lambda one: imagecodecs.jpegls_encode(one.view("u2"))),
        (
            uid.JPEG2000Lossless,
            lambda one: imagecodecs.jpeg2k_encode(one, codecformat="j2k", reversible=True),
        ),
    ],
)
def test_compressed_frames_keep_their_sign(tmp_path, without, syntax, encode):
    def compress(dataset):
        dataset.PixelData = encapsulate([bytes(encode(one)) for one in VALUES], has_bot=False)
        dataset["PixelData"].VR, dataset.file_meta.TransferSyntaxUID = "OB", syntax

    assert_array_equal(load(path := write(tmp_path / "a.dcm", VALUES, compress, FrameTime=40)), VALUES)
    assert load(path).header.stack[0].step == 0.04
    without("imagecodecs")
    with pytest.raises(FloatscopeError, match=r"JPEG.*pip install imagecodecs"):
        load(path)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(FloatscopeError, match="it is truncated"):
        load(path)


def test_video_is_named(tmp_path):
    def compress(dataset):
        dataset.PixelData = encapsulate([bytes(40)])
        dataset["PixelData"].VR, dataset.file_meta.TransferSyntaxUID = "OB", uid.MPEG2MPML

    with pytest.raises(FloatscopeError, match=r"MPEG2.*is not read"):
        load(write(tmp_path / "a.dcm", VALUES, compress))


@pytest.mark.parametrize(
    ("name", "twin"),
    [
        *(
            (f"MR_small_{kind}", "MR_small")
            for kind in ("RLE", "bigendian", "implicit", "jp2klossless", "jpeg_ls_lossless")
        ),
        ("SC_rgb_jpeg_gdcm", "SC_rgb_rle"),
        *(
            (name, name)
            for name in ("image_dfl", "liver_1frame", "examples_ybr_color", "SC_ybr_full_422_uncompressed")
        ),
    ],
)
def test_pydicoms_samples(name, twin):
    assert_array_equal(load(SAMPLES / f"{name}.dcm"), pydicom.dcmread(SAMPLES / f"{twin}.dcm").pixel_array)


def test_a_dose_and_a_palette():
    dose = pydicom.dcmread(SAMPLES / "rtdose.dcm")
    assert_allclose(load(SAMPLES / "rtdose.dcm"), dose.pixel_array * float(dose.DoseGridScaling), rtol=1e-12)
    assert load(SAMPLES / "rtdose.dcm").header.stack[0].step == 5
    indexed = pydicom.dcmread(path := SAMPLES / "examples_palette.dcm")
    assert_array_equal(
        load(path, select="colour"), pydicom.pixels.apply_color_lut(indexed.pixel_array, indexed)
    )


@pytest.mark.parametrize("implicit", [True, False])
def test_a_bare_data_set_with_no_preamble(tmp_path, implicit):
    dataset = pydicom.dcmread(write(path := tmp_path / "IM0001", VALUES[0]))
    dataset.preamble, dataset.file_meta = None, pydicom.dataset.FileMetaDataset()
    dataset.save_as(path, implicit_vr=implicit, little_endian=True)
    assert_array_equal(load(path), VALUES[0])


def test_damage_names_its_file(tmp_path):
    slices(tmp_path, range(6))
    content = (path := tmp_path / f"{SECRET}3").read_bytes()
    dataset = load(tmp_path)
    for size in (len(content) - 9, len(content) - VALUES[0].nbytes - 12, 420):
        path.write_bytes(content[:size])
        for opened in (tmp_path, path):
            with pytest.raises(FloatscopeError, match=rf"{SECRET}3: .*truncated"):
                load(opened)
    with pytest.raises(FloatscopeError, match="rewritten"):
        np.asarray(dataset)
    with pytest.raises(FloatscopeError, match="holds no image"):
        load(SAMPLES / "rtplan.dcm")
    path.write_bytes(gzip.compress(content))
    with pytest.raises(FloatscopeError, match="compressed DICOM file: unpack"):
        load(path)


@pytest.mark.parametrize("name", ["a.tif", "a.ome.tif", "a.fits", "a.h5", "a.exr", "a.csv", "a.png", "a.jpg"])
def test_no_export_tells_of_the_patient(tmp_path, name):
    texts = ("PatientName", "PatientID", "SeriesDescription", "StudyDescription", "InstitutionName")
    slices(folder := tmp_path / SECRET, range(6), PatientBirthDate="19310415", **dict.fromkeys(texts, SECRET))
    write(folder / "other", VALUES[0], SeriesInstanceUID="1.2.4", SeriesNumber=7, SeriesDescription=SECRET)
    dataset = floatscope.load(folder)
    assert dataset.metadata["PatientName"] == SECRET
    (out := tmp_path / "out").mkdir()
    floatscope.export(dataset, out / name, "difference:other=second", second=dataset)
    said = [str(summarise(dataset) | {"name": ""}).encode()]
    for path in out.iterdir():
        content = path.read_bytes()
        said += [content, unquote_to_bytes(content), (embedded_recipe(path) or "").encode()]
        said.append(str(load(path).metadata).encode())
    assert not [text for text in said if SECRET.encode() in text or b"19310415" in text]
