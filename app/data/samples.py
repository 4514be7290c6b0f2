"""Generated rasters, for trying the program without a file. Each is the same on every run."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import Axis, Grid

from .dataset import Dataset, from_array

Image = NDArray[np.floating[Any]]

_TERRAIN_METRES = 2048.0
_GULLY_PIXELS = 16  # the spacing of the gullies that each doubling of the resolution adds
_FINEST_GULLIES = 1024


def terrain(size: int = 1024) -> Dataset:
    """Eroded hills around a river, with a hillfort and barrows. `size` is a power of two, from 256."""
    random = np.random.default_rng(11)
    x, y = _coordinates(64)
    valley = np.abs(y - 0.62 + 0.3 * (x - 0.5) - 0.05 * np.sin(7 * x))
    heights = (42 + 17 * _smooth_noise(random, 64, 2.8)) * np.tanh(8 * valley) ** 2 + 70 * valley
    heights += 45 * np.exp(-((x - 0.56) ** 2 + (y - 0.25) ** 2) / 0.012)
    while len(heights) < min(size, _FINEST_GULLIES):
        heights = _doubled(heights)
        heights += _gullies(random, heights)
    heights = _with_earthworks(_with_river(heights))
    while len(heights) < size:
        heights += _roughness(random, len(heights))
        heights = _doubled(heights)
    heights += _roughness(random, size) + np.float32(210)
    return _named(heights, "Terrain", Grid((_TERRAIN_METRES / size,) * 2, "m"), "m")


def cell_stack(size: int = 512, layers: int = 24) -> Dataset:
    """A fluorescence z-stack of nuclei, with haze, uneven light and photon noise."""
    random = np.random.default_rng(5)
    chromatin = 1 + 0.22 * _smooth_noise(random, size, 1.3) + 0.15 * _smooth_noise(random, size, 3.5)
    glow = np.zeros((layers, size, size), np.float32)
    for column, row in _scattered(random, size, spacing=size / 9.5):
        radius, depth = size / 26 * random.uniform(0.8, 1.2), layers * random.uniform(0.3, 0.7)
        rows, columns, dx, dy = _patch(size, column, row, 2.4 * radius)
        turn, squash = random.uniform(0, math.pi), random.uniform(0.72, 0.95)
        u, v = dx * math.cos(turn) + dy * math.sin(turn), dy * math.cos(turn) - dx * math.sin(turn)
        z = (np.arange(layers, dtype=np.float32)[:, None, None] - depth) / (0.3 * layers)
        flat = (u / radius) ** 2 + (v / (radius * squash)) ** 2
        body = 0.5 - 0.5 * np.tanh(9 * (np.sqrt(flat + z**2) - 1))
        for spot_u, spot_v, spot_z in random.uniform(-0.5, 0.5, (3, 3)).tolist():  # nucleoli take no stain
            apart = (u / radius - spot_u) ** 2 + (v / radius - spot_v) ** 2 + (0.5 * z - spot_z / 2) ** 2
            body *= 1 - 0.7 * np.exp(-apart / 0.025)
        haze = 0.25 * np.exp(-1.1 * flat - 0.3 * z**2)
        glow[:, rows, columns] += random.uniform(70, 150) * (body * chromatin[rows, columns] + haze)
    x, y = _coordinates(size)
    glow = (glow + 28) * (1 - 1.1 * ((x - 0.4) ** 2 + (y - 0.45) ** 2))
    glow += np.sqrt(glow + 9) * random.standard_normal(glow.shape, np.float32) + 100
    dataset = _named(glow, "Cell stack", Grid((0.26, 0.26), "µm"), "counts")
    return replace(dataset, header=replace(dataset.header, stack=(Axis("z", layers, 0.5, "µm"),)))


def star_field(size: int = 1024) -> Dataset:
    """A spiral galaxy among stars whose brightness spans four decades, on a noisy sky."""
    random = np.random.default_rng(3)
    x, y = _coordinates(size)
    u, v = 0.82 * (x - 0.52) + 0.57 * (y - 0.5), (0.82 * (y - 0.5) - 0.57 * (x - 0.52)) / 0.6
    radius = np.hypot(u, v) + 1e-3
    arms = (0.5 + 0.5 * np.cos(2 * np.arctan2(v, u) - 5.5 * np.log(radius))) ** 2
    clumps = np.exp(
        0.3 * _smooth_noise(random, size, size / 400) + 0.25 * _smooth_noise(random, size, size / 110)
    )
    disc = 75 * np.exp(-radius / 0.085) * (0.3 + 1.5 * arms * clumps * np.tanh(radius / 0.05))
    light = 200 + 3 * x + disc + 900 * np.exp(-np.sqrt(radius / 0.0022))
    for column, row, luck in random.random((size * size // 600, 3)).tolist():
        peak = min(7 / (luck + 1e-9) ** 1.25, 6e4)
        rows, columns, dx, dy = _patch(size, column * size, row * size, 5 + 2.6 * peak ** (1 / 3))
        star = (1 + (dx**2 + dy**2) / 5) ** -2.6  # Moffat's profile
        spikes = 0.004 * (np.exp(-(dx**2) - np.abs(dy) / 14) + np.exp(-(dy**2) - np.abs(dx) / 14))
        light[rows, columns] += peak * (star + spikes)
    light += np.sqrt(light / 30) * random.standard_normal(light.shape, np.float32)
    return _named(light, "Star field", Grid((0.4, 0.4), "arcsec", bottom_up=True), "counts")


@dataclass(frozen=True)
class Sample:
    preset: str
    make: Callable[[bool], Dataset]  # given whether the device is a software one, which needs less to do
    layer: int = 0  # the one to show first


SAMPLES = {
    "Terrain": Sample("relief", lambda software: terrain(1024 if software else 4096)),
    "Cell Stack": Sample("micrograph", lambda software: cell_stack(), layer=12),
    "Star Field": Sample("deep_sky", lambda software: star_field(1024 if software else 2048)),
}


def _named(values: Image, name: str, grid: Grid, unit: str) -> Dataset:
    dataset = from_array(values.astype(np.float32, copy=False), name=f"{name} (sample)")
    return replace(dataset, header=replace(dataset.header, grid=grid, unit=unit))


def _coordinates(size: int) -> tuple[Image, Image]:
    """x as a row and y as a column, each from 0 to 1."""
    centres = (np.arange(size, dtype=np.float32) + 0.5) / size
    return centres[None, :], centres[:, None]


def _patch(size: int, column: float, row: float, reach: float) -> tuple[slice, slice, Image, Image]:
    """The rows and columns within reach of a point, and their distances from it along x and y."""
    rows, columns = (slice(max(0, int(at - reach)), min(size, int(at + reach) + 1)) for at in (row, column))
    pixels = np.arange(size, dtype=np.float32)
    return rows, columns, pixels[None, columns] - column, pixels[rows, None] - row


def _smooth_noise(random: np.random.Generator, size: int, sigma: float) -> Image:
    """White noise blurred by `sigma` pixels, with a standard deviation of 1."""
    down, across = (np.exp(-2 * (np.pi * sigma * f(size)) ** 2) for f in (np.fft.fftfreq, np.fft.rfftfreq))
    spectrum = np.fft.rfft2(random.standard_normal((size, size), np.float32))
    spectrum *= down[:, None] * across
    noise: Image = np.fft.irfft2(spectrum, (size, size))
    noise /= noise.std()
    return noise


def _scattered(random: np.random.Generator, size: int, spacing: float) -> list[tuple[float, float]]:
    points: list[tuple[float, float]] = []
    for column, row in random.uniform(0, size, (150, 2)).tolist():
        if all(math.dist((column, row), point) > spacing for point in points):
            points.append((column, row))
    return points


def _doubled(image: Image) -> Image:
    """Twice the rows and columns, by a quadratic B-spline: its slopes have no steps for shading to reveal."""
    padded = np.pad(image, 1, "reflect", reflect_type="odd")
    wide = np.empty((len(padded), 2 * len(image)), np.float32)
    result = np.empty((2 * len(image),) * 2, np.float32)
    for source, target in ((padded.T, wide.T), (wide, result)):
        centre = 0.75 * source[1:-1]
        target[0::2] = centre + 0.25 * source[:-2]
        target[1::2] = centre + 0.25 * source[2:]
    return result


def _gullies(random: np.random.Generator, heights: Image) -> Image:
    """Furrows that run downhill, as running water cuts them. Those of finer scales branch off earlier ones.

    Each is a wave across the slope, in phase at a scattered point of each cell and blended between cells.
    """
    size, cell = len(heights), _GULLY_PIXELS
    metres = _TERRAIN_METRES / size
    down, across = np.gradient(heights, np.float32(metres))
    slope = np.hypot(down, across) + np.float32(1e-6)
    blocks = (size // cell, cell, size // cell, cell)
    along_x, along_y = ((part * (2 * math.pi / cell) / slope).reshape(blocks) for part in (-down, across))
    jitter = random.uniform(-cell / 2, cell / 2, (2, size // cell + 1, 1, size // cell + 1, 1)).astype(
        np.float32
    )
    inside = np.arange(cell, dtype=np.float32) + 0.5
    fade = np.sin(inside / cell * (math.pi / 2)) ** 2
    waves = np.zeros(blocks, np.float32)
    for i, j in np.ndindex(2, 2):
        dx, dy = jitter[:, i : i + blocks[0], :, j : j + blocks[2]]
        phase = along_x * (inside - j * cell + dx) + along_y * ((inside - i * cell)[:, None, None] + dy)
        waves += np.cos(phase) * ((fade if i else 1 - fade)[:, None, None] * (fade if j else 1 - fade))
    depth: Image = 0.1 * cell * metres * (metres / 16) ** 0.3 * np.minimum(slope, 0.45) * np.tanh(8 * slope)
    depth *= 2 * np.sqrt(waves.reshape(size, size) + 1.03) - 1.85  # narrow beds, round spurs
    return depth


def _with_river(heights: Image) -> Image:
    """A flood plain, with a meandering channel and the traces of its earlier courses."""
    x, y = _coordinates(len(heights))
    floor = 14 - 5 * x
    heights[:] = floor + 2 * np.logaddexp(0, (heights - floor) / 2)
    plain = np.exp(-(heights - floor) / 6)
    for depth, width, swing, phase in (
        (2.6, 0.0045, 0.03, 0.0),
        (0.5, 0.004, 0.036, 1.2),
        (0.35, 0.004, 0.024, 2.9),
    ):
        bend = 38 * x + 1.6 * np.sin(11 * x + phase) + phase
        course = 0.62 - 0.3 * (x - 0.5) + 0.05 * np.sin(7 * x) + swing * np.sin(bend)
        distance = (y - course) / np.hypot(1, np.gradient(course, axis=1) * len(heights))
        heights -= depth * plain * np.exp(-(np.minimum((distance / width) ** 2, 8) ** 2))
    return heights


def _with_earthworks(heights: Image) -> Image:
    """A hillfort's ramparts, and a line of barrows: what relief shading is used to find."""
    size = len(heights)
    metres = _TERRAIN_METRES / size
    rows, columns, dx, dy = _patch(size, 0.56 * size, 0.25 * size, 0.11 * size)
    bearing = np.arctan2(dy, dx)
    radius = (
        metres * np.hypot(dx / 1.25, dy) * (1 + 0.06 * np.sin(3 * bearing) + 0.04 * np.cos(2 * bearing + 1))
    )
    gate = 1 - np.exp(-(((bearing - 0.6) / 0.07) ** 2))
    for ring, rise in ((88, 3.2), (99, -2.4), (111, 2.4), (121, -1.8)):
        heights[rows, columns] += rise * gate * np.exp(-(((radius - ring) / 4.5) ** 2))
    for x, y, reach in (
        (0.1, 0.4, 13),
        (0.125, 0.385, 10),
        (0.15, 0.376, 15),
        (0.175, 0.36, 9),
        (0.8, 0.86, 14),
    ):
        rows, columns, dx, dy = _patch(size, x * size, y * size, 3 * reach / metres)
        radius = metres * np.hypot(dx, dy) / reach
        heights[rows, columns] += 3 * np.exp(-2 * radius**2) - 0.8 * np.exp(-(((radius - 1.4) / 0.25) ** 2))
    return heights


def _roughness(random: np.random.Generator, size: int) -> Image:
    noise = random.random((size, size), np.float32)
    noise *= 0.12 * _TERRAIN_METRES / size
    return noise
