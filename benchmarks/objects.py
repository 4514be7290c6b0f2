"""Times the steps of counting objects on easy and hard masks, beside CuPy and cuCIM."""

import argparse
from functools import partial
from typing import Any

import numpy as np
from peers import Call, cupy_seconds, installed

from floatscope.bench import objects, rasters
from floatscope.gl import Settings


def masks(size: int) -> dict[str, Any]:
    rows, columns = np.ogrid[:size, :size]
    luck = np.random.default_rng(0).random((size, size), np.float32)
    radius, angle = (
        np.hypot(rows - size / 2, columns - size / 2),
        np.arctan2(rows - size / 2, columns - size / 2),
    )
    return {
        "specks": rasters.specks(size)[0],
        "specks with holes": rasters.specks(size, holes=True)[0],
        "one disc": size / 2 - radius,
        "all but 100 pixels": luck - 100 / size**2,
        "a spiral": np.sin(radius + angle),
        "noise, 59% set": 0.59 - luck,
        "a checkerboard": (rows + columns) % 2,
    }


def peers(cupy: Any, values: Any) -> dict[str, Call]:
    """CuPy's, or cuCIM's where only that has the work."""
    ndimage, mask = installed("cupyx.scipy.ndimage"), values > objects.LEVEL
    calls: dict[str, Call] = {
        "label": partial(ndimage.label, mask),
        "distance": partial(ndimage.distance_transform_edt, mask, float64_distances=False),
    }
    if (filters := installed("cucim.skimage.filters")) and not cupy.isnan(values).any():
        measure, columns = installed("cucim.skimage.measure"), ["area", "centroid", "intensity_mean"]
        calls["threshold by Otsu"] = lambda: values > filters.threshold_otsu(values)
        calls["area, centroid and mean"] = partial(
            measure.regionprops_table, ndimage.label(mask)[0], values, columns
        )
    return calls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=4096)
    size, cupy = parser.parse_args().size, installed("cupy")
    print(f"{'':44}{'ms':>9}{'on device':>11}{'peer':>9}")
    for mask, values in masks(size).items():
        given = np.asarray(values, np.float32)
        calls = peers(cupy, cupy.asarray(given)) if cupy and mask == "specks" else {}
        for name, (timed, _) in objects.WORK.items():
            timing = timed(given[None], Settings())
            theirs = f"{cupy_seconds(cupy, calls[name]) * 1e3:9.2f}" if name in calls else ""
            device = sum(timing.passes.values()) * 1e3
            print(f"{mask:20}{name:24}{timing.seconds * 1e3:9.2f}{device:11.2f}{theirs}", flush=True)


if __name__ == "__main__":
    main()
