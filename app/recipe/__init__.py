"""A recipe: the steps and display settings that turn a dataset into a picture."""

from floatscope.recipe.compose import compose
from floatscope.recipe.files import load_recipe, presets, save_recipe
from floatscope.recipe.model import Recipe
from floatscope.recipe.spec import format_spec, parse_spec
from floatscope.recipe.toml import dumps, loads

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
