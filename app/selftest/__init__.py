"""Runs the stages, statistics, colours and rasterisers on this device, against known values."""

from .report import Report
from .running import run

__all__ = ["Report", "run"]
