"""A recipe whose formula names an input that the window does not have."""

import numpy as np

from floatscope.data.dataset import from_array
from floatscope.recipe import Recipe, parse_spec


def test_a_shorthand_does_not_stand_in_for_it(user):
    failures = []
    user.window.renderer.failed.connect(failures.append)
    recipe = Recipe((parse_spec("expression:formula=2*v"),), inputs=("v",))
    user.window.opening.show(from_array(np.ones((8, 8))), recipe)
    user.until(lambda: failures)
    assert "The input 'v' is missing" in str(failures[0])
