"""Times fill_holes on holes of several shapes, from a source on the device to a result there."""

import argparse

import numpy as np

from floatscope.bench import cases, rasters
from floatscope.gl import Settings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=4096)
    size = parser.parse_args().size
    rows, columns = np.ogrid[:size, :size]
    luck = np.random.default_rng(0).random((size, size), np.float32)
    radius = np.hypot(rows - 0.7 * size, columns - 0.6 * size) / size
    shapes = {
        "none": luck > 1,
        "1%, in single pixels": luck < 0.01,
        "1%, in squares of 8": np.roll(np.isnan(rasters.terrain(size, holes=True)[0]), (3, 5), (0, 1)),
        "1%, in squares of 50": luck[rows // 50, columns // 50] < 0.01,
        "1%, in one disc": np.pi * radius**2 < 0.01,
        "20%, in one disc": np.pi * radius**2 < 0.2,
        "90%, in single pixels": luck < 0.9,
    }
    for name, holes in shapes.items():
        values = np.where(holes, np.nan, rasters.terrain(size))
        print(f"{name:24}{cases.measure(cases.FILLING, values, Settings()).seconds * 1e3:8.1f} ms")


if __name__ == "__main__":
    main()
