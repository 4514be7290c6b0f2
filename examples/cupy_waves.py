"""Streams waves from CuPy into a window, until that is closed. Usage: cupy_waves.py [SIDE [STEPS]]"""

import itertools
import sys

import cupy

import floatscope

side = int(sys.argv[1]) if sys.argv[1:] else 4096
steps = range(int(sys.argv[2])) if sys.argv[2:] else itertools.count()

y, x = cupy.ogrid[:side, :side]
height = (40 * cupy.exp(-((x - side / 3) ** 2 + (y - side / 2) ** 2) / 400)).astype("float32")
speed, inner = cupy.zeros_like(height[1:-1, 1:-1]), height[1:-1, 1:-1]

viewer = floatscope.view(height, recipe="relief", block=False)
for _ in steps:
    if not viewer.is_open:
        break
    speed += 0.4 * (height[2:, 1:-1] + height[:-2, 1:-1] + height[1:-1, 2:] + height[1:-1, :-2] - 4 * inner)
    inner += speed
    viewer.update(height)
viewer.close()
print("The last picture's mean is", float(viewer.result.mean()))
