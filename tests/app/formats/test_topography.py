"""AFM and profilometer files. Whichever way a format stores its rows, the scan's top is shown at the top."""

import struct
import zipfile

import h5py
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

from floatscope.formats import load
from floatscope.gl import FloatscopeError

SurfaceTopography = pytest.importorskip("SurfaceTopography")  # it has no wheel for some Macs

COUNTS = np.random.default_rng(6).integers(-3000, 3000, (12, 16), dtype="<i2")  # as shown, from the top


def bruker(path):
    """Nanoscope stores the bottom line first."""
    lines = ["*File list", "Version: 0x05300001", "*Scanner list", "@Sens. Zscan: V 20 nm/V"]
    for number, (name, sensitivity) in enumerate(
        [("Height", "Zscan"), ("Phase", "Phase"), ("Height", "Zscan")]
    ):
        lines += [
            "*Ciao image list",
            f"Data offset: {4096 + number * COUNTS.nbytes}",
            f"Data length: {COUNTS.nbytes}",
            "Samps/line: 16",
            "Number of lines: 12",
            "Scan size: 4 6 ~m",
            f'@2:Image Data: S [{name}] "{name}"',
            f"@2:Z scale: V [Sens. {sensitivity}] (0.001 V/LSB) 65.536 V",
        ]
    header = "".join(f"\\{line}\r\n" for line in (*lines, "*File list end")).encode()
    path.write_bytes(header.ljust(4096, b"\0") + b"".join((COUNTS[::-1] + n).tobytes() for n in range(3)))
    return path


@pytest.mark.parametrize("name", ["scan.spm", "scan.017", "größe"])
def test_bruker(tmp_path, export, name):
    dataset = load(path := bruker(tmp_path / name))
    assert_allclose(dataset, COUNTS * 0.02)
    header = dataset.header
    assert (header.unit, header.grid.pixel_size, header.grid.unit) == ("nm", (250, 500), "nm")
    assert not header.grid.bottom_up
    assert dataset.choices == ("Height 1", "Phase", "Height 2")
    assert_allclose(load(path, select="2"), (COUNTS + 2) * 0.02)
    phase = load(path, select="phase")
    assert_array_equal(phase, COUNTS + 1)
    assert (phase.header.unit, phase.header.grid.unit, len(phase.notes)) == ("", "µm", 1)
    assert load(export("out.tif", dataset)).header.grid.pixel_size == pytest.approx((250, 500))


@pytest.mark.parametrize("kind", ["gwy", "x3p"])
def test_what_the_library_writes(tmp_path, kind):
    heights = np.ma.masked_greater(COUNTS / 100, 25)
    getattr(SurfaceTopography.Topography(heights.T, (4, 6), unit="µm"), f"to_{kind}")(
        str(path := tmp_path / f"a.{kind}")
    )
    dataset = load(path := path.rename(tmp_path / f"A.{kind.upper()}"))
    assert (dataset.header.unit, dataset.header.grid.unit) == ("m", "m")
    assert_allclose(dataset, heights.filled(np.nan) * 1e-6)
    assert dataset.header.grid.pixel_size == pytest.approx((0.25e-6, 0.5e-6))
    assert_array_equal(load(path := path.rename(tmp_path / "nameless")), dataset)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(FloatscopeError, match="truncated"):
        load(path)


def park(path):
    """A TIFF of a thumbnail, with the heights in a tag, bottom line first."""
    header = struct.pack(
        "<I64s16sd4IdId3I6d16s5d16s3i3I",
        *(0, "Topography".encode("utf-16-le"), b"", 0, 0, 0, 16, 12, 0, 0, 0, 1, 1, 0, 4, 6, 0, 0, 1, 0, b""),
        *(0, 0, 0.002, 1, 0, "um".encode("utf-16-le"), 0, 0, 0, 0, 0, 0),
    )
    blocks = {50434: COUNTS[::-1].tobytes(), 50435: header}
    tags = [(50432, "I", 1, 0x0E031301), (50433, "I", 1, 0x01000001)]
    tags += [(code, "B", len(data), data) for code, data in blocks.items()]
    tifffile.imwrite(path, COUNTS.astype("u1"), extratags=tags)
    return path


def test_a_scan_in_a_tiff_opens_as_heights_and_keeps_its_picture(tmp_path, without):
    dataset = load(path := park(tmp_path / "a.tiff"))
    assert_allclose(dataset, COUNTS * 0.002)
    assert (dataset.header.unit, dataset.header.grid.pixel_size) == ("µm", (0.25, 0.5))
    for name in ("0", "series 0"):
        assert_array_equal(load(path, select=name), COUNTS.astype("u1"))
    with pytest.raises(FloatscopeError, match="Topography"):
        load(path, select="nothing")
    without("SurfaceTopography")
    assert_array_equal(load(path), COUNTS.astype("u1"))
    assert "pip install SurfaceTopography" in load(path).notes[0]
    with pytest.raises(FloatscopeError, match="pip install SurfaceTopography"):
        load(bruker(tmp_path / "a.spm"))


def test_a_scan_in_hdf5(tmp_path):
    converter = np.dtype([("category", "S12"), ("unit", "S12"), ("values", "f8", 4)])
    with h5py.File(path := tmp_path / "a.datx", "w") as file:
        links = [("Root", "Measurement", "{m}"), ("{m}", "Surface", "{s}"), ("{s}", "Path", "/Data/Surface")]
        file["MetaData"] = np.array(links, "S16")
        file["Data/Intensity"], file["Data/Surface"] = COUNTS + 1, COUNTS.astype(float)
        file["Data/Surface"].attrs.update(
            {
                "Unit": ["NanoMeters"],
                "No Data": [COUNTS[0, 0]],
                "X Converter": np.array([("LateralCat", "Pixels", [0, 2e-6, 0, 0])], converter),
                "Y Converter": np.array([("LateralCat", "Pixels", [0, 3e-6, 0, 0])], converter),
                "Z Converter": np.array([("HeightCat", "NanoMeters", [0, 0, 0, 0])], converter),
            }
        )
    dataset = load(path)
    assert_array_equal(dataset, np.where(COUNTS[0, 0] == COUNTS, np.nan, COUNTS))
    assert dataset.header.grid.pixel_size == pytest.approx((2000, 3000))
    assert_array_equal(load(path, select="Intensity"), COUNTS + 1)


def test_a_plain_tiff_under_such_a_name_opens_with_a_note(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.lext", COUNTS)
    assert_array_equal(load(path), COUNTS)
    assert "not its calibrated heights" in load(path).notes[-1]


def test_text_stays_text_whatever_its_header_or_name(tmp_path):
    for name, title in (("a.txt", "WSxM file copyright UAM\n"), ("a.top", ""), ("a.plu", ""), ("a.dem", "")):
        (tmp_path / name).write_text(f"{title}1 2\n3 4\n")
        assert_array_equal(load(tmp_path / name), [[1, 2], [3, 4]])


def test_wykos_text_is_scaled_by_its_wavelength(tmp_path):
    (path := tmp_path / "a.asc").write_text(
        "Wyko ASCII Data File Format 0\t0\t1\nX Size\t3\nY Size\t4\nBlock Name\tType\tLength\tValue\n"
        "Wavelength\t7\t4\t600.0\nMult\t7\t4\t2\nPixel_size\t7\t4\t0.002\nRAW_DATA\t3\t48\n"
        "1\t2\t3\t4\n5\tBad\t7\t8\n9\t10\t11\t12\n"
    )
    dataset = load(path)
    assert_allclose(dataset, np.array([[1, 2, 3, 4], [5, np.nan, 7, 8], [9, 10, 11, 12]]) * 300)
    assert (dataset.header.unit, dataset.header.grid.pixel_size) == ("nm", pytest.approx((2000, 2000)))


def test_a_nanomeasuring_machines_archive(tmp_path):
    rule, lengths = "-" * 42, {"Scan line length": 15, "Scan field width": 22}
    lengths |= {"Distance beetween points": 1, "Distance beetween lines": 2}  # as the machine spells it
    lines = [rule, "Scan procedure description file", "Creation time: 2020-01-02", rule, "1. Scan field"]
    lines += ["Number of scans: 1", "Number of lines: 12", *(f"{k}: {v} [um]" for k, v in lengths.items())]
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.dsc", "\n".join(lines))
        for number, row in enumerate(COUNTS, 1):
            archive.writestr(f"a_1_{number}.dsc", f"{rule}\n0 : today : -Lz+Az : 16 : heights\n")
            archive.writestr(f"a_1_{number}.dat", "\n".join(f"{value}e-9" for value in row))
    assert_allclose(load(path), COUNTS / 1000)
    assert load(path).header.grid.pixel_size == (1, 2)
