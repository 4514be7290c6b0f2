"""The command line. Exit status: 0 done, 1 failed, 2 wrong usage."""

import importlib
import os
import sys
from collections.abc import Sequence

from floatscope.gl import FloatscopeError, UsageError

from . import arguments
from .terminal import complain


def main(argv: Sequence[str] | None = None) -> int:
    try:
        command, options = arguments.parse(sys.argv[1:] if argv is None else argv)
        status: int = importlib.import_module(f"floatscope.cli.{command}").run(options)
        sys.stdout.flush()
    except FloatscopeError as error:
        complain(error)
        return 2 if isinstance(error, UsageError) else 1
    except MemoryError:
        complain("There is not enough memory. Try a smaller --gpu-memory.")
        return 1
    except BrokenPipeError:  # the reader, such as `head`, has what it wanted
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        complain("Interrupted.")
        return 130
    return status
