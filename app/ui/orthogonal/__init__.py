"""Orthogonal views of a stack, linked to the picture by a crosshair."""
