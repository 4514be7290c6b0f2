"""Datasets: their values, their coordinates, and how the engine sees them."""
