"""A process that runs cases. It names its device, and then answers each case's number with one line."""

import sys
from dataclasses import asdict

from floatscope.gl import FloatscopeError, Settings

from ..run import headless
from . import cases, computing
from .running import tell


def main() -> None:
    try:
        with headless.processor(Settings()) as processor:
            info = processor.thread.info
    except FloatscopeError as error:
        tell(fault=str(error))
        return
    tell(device=asdict(info))
    for line in sys.stdin:
        case, known = cases.load()[int(line)]
        if not computing.applies(case, info.compute):
            tell(fault=None)
            continue
        try:
            tell(fault=known.fault_of(computing.result(case)))
        except Exception as error:  # whatever it is, it belongs in the report
            tell(fault=str(error) if isinstance(error, FloatscopeError) else repr(error))


if __name__ == "__main__":
    main()
