"""PDF and SVG, which matplotlib writes. Only the recipe in their metadata is Floatscope's own."""

import base64
import re
from pathlib import Path

from .access.limits import read_whole

_MARK = "floatscope-recipe-"


def keyword(recipe: str) -> str:
    """A word that neither format escapes or wraps."""
    return _MARK + base64.urlsafe_b64encode(recipe.encode()).decode()


def recipe(path: Path) -> str | None:
    """A title could look like the word, so only the field for keywords is looked at."""
    with path.open("rb") as file:
        found = re.search(rb"(?:/Keywords \(|<rdf:li>)%b([\w=-]+)[)<]" % _MARK.encode(), read_whole(file))
    return base64.urlsafe_b64decode(found[1]).decode() if found else None
