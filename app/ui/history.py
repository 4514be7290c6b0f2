"""The recipes that undo and redo lead to."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress

from floatscope.gl import FloatscopeError

from ..recipe import Recipe


class History:
    def __init__(self, steps: int) -> None:
        self.past: deque[Recipe] = deque(maxlen=steps)
        self.future: deque[Recipe] = deque()

    def remember(self, recipe: Recipe) -> None:
        self.past.append(recipe)
        self.future.clear()

    def back_from(self, recipe: Recipe) -> Recipe:
        self.future.append(recipe)
        return self.past.pop()

    def on_from(self, recipe: Recipe) -> Recipe:
        self.past.append(recipe)
        return self.future.pop()

    def rewrite(self, change: Callable[[Recipe], Recipe]) -> None:
        """A recipe that refuses the change stays as it is."""
        for recipes in (self.past, self.future):
            for index in range(len(recipes)):
                with suppress(FloatscopeError):
                    recipes[index] = change(recipes[index])
