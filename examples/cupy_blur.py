"""Blurs a CuPy array without its values leaving the GPU. PyTorch and JAX arrays work alike."""

import timeit

import cupy

import floatscope

noise = cupy.random.default_rng(0).random((4096, 4096), dtype="float32")
blurred = floatscope.process(noise, "gaussian:sigma=4")
print(f"{type(blurred).__module__} array on {blurred.device}, deviation {float(blurred.std()):.4f}")

seconds = timeit.timeit(lambda: floatscope.process(noise, "gaussian:sigma=4"), number=500) / 500
print(f"{seconds * 1e3:.2f} ms a call")
