"""Presets, the icon and the theme."""

from pathlib import Path

ROOT = Path(__file__).parent
