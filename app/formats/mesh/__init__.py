"""Mesh files. Each gives a Mesh, which floatscope.meshes makes a raster of."""
