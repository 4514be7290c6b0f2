"""Rasters that are stored as text."""
