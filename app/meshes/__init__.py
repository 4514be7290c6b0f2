"""Mesh files, and a mesh as a dataset. Importing this loads no format library."""
