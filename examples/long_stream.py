"""Sends 10,000 frames, and prints the peak memory as it goes, on Linux. Usage: long_stream.py [SIDE]"""

import resource
import sys

import numpy as np

import floatscope

side = int(sys.argv[1]) if sys.argv[1:] else 1024
field = np.random.default_rng(0).random((side, side), "float32")

viewer = floatscope.view(field, "gaussian", block=False)
for count in range(1, 10_001):
    field[count % side] += 1
    viewer.update(field)
    if count % 2000 == 0:
        print(f"{count:6,} frames: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB")
viewer.close()
