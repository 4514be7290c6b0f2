"""Presets, icons, the theme, and the words that find stages."""

from pathlib import Path

ROOT = Path(__file__).parent
