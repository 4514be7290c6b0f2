"""Spreads work over Dask workers, each with an OpenGL context of its own. It needs the `dask` extra."""
