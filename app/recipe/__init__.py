"""A recipe: the steps and display settings that turn a dataset into a picture."""

from .compose import compose
from .files import load_recipe, presets, save_recipe
from .model import Recipe
from .spec import format_spec, parse_spec
from .toml import dumps, loads

__all__ = [
    "Recipe",
    "compose",
    "dumps",
    "format_spec",
    "load_recipe",
    "loads",
    "parse_spec",
    "presets",
    "save_recipe",
]
