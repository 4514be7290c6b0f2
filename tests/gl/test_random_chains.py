"""Random chains give the same whole and in tiles, on both back ends, and on Dask.

FLOATSCOPE_CHAINS=N tries N of them, in place of one for every third stage.
"""

import os
import random

import dask.array
import numpy as np
import pytest
import xarray
from rasters import assert_close, terrain, with_holes
from stages.trials import EXACT

import floatscope
from floatscope.gl.language.library import built_ins

STACK = np.nan_to_num(with_holes(terrain((3, 45, 52))) - 300, nan=np.nan, posinf=np.nan, neginf=np.nan)
KERNEL = terrain((5, 3)) / np.float32(4500)
# These make a step, or a great deal, out of the last bit of a value. So only exact stages come before them.
TOUCHY = {
    *("threshold", "mask", "label", "distance", "split", "paint_labels", "contours", "shadow", "aspect"),
    *(
        "lic",
        "arrows",
        "clahe",
        "frangi",
        "log",
        "power",
        "curvature",
        "align",
        "mstp",
        "tonemap",
        "deconvolve",
    ),
}
VALUES = {
    "crop": "column=3,row=2,width=41,height=39",
    "scale": "factor=-1.5,offset=2",
    "rotate": "angle=31",
    "resize": "scale=0.8",
    "convolve": "kernel=kernel",
    "rolling_ball": "radius=6",
    "select": "first=1",
    "threshold": "method=otsu",
    "combine": "red=source,green=source,blue=source",
    **dict.fromkeys(("arrows", "lic"), "v=source"),
}
NAMES = sorted(built_ins())
COUNT = int(os.environ.get("FLOATSCOPE_CHAINS", "0"))


def chain(seed):
    """Of three stages, of which the seed picks one."""
    choose = random.Random(seed).choice
    own = NAMES[seed % len(NAMES)]
    names = [choose([one for one in NAMES if own not in TOUCHY or one in EXACT]), own]
    names.append(choose([one for one in NAMES if one not in TOUCHY or set(names) <= set(EXACT)]))
    return [f"{name}:{VALUES[name]}" if name in VALUES else name for name in names]


def outcome(data, steps, **options):
    """The result, or why the chain cannot take the data."""
    try:
        return np.asarray(floatscope.process(data, *steps, inputs={"kernel": KERNEL}, **options))
    except floatscope.FloatscopeError as error:
        return str(error)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("seed", range(COUNT) if COUNT else range(0, len(NAMES), 3))
def test_a_chain_agrees_everywhere(seed):
    steps = chain(seed)
    whole = outcome(STACK, steps, backend="compute")
    others = [
        outcome(STACK, steps, backend="compute", tile=19),
        outcome(STACK, steps, backend="fragment", tile=32),
    ]
    # Unlike a bare Dask array, a lazy DataArray also takes the stages that need the whole image.
    others.append(outcome(xarray.DataArray(dask.array.from_array(STACK, (2, 20, 30))), steps))
    for other in others:
        if isinstance(whole, str):
            assert other == whole, steps
        else:
            assert_close(other, whole, 1e-4)
