"""`floatscope [FILE]`"""

import argparse

from floatscope.cli import arguments
from floatscope.gl.errors import FloatscopeError, UsageError, unknown


def run(options: argparse.Namespace) -> int:
    path = options.file
    if path and not path.exists():
        slip = unknown("command", str(path), arguments.COMMANDS)
        raise UsageError(slip) if "Did you mean" in slip else FloatscopeError(f"{path}: No such file.")
    recipe, settings = arguments.recipe(options, None if path else "relief"), arguments.settings(options)
    try:
        from floatscope.ui import launch
    except ImportError as error:
        raise FloatscopeError(
            f"Qt cannot be loaded ({error}). 'floatscope doctor' says what to install."
        ) from None

    opener = arguments.opener(path, options) if path else None
    return launch.run(
        opener=opener,
        recipe=recipe,
        settings=settings,
        layer=options.layer or 0,
        screenshot=options.screenshot,
    )
