"""The formats that are left to GDAL, as GDAL writes them."""

import socket
import struct
from contextlib import suppress

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from numpy.testing import assert_allclose, assert_array_equal
from rasterio import Affine
from rasterio.env import GDALVersion

from floatscope.formats import load, signatures
from floatscope.gl import FloatscopeError

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

VALUES = np.random.default_rng(7).integers(1, 250, (121, 121))
PLACE = Affine(1 / 120, 0, 10 - 1 / 240, 0, -1 / 120, 46 + 1 / 240)  # a DTED cell
LOSSLESS = {"JP2OpenJPEG": {"reversible": "yes", "quality": 100}, "WEBP": {"lossless": "yes"}}
WRITTEN = {
    **dict.fromkeys(["JP2OpenJPEG", "LAN", "DTED", "HF2"], "int16"),
    **dict.fromkeys(["BMP", "GIF", "WEBP", "PNM"], "uint8"),
    **dict.fromkeys(["GRIB", "HFA", "ISIS3", "VICAR", "GSAG", "GSBG", "GS7BG", "GPKG", "ERS"], "float32"),
    **dict.fromkeys(["SAGA", "RST", "ZMap", "GTX"], "float32"),
    "USGSDEM": "int16",
}
SUFFIXES = {kind.name: kind.suffixes[0] for kind in signatures.GDAL}


def write(path, driver, values=VALUES, dtype=None, transform=PLACE, **options):
    bands = np.array([values] * (3 if driver == "WEBP" else 1), dtype or WRITTEN[driver])
    _, height, width = bands.shape
    with (
        rasterio.MemoryFile() as memory,
        memory.open("GTiff", width, height, len(bands), "EPSG:4326", transform, bands.dtype) as file,
    ):
        file.write(bands)
        if driver in ("LAN", "USGSDEM") and GDALVersion.runtime().at_least("3.11"):
            pytest.skip("this GDAL reads the format, but no longer writes it")
        rasterio.shutil.copy(file, path, driver=driver, **LOSSLESS.get(driver, {}), **options)
    return path


def test_every_allowed_driver_is_tried():
    assert set(SUFFIXES) == {*WRITTEN, "AIG", "PDS"}


@pytest.mark.parametrize("driver", WRITTEN)
def test_values_and_place(tmp_path, capfd, driver):
    path = write(tmp_path / f"höhe{SUFFIXES[driver]}", driver)
    dataset = load(path)
    assert_allclose(np.asarray(dataset).reshape(121, 121, -1)[..., 0], VALUES, atol=0.01)
    assert not dataset.header.grid.bottom_up
    with rasterio.open(path) as file:
        assert dataset.header.grid.transform == (
            None if driver == "PNM" or file.transform.is_identity else file.transform[:6]
        )
    del dataset
    data = path.with_suffix("") if driver == "ERS" else path
    data.write_bytes(data.read_bytes()[: data.stat().st_size // 2])
    with pytest.raises(FloatscopeError, match="truncated"):
        load(path)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("driver", ["JP2OpenJPEG", "GRIB", "HFA", "GS7BG", "BMP", "DTED", "VICAR"])
def test_content_counts_for_more_than_the_name(tmp_path, without, driver):
    path = write(tmp_path / f"a{SUFFIXES[driver]}", driver).rename(tmp_path / "wrong.tif")
    assert_allclose(load(path), VALUES, atol=0.01)
    without("rasterio")
    with pytest.raises(FloatscopeError, match="pip install rasterio"):
        load(path)


def pds(path, more=""):
    label = (
        f"PDS_VERSION_ID = PDS3\nRECORD_TYPE = FIXED_LENGTH\nRECORD_BYTES = 1024\n^IMAGE = 2\n{more}"
        "OBJECT = IMAGE\nLINES = 121\nLINE_SAMPLES = 121\nSAMPLE_TYPE = MSB_INTEGER\nSAMPLE_BITS = 16\n"
        "SCALING_FACTOR = 0.5\nOFFSET = 10\nEND_OBJECT = IMAGE\nEND\n"
    )
    path.write_bytes(label.encode().ljust(1024) + VALUES.astype(">i2").tobytes())
    return path


def test_pds(tmp_path):
    assert_array_equal(load(pds(tmp_path / "A.IMG")), VALUES / 2 + 10)


def test_an_arcinfo_grid_opens_as_its_folder_or_any_of_its_files(tmp_path):
    values = VALUES[:4, :8].astype(">f4")
    (folder := tmp_path / "dem").mkdir()
    header = bytearray(b"GRID1.2".ljust(308, b"\0"))
    struct.pack_into(">2i", header, 16, 2, 0)
    struct.pack_into(">2d16x5i", header, 256, 5, 5, 1, 1, 8, 1, 4)

    def indexed(body):
        return struct.pack(">2i16xi72x", 9994, -1004, 50 + len(body) // 2) + body

    parts = {
        "hdr": header,
        "dblbnd": struct.pack(">4d", 100, 200, 140, 220),
        "sta": struct.pack(">4d", 0, 250, 1, 1),
        "w001001": indexed(struct.pack(">h", 64) + values.tobytes()),
        "w001001x": indexed(struct.pack(">2i", 50, 64)),
    }
    for name, content in parts.items():
        (folder / f"{name}.adf").write_bytes(content)
    for path in (folder, folder / "hdr.adf", folder / "w001001.adf"):
        assert_array_equal(load(path), values)
        assert load(path).header.grid.transform == (5, 0, 100, 0, -5, 220)


def test_a_geopackages_tables_are_choices(tmp_path):
    write(path := tmp_path / "a.gpkg", "GPKG", raster_table="BEFORE")
    write(path, "GPKG", VALUES + 1, raster_table="AFTER", append_subdataset="yes")
    assert set(load(path).choices) == {"BEFORE", "AFTER"}
    assert_array_equal(load(path, select="after"), VALUES + 1)


def message(folder, values, parameter="2 2", hours=0):
    """By default of the eastward wind, 10 m above the ground. GDAL stores the southernmost row first."""
    template = f"{parameter} 2 0 96 0 0 1 {hours} 103 0 10 255 0 0"
    settings = {"pds_pdtn": 0, "pds_template_assembled_values": template, "discipline": 0}
    return write(
        folder / "one.grb2", "GRIB", values, ids="REF_TIME=2020-02-28T12:00:00Z", **settings
    ).read_bytes()


def test_grib_messages(tmp_path):
    parts = [message(tmp_path, VALUES + hours, hours=hours) for hours in (0, 6, 12)]
    parts.insert(1, message(tmp_path, VALUES * 100, "3 0"))
    (path := tmp_path / "gfs.t12z.pgrb2.f000").write_bytes(
        b"HTXA50 KWBC 281200\r\r\n" + b"".join(parts) + bytes(90)
    )
    dataset = load(path)
    assert_array_equal(dataset, [VALUES, VALUES * 100, VALUES + 6, VALUES + 12])
    assert (dataset.header.unit, dataset.header.grid.bottom_up) == ("", False)
    assert dataset.header.stack[0].labels[1] == "PRES 10-HTGL, 2020-02-28 12:00"
    for name in ("2", "pres"):
        assert_array_equal(load(path, select=name), VALUES * 100)
        assert load(path, select=name).header.unit == "Pa"
    wind = load(path, select="UGRD")
    assert_array_equal(wind, [VALUES, VALUES + 6, VALUES + 12])
    (time,) = wind.header.stack
    assert (wind.header.unit, time.name, time.step, time.labels[2]) == ("m/s", "time", 6, "2020-02-29 00:00")
    path.write_bytes(b"".join(parts)[:-40])
    with pytest.raises(FloatscopeError, match="it is truncated"):
        load(path)


def test_a_grib_message_on_another_grid_is_never_shown_on_the_first(tmp_path):
    (path := tmp_path / "a.grib2").write_bytes(
        message(tmp_path, VALUES) + message(tmp_path, VALUES[:50, :60])
    )
    assert_array_equal(load(path, select="1"), VALUES)
    dataset = load(path)
    for _ in range(2):
        with pytest.raises(FloatscopeError, match="message 2 lies on another grid"):
            np.asarray(dataset)


@pytest.mark.parametrize(("encoding", "expected"), [("utf-8", "Ångström"), ("latin-1", None)])
def test_a_jpeg_2000s_xml_is_metadata_if_it_can_be_read(tmp_path, encoding, expected):
    path = write(tmp_path / "a.jp2", "JP2OpenJPEG")
    xml = "<meta><fits><WAVEUNIT>Ångström</WAVEUNIT></fits></meta>".encode(encoding)
    path.write_bytes(path.read_bytes() + struct.pack(">I4s", 8 + len(xml), b"xml ") + xml)
    assert load(path).metadata.get("fits/WAVEUNIT") == expected


def vrt(path, source):
    path.write_text(
        '<VRTDataset rasterXSize="121" rasterYSize="121"><VRTRasterBand dataType="Float32" band="1">'
        f"<SimpleSource><SourceFilename>{source}</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"
    )
    return path


@pytest.mark.parametrize("driver", ["JP2OpenJPEG", "HFA"])
def test_members_of_a_vrt(tmp_path, driver):
    assert_array_equal(
        load(vrt(tmp_path / "a.vrt", write(tmp_path / f"a{SUFFIXES[driver]}", driver))), VALUES
    )


@pytest.fixture
def url(monkeypatch):
    """Of a server on this machine, which nothing may call."""
    monkeypatch.setenv("GDAL_HTTP_TIMEOUT", "1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.getsockname()[1]}/a.tif"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def service(url):
    return f"<GDAL_WMTS><GetCapabilitiesUrl>{url}</GetCapabilitiesUrl></GDAL_WMTS>"


@pytest.mark.parametrize("driver", WRITTEN)
def test_no_sidecar_leads_to_the_network(tmp_path, url, driver):
    path = write(tmp_path / f"a{SUFFIXES[driver]}", driver)
    item = f'<MDI key="OVERVIEW_FILE">{url}</MDI>'
    pam = f'<PAMDataset><Metadata domain="OVERVIEWS">{item}</Metadata></PAMDataset>'
    for suffix, text in ((".ovr", service(url)), (".msk", service(url)), (".aux.xml", pam)):
        (sidecar := path.with_name(path.name + suffix)).write_text(text)
        with pytest.raises(FloatscopeError, match=r"not a TIFF|OVERVIEW_FILE"):
            load(path)
        sidecar.unlink()
    sidecar.write_text(f"<PAMDataset><SRS>{url}</SRS></PAMDataset>")
    assert load(path).read(0, slice(0, 121, 4), slice(0, 121, 4)).shape[:2] == (31, 31)


@pytest.mark.parametrize("driver", WRITTEN)
def test_no_companion_file_leads_to_the_network(tmp_path, url, driver):
    path = write(tmp_path / f"a{SUFFIXES[driver]}", driver)
    others = ("", ".rrd", ".ige", ".prj", ".hdr", ".tif", ".xml", ".wld", ".idx", ".r1", ".vrt")
    for other in {*tmp_path.iterdir(), *map(path.with_suffix, others)} - {path}:
        other.write_text(service(url))
    with suppress(FloatscopeError):
        load(path).read(0, slice(0, 121, 4), slice(0, 121, 4))


def test_no_label_or_box_leads_to_the_network(tmp_path, url):
    (tmp_path / "service.xml").write_text(service(url))
    pds(
        tmp_path / "a.lbl",
        'OBJECT = COMPRESSED_FILE\nFILE_NAME = "service.xml"\nEND_OBJECT = COMPRESSED_FILE\n',
    )
    write(tmp_path / "b.lbl", "ISIS3", data_location="GEOTIFF")
    (tmp_path / "b.tif").write_text(service(url))
    ers = write(tmp_path / "c.ers", "ERS")
    ers.write_text(ers.read_text().replace("ERStorage", 'Translated\nDataFile = "service.xml"'))
    for name in ("a.lbl", "b.lbl", "c.ers"):
        with pytest.raises(FloatscopeError, match="is not followed"):
            load(tmp_path / name)

    content = (jp2 := write(tmp_path / "d.jp2", "JP2OpenJPEG")).read_bytes()
    xml = (
        '<GDALMultiDomainMetadata><Metadata domain="OVERVIEWS">'
        f'<MDI key="OVERVIEW_FILE">{url}</MDI></Metadata></GDALMultiDomainMetadata>'
    ).encode()
    start = content.index(b"jp2c") - 4
    jp2.write_bytes(content[:start] + struct.pack(">I4s", 8 + len(xml), b"xml ") + xml + content[start:])
    for path in (jp2, vrt(tmp_path / "d.vrt", jp2)):
        with pytest.raises(FloatscopeError, match="OVERVIEW_FILE"):
            load(path)

    for suffix in SUFFIXES.values():  # a name never lets GDAL choose the driver
        (path := tmp_path / f"service{suffix}").write_text(service(url))
        with pytest.raises(FloatscopeError):
            load(path)
