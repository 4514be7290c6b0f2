"""`floatscope [FILE...]`"""

import argparse

from floatscope.gl import FloatscopeError, UsageError, unknown

from ..recipe import load_recipe
from ..run.frame_log import FrameLog
from . import arguments


def run(options: argparse.Namespace) -> int:
    paths = options.files
    for path in options.mosaic or paths:
        if not path.exists():
            slip = unknown("command", str(path), arguments.COMMANDS)
            raise UsageError(slip) if "Did you mean" in slip else FloatscopeError(f"{path}: No such file.")
    recipe, settings = arguments.recipe(options, None if paths else "relief"), arguments.settings(options)
    try:
        from ..ui import launch
    except ImportError as error:
        raise FloatscopeError(
            f"Qt cannot be loaded ({error}). 'floatscope doctor' says what to install."
        ) from None

    # Unless it was asked for, the preset belongs to the terrain, and the next file does not inherit it.
    given = paths or options.recipe or recipe != load_recipe("relief")
    return launch.run(
        openers=[arguments.opener(path, options) for path in paths],
        recipe=recipe if given else None,
        settings=settings,
        layer=options.layer or 0,
        screenshot=options.screenshot,
        inputs=arguments.inputs(options),
        log=FrameLog(options.log_frames) if options.log_frames else None,
    )
