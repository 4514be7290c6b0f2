"""Users' text is read in whichever encoding their editor or spreadsheet chose."""

import h5py
import numpy as np
import pytest
import tifffile
from systems import WINDOWS

import floatscope
from floatscope import formats
from floatscope.gl import FloatscopeError, decode_text, text

WIDE = [f"utf-{bits}-{order}" for bits in (16, 32) for order in ("le", "be")]
SAVED = [("cp1252", ""), *((name, mark) for name in ("utf-8", *WIDE) for mark in ("", "\ufeff"))]


def values(path):
    return np.asarray(formats.load(path)).squeeze().tolist()


@pytest.mark.parametrize(("encoding", "mark"), SAVED)
def test_short_and_long_text_keeps_its_signs(encoding, mark):
    for sign in ("µm", "°C", "×", "Höhe", "m" if encoding == "cp1252" else "σ"):
        for form in ("1 {}", "# {}\n1 2\n", "# {}\n1 2\n\x1a", "1,2\n" * 100_000 + "# {}"):
            assert decode_text((mark + form.format(sign)).encode(encoding)) == form.format(sign)


@pytest.mark.parametrize(("encoding", "mark"), SAVED)
def test_matrices_and_stage_files_open(tmp_path, encoding, mark):
    path = tmp_path / "a.csv"
    path.write_bytes(f"{mark}7,9".encode(encoding))
    assert values(path) == [7, 9]
    path.write_bytes(f"{mark}# °C\n1\xa0200;2\n3;4\n".encode(encoding))
    assert values(path) == [[1200, 2], [3, 4]]
    path.write_bytes(f"{mark}// In µm.\n".encode(encoding))
    assert text.read(path) == "// In µm.\n"


def test_a_steps_name_may_have_its_accents_apart():
    name = "Ho\u0308he"  # as macOS spells it
    result = floatscope.process([[1.0]], f"scale:factor=3,name={name}", f"scale:input={name}")
    assert result.item() == 3


def test_a_unit_in_a_windows_attribute(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("t", data=np.ones((2, 2))).attrs["units"] = np.bytes_("°C".encode("cp1252"))
    assert floatscope.load(tmp_path / "a.h5").header.unit == "°C"


def mosaic(name):
    return (
        '<?xml version="1.0" encoding="ISO-8859-1"?><VRTDataset rasterXSize="2" rasterYSize="1">'
        '<VRTRasterBand dataType="Float32" band="1"><SimpleSource>'
        f'<SourceFilename relativeToVRT="1">{name}</SourceFilename>'
        "</SimpleSource></VRTRasterBand></VRTDataset>"
    )


def test_a_mosaic_is_checked_for_the_member_that_gdal_opens(tmp_path):
    for number, name in enumerate(["µ.tif", "Âµ.tif", "\ufffd.tif", *["?.tif"] * (not WINDOWS)]):
        tifffile.imwrite(tmp_path / name, np.full((1, 2), number, np.float32))
    path = tmp_path / "a.vrt"
    path.write_bytes(mosaic("µ.tif").encode())
    assert values(path) == [0, 0]
    assert tmp_path / "µ.tif" in floatscope.load(path).files
    path.write_bytes(mosaic("µ.tif").encode("cp1252"))
    with pytest.raises(FloatscopeError, match="not UTF-8"):
        floatscope.load(path)
