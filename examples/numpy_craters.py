"""Streams craters from NumPy into a window, until that is closed. Usage: numpy_craters.py [SIDE [STEPS]]"""

import itertools
import sys

import numpy as np

import floatscope

side = int(sys.argv[1]) if sys.argv[1:] else 2048
steps = range(int(sys.argv[2])) if sys.argv[2:] else itertools.count()

radius = np.hypot(*np.ogrid[-32:32, -32:32]) / 14
crater = 6 * (radius**4 - 1) * np.exp(-(radius**2) * 2)
ground, random = np.zeros((side, side), "float32"), np.random.default_rng(0)

viewer = floatscope.view(ground, recipe="relief", block=False)
for _ in steps:
    if not viewer.is_open:
        break
    row, column = random.integers(0, side - 63, 2)
    ground[row : row + 64, column : column + 64] += crater
    viewer.update(ground)
viewer.close()
print("The last picture's mean is", viewer.result.mean())
