"""Draws triangle meshes as float rasters. docs/meshes.md describes the passes."""
