"""CZI, ND2 and LIF. Zeiss's library writes the CZIs. The others' libraries check our fixtures."""

import itertools
import struct
import zlib

import imagecodecs
import liffile
import nd2
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

from floatscope.formats import load
from floatscope.gl import FloatscopeError

VALUES = np.random.default_rng(3).integers(0, 4000, (2, 2, 3, 20, 27), dtype="u2")
REGION = slice(3, 19, 2), slice(5, 26, 3)


def axes(dataset):
    return {axis.name: axis for axis in dataset.header.stack}


@pytest.fixture
def zeiss():
    return pytest.importorskip("pylibCZIrw.czi")


@pytest.mark.parametrize(
    "compression", ["uncompressed:", "zstd0:ExplicitLevel=1", "zstd1:PreProcess=HiLoByteUnpack"]
)
def test_czi_hyperstack(tmp_path, zeiss, export, compression):
    with zeiss.create_czi(str(path := tmp_path / "a.czi"), compression_options=compression) as file:
        for t, c, z in np.ndindex(VALUES.shape[:3]):
            file.write(VALUES[t, c, z], (-7, 40), {"T": t, "C": c, "Z": z})
        file.write_metadata(channel_names={0: "DAPI", 1: "GFP"}, scale_x=2e-7, scale_y=3e-7, scale_z=3.2e-7)
    dataset = load(path.rename(tmp_path / "größe.CZI"))
    order = [list(axes(dataset)).index(name) for name in ("time", "channel", "z")]
    for one in (dataset, load(export("out.tif", dataset))):
        assert_array_equal(np.transpose(one, [*order, 3, 4]), VALUES)
        assert (one.header.grid.pixel_size, one.header.grid.unit) == ((0.2, 0.3), "µm")
        assert (axes(one)["channel"].labels, axes(one)["z"].step) == (("DAPI", "GFP"), 0.32)
    assert_array_equal(dataset.read(0, *REGION)[..., 0], VALUES[0, 0, 0][REGION])
    assert dataset.metadata["Scaling/Items/Distance[Z]/Value"] == "3.2e-07"


def test_czi_scenes_tiles_and_missing_planes(tmp_path, zeiss):
    first, second, third = VALUES[0, 0]
    with zeiss.create_czi(str(path := tmp_path / "a.czi")) as file:
        file.write(first, (0, 0), {"C": 0})
        file.write(second, (20, 5), {"C": 0})
        file.write(third.astype("f4") / 2, (0, 0), {"C": 1})
        file.write(third, (900, 900), {"C": 0}, scene=1)
    expected = np.full((2, 25, 47), np.nan)
    expected[0, :20, :27], expected[0, 5:, 20:], expected[1, :20, :27] = first, second, third / 2
    dataset = load(path)
    assert_array_equal(dataset, expected)
    assert_array_equal(dataset.read(0, slice(1, 25, 3), slice(19, 47, 4))[..., 0], expected[0, 1::3, 19::4])
    with zeiss.open_czi(str(path)) as file:
        assert_array_equal(np.nan_to_num(dataset)[0], file.read(plane={"C": 0}, scene=0)[..., 0])
    assert [name[:7] for name in dataset.choices] == ["scene 0", "scene 1"]
    assert_array_equal(load(path, select="1"), third)


@pytest.mark.parametrize("compression", ["uncompressed:", "zstd1:PreProcess=HiLoByteUnpack"])
@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_czi_colour(tmp_path, zeiss, dtype, compression):
    rgb = np.dstack(VALUES[0, 0]).astype(dtype)
    with zeiss.create_czi(str(path := tmp_path / "a.czi"), compression_options=compression) as file:
        file.write(np.ascontiguousarray(rgb[..., ::-1]))  # the writer takes blue, green and red
    assert_array_equal(load(path), rgb)


def test_czi_pyramid_serves_only_previews(tmp_path, zeiss):
    full, small = VALUES[0, 0, 0, :, :26], VALUES[0, 0, 1, :10, :13]
    with zeiss.create_czi(str(path := tmp_path / "a.czi")) as file:
        file.write(np.ascontiguousarray(full))
        file.write(np.ascontiguousarray(small), (500, 500))
    content = path.read_bytes()
    for letter, size in ((b"X", 13), (b"Y", 10)):  # the writer makes no pyramids, so a tile is redeclared
        spans = [
            struct.pack("<4siifi", letter, start, side, 0, size)
            for start, side in ((500, size), (0, 2 * size))
        ]
        assert spans[0] in content
        content = content.replace(*spans)
    path.write_bytes(content)
    assert_array_equal(load(path), full)
    assert_array_equal(load(path).read(0, slice(0, 20, 2), slice(0, 26, 2))[..., 0], small)


@pytest.mark.parametrize("samples", [1, 3])
def test_czi_in_jpeg_xr(tmp_path, zeiss, samples):
    rgb = (np.arange(40 * 50 * samples).reshape(40, 50, samples) * [1, 2, 3][:samples]).astype("u2")
    with zeiss.create_czi(str(path := tmp_path / "a.czi")) as file:
        file.write(rgb)
    content, packed = bytearray(path.read_bytes()), imagecodecs.jpegxr_encode(rgb.squeeze(), level=1.0)
    struct.pack_into(f"{len(packed)}s", content, content.index(rgb.tobytes()), packed)
    struct.pack_into("<q", content, content.index(b"ZISRAWSUBBLOCK") + 40, len(packed))
    for segment in (b"ZISRAWSUBBLOCK", b"ZISRAWDIRECTORY"):
        struct.pack_into("<i", content, content.index(b"DV", content.index(segment) + 48) + 18, 4)
    path.write_bytes(content)
    assert_array_equal(load(path), rgb.squeeze())


def variant(name, value):
    """An item of Nikon's metadata."""
    label = f"{name}\0".encode("utf-16-le")
    if isinstance(value, dict):
        body = b"".join(itertools.starmap(variant, value.items()))
        kind, data = (
            11,
            struct.pack("<IQ", len(value), 14 + len(label) + len(body)) + body + bytes(8 * len(value)),
        )
    elif isinstance(value, str):
        kind, data = 8, f"{value}\0".encode("utf-16-le")
    else:
        kind, data = (
            (6, struct.pack("<d", value)) if isinstance(value, float) else (2, struct.pack("<i", value))
        )
    return bytes([kind, len(label) // 2]) + label + data


def write_nd2(path, frames, loops=(), names=("DAPI", "GFP"), *, packed=False, calibrated=1, times=()):
    """`frames` are (frame, row, column, component)."""
    count, height, width, components = frames.shape
    pitch = -(-width * components * frames.itemsize // 4) * 4
    experiment = {}
    for kind, settings in reversed(loops):
        inner = {"ppNextLevelEx": {"i0000000000": experiment}} if experiment else {}
        experiment = {"eType": kind, "uLoopPars": settings, **inner}
    sizes = {"uiWidth": width, "uiWidthBytes": pitch, "uiHeight": height, "uiComp": components}
    sizes |= dict.fromkeys(("uiBpcInMemory", "uiBpcSignificant"), 8 * frames.itemsize)
    planes = {
        f"a{n}": {"sDescription": name, "uiColor": 0xFF0000 >> 8 * n, "uiCompCount": components // len(names)}
        for n, name in enumerate(names)
    }
    for plane in planes.values():
        plane["pFluorescentProbe"] = {"m_sName": ""}
    picture = {"bCalibrated": calibrated, "dCalibration": 0.25, "dTimeMSec": 0.0, "dTimeAbsolute": 0.0}
    picture |= {"dXPos": 0.0, "dYPos": 0.0, "dZPos": 0.0, "dAspect": 1.0}
    picture |= {f"dStgLgCT{n}": 1.0 for n in (11, 12, 21, 22)}
    picture["sPicturePlanes"] = {"uiCount": len(names), "sPlaneNew": planes}
    chunks = {
        "ImageAttributesLV!": variant(
            "SLxImageAttributes", {**sizes, "uiSequenceCount": count, "eCompression": 0 if packed else 2}
        ),
        "ImageMetadataSeqLV|0!": variant("SLxPictureMetadata", picture),
        **({"ImageMetadataLV!": variant("SLxExperiment", experiment)} if loops else {}),
        **({"CustomData|AcqTimesCache!": np.array(times, float).tobytes()} if len(times) else {}),
    }
    for number, frame in enumerate(frames):
        data = b"".join(row.tobytes().ljust(pitch, b"\xff") for row in frame)
        chunks[f"ImageDataSeq|{number}!"] = bytes(8) + (zlib.compress(data) if packed else data)

    def chunk(name, data):
        return struct.pack("<IIQ", 0x0ABECEDA, len(name), len(data)) + name + data

    content, index = chunk(b"ND2 FILE SIGNATURE CHUNK NAME01!", b"Ver3.0".ljust(64, b"\0")), b""
    for name, data in chunks.items():
        index += name.encode() + struct.pack("<QQ", len(content), len(data))
        content += chunk(name.encode().ljust(4072, b"\0"), data)
    end = b"ND2 CHUNK MAP SIGNATURE 0000001!" + struct.pack("<Q", len(content))
    path.write_bytes(content + chunk(b"ND2 FILEMAP SIGNATURE NAME 0001!", index + end))
    return path


POINTS = {
    f"i{n:010}": {"dPosX": 0.0, "dPosY": 0.0, "dPosZ": 0.0, "dPFSOffset": 0.0, "dPosName": name}
    for n, name in enumerate(["A1", "B2"])
}
POSITIONS = (2, {"uiCount": 2, "bUseZ": 0, "Points": POINTS})
DEPTHS = (4, {"uiCount": 3, "dZLow": 0.0, "dZHigh": 1.0, "dZHome": 0.5, "dZStep": 0.5, "iType": 2})
TIMES = (
    1,
    {
        "uiCount": 6,
        "dStart": 0.0,
        "dPeriod": 2000.0,
        "dDuration": 0.0,
        "dAvgPeriodDiff": 0.0,
        "dMaxPeriodDiff": 0.0,
        "dMinPeriodDiff": 0.0,
    },
)
FRAMES = np.moveaxis(VALUES, 1, -1).reshape(6, 20, 27, 2)


@pytest.mark.parametrize("packed", [False, True])
def test_nd2_positions(tmp_path, packed):
    path = write_nd2(tmp_path / "a.nd2", FRAMES, [POSITIONS, DEPTHS], packed=packed)
    dataset = load(path)
    assert_array_equal(dataset, nd2.imread(path))
    assert_array_equal(dataset, VALUES.swapaxes(1, 2))
    assert dataset.header.grid.pixel_size == (0.25, 0.25)
    assert (axes(dataset)["position"].labels, axes(dataset)["z"].step) == (("A1", "B2"), 0.5)
    channel = axes(dataset)["channel"]
    assert (channel.labels, channel.colours) == (("DAPI", "GFP"), ("#0000ff", "#00ff00"))
    assert_array_equal(load(path, select="B2"), VALUES[1].swapaxes(0, 1))


def test_nd2_that_was_stopped_early_and_is_not_calibrated(tmp_path):
    times = [10, 2030, 3990, 6010, 8000, 10010]
    dataset = load(write_nd2(tmp_path / "a.nd2", FRAMES[:4], [TIMES], calibrated=0, times=times))
    assert_array_equal(np.asarray(dataset)[:4], np.moveaxis(FRAMES[:4], -1, 1))
    assert np.isnan(np.asarray(dataset)[4:]).all()
    assert dataset.notes == ("2 of its 6 frames were not acquired, and have no data.",)
    assert dataset.header.grid.pixel_size is None
    assert axes(dataset)["time"].step == 2
    assert_allclose(axes(dataset)["time"].coordinates, [0, 2.02, 3.98, 6, 7.99, 10])


@pytest.mark.parametrize("components", [2, 3, 4])
def test_nd2_with_several_components_in_a_channel(tmp_path, components):
    stored = np.dstack(VALUES.reshape(-1, 20, 27)[:components]).astype("u1")
    dataset = load(write_nd2(tmp_path / "a.nd2", stored[np.newaxis], names=["Camera"]))
    assert_array_equal(dataset, stored[..., ::-1] if components == 3 else np.moveaxis(stored, -1, 0))


def lif_image(name, dimensions, channels, data, more=""):
    """Dimensions are (DimID, size, origin, length, unit, stride), and channels (ChannelTag, LUT, offset)."""
    said = "".join(
        f'<ChannelDescription DataType="0" ChannelTag="{tag}" Resolution="{8 * data.itemsize}" '
        f'Min="0" Max="1" NameOfMeasuredQuantity="" Unit="" LUTName="{lut}" IsLUTInverted="0" '
        f'BytesInc="{offset}" BitInc="0"/>'
        for tag, lut, offset in channels
    )
    sides = "".join(
        '<DimensionDescription DimID="{}" NumberOfElements="{}" Origin="{}" Length="{}" Unit="{}" '
        'BytesInc="{}" BitInc="0"/>'.format(*one)
        for one in dimensions
    )
    description = (
        f"<ImageDescription><Channels>{said}</Channels><Dimensions>{sides}</Dimensions></ImageDescription>"
    )
    memory = f'<Memory Size="{data.nbytes}" MemoryBlockID="{name}"/>'
    return (
        name,
        f'<Element Name="{name}"><Data><Image>{description}{more}</Image></Data>{memory}</Element>',
        data,
    )


def write_lif(path, *images, more=""):
    children = "".join(xml for _, xml, _ in images) + more
    project = f'<Element Name="p"><Children>{children}</Children></Element>'
    xml = f'<LMSDataContainerHeader Version="2">{project}</LMSDataContainerHeader>'
    content = struct.pack("<IIBI", 0x70, 2 * len(xml) + 5, 0x2A, len(xml)) + xml.encode("utf-16-le")
    for name, _, data in images:
        content += struct.pack("<IIBQBI", 0x70, 0, 0x2A, data.nbytes, 0x2A, len(name))
        content += name.encode("utf-16-le") + data.tobytes()
    path.write_bytes(content)
    return path


X, Y, PLANE = (1, 27, 0, 26e-7, "m", 2), (2, 20, 0, 38e-7, "m", 54), 20 * 54
DYES = (
    '<Attachment Name="HardwareSetting"><ATLConfocalSettingDefinition>'
    + "".join(
        f'<MultiBand Channel="{n}" DyeName="Leica/{dye}"/><Detector Channel="{n}" IsActive="{int(n != 1)}"/>'
        for n, dye in enumerate(["DAPI", "unused", "TRITC"])
    )
    + "</ATLConfocalSettingDefinition></Attachment>"
)
STACK = lif_image(
    "Stack",
    [X, Y, (3, 3, 1e-6, -1e-6, "m", PLANE), (10, 2, 0, 1, "", 6 * PLANE)],
    [(0, "Blue", 0), (0, "Red", 3 * PLANE)],
    VALUES,
    DYES,
)


def test_lif_images(tmp_path):
    profile = lif_image("Profile", [X], [(0, "Gray", 0)], VALUES[0, 0, 0, 0])
    section = lif_image(
        "Section",
        [X, (3, 20, 0, 19e-6, "m", 108)],
        [(0, "Red", 0), (0, "Red", 54)],
        VALUES[0, :, 0].swapaxes(0, 1),
    )
    path = write_lif(tmp_path / "a.lif", profile, STACK, section)
    dataset = load(path)
    assert dataset.choices == ("Stack", "Section")
    assert_array_equal(dataset, liffile.imread(path, "Stack"))
    assert_array_equal(dataset, VALUES)
    assert_array_equal(dataset.read(4, *REGION)[..., 0], VALUES[0, 1, 1][REGION])
    assert dataset.header.grid.pixel_size == pytest.approx((0.1, 0.2))
    assert list(axes(dataset)) == ["tile", "channel", "z"]
    channel = axes(dataset)["channel"]
    assert (channel.labels, channel.colours) == (("DAPI", "TRITC"), ("#0000ff", "#ff0000"))
    assert axes(dataset)["z"].coordinates == (1, 0.5, 0)
    section = load(path, select="2")
    assert_array_equal(section, VALUES[0, :, 0])
    assert section.header.grid.pixel_size == pytest.approx((0.1, 1))
    assert axes(section)["channel"].labels == ("Red 1", "Red 2")


@pytest.mark.parametrize("padding", [0, 3])
def test_lif_colour(tmp_path, padding):
    rgb = np.dstack(VALUES[0, 0]).astype("u1")
    rows = np.pad(rgb[..., ::-1].reshape(20, -1), ((0, 0), (0, padding)))
    channels = [(3, "Blue", 0), (2, "Green", 1), (1, "Red", 2)]
    image = lif_image("Photo", [(*X[:5], 3), (*Y[:5], 81 + padding)], channels, rows)
    dataset = load(path := write_lif(tmp_path / "a.lif", image))
    assert_array_equal(dataset, rgb)
    if not padding:  # which liffile does not read whole
        assert_array_equal(dataset, liffile.imread(path))
    assert_array_equal(dataset.read(0, *REGION), rgb[REGION])


def test_lif_leads_to_no_other_file(tmp_path):
    with pytest.raises(FloatscopeError, match="refers to other files"):
        load(write_lif(tmp_path / "a.lif", STACK, more='<Reference File="other.xlif"/>'))


@pytest.fixture(params=["czi", "nd2", "lif"])
def sample(request, tmp_path):
    path = tmp_path / f"a.{request.param}"
    if request.param == "czi":
        with request.getfixturevalue("zeiss").create_czi(str(path)) as file:
            file.write(VALUES[0, 0, 0])
        return path
    return write_lif(path, STACK) if request.param == "lif" else write_nd2(path, FRAMES, [POSITIONS, DEPTHS])


def test_any_name_will_do_and_truncation_is_reported(sample, capfd):
    content, expected = sample.read_bytes(), np.asarray(load(sample))
    for name in ("細胞", "wrong.tif"):
        sample.with_name(name).write_bytes(content)
        assert_array_equal(load(sample.with_name(name)), expected)
    for size in (len(content) - 700, len(content) // 2, 200, 20):
        sample.write_bytes(content[:size])
        with pytest.raises(FloatscopeError, match="truncated"):
            load(sample)
    assert capfd.readouterr() == ("", "")


def test_a_file_that_shrinks_while_it_is_open(sample):
    dataset = load(sample)
    sample.write_bytes(b"gone")
    with pytest.raises(FloatscopeError, match="rewritten"):
        np.asarray(dataset)


def test_a_folder_of_tiffs_is_not_taken_over_by_their_sources(tmp_path):
    for name in "abc":
        write_lif(tmp_path / f"{name}.lif", STACK)
    tifffile.imwrite(tmp_path / "a.tif", VALUES[0, 0, 0])
    assert load(tmp_path).shape == (3, *VALUES.shape)
    tifffile.imwrite(tmp_path / "b.tif", VALUES[0, 0, 1])
    assert_array_equal(load(tmp_path), VALUES[0, 0, :2])
