"""Times as the CF conventions count them: in some unit since an epoch, in one of several calendars."""

import datetime
from dataclasses import replace

import numpy as np

from floatscope.gl import Axis

from ..data.notes import noting_warnings
from .registry import installed

_HALF_SECOND = datetime.timedelta(seconds=0.5)


def dated(axis: Axis, notes: list[str]) -> Axis:
    """An axis that has an epoch, with its dates as labels."""
    if not (axis.epoch and axis.placed):
        return axis
    if not installed("cftime"):
        notes.append(f"Its {axis.name} is shown as dates only after `pip install cftime`.")
        return axis
    import cftime

    times, unit = axis.positions, axis.full_unit
    if axis.unit.lower().startswith("nanosecond"):  # as xarray writes them
        times, unit = times / 1000, f"microseconds since {axis.epoch}"
    try:
        with noting_warnings():  # about years before 1
            dates = list(np.ravel(cftime.num2date(times, unit, axis.calendar or "standard")))
            # Times that were stored as fractions of a day miss the whole second by a little.
            fractions = any(date.microsecond for date in dates)
            if fractions and all(abs(gap) >= 20 * _HALF_SECOND for gap in np.diff(np.array(dates))):
                dates = [(date + _HALF_SECOND).replace(microsecond=0) for date in dates]
    except (ValueError, OverflowError, TypeError) as error:
        notes.append(f"Its {axis.name}, in {axis.full_unit}, is not shown as dates: {error}")
        return axis
    texts = [date.isoformat(" ") for date in dates]
    for zeros in (":00", " 00:00"):
        if not all(text.endswith(zeros) for text in texts):
            break
        texts = [text.removesuffix(zeros) for text in texts]
    return replace(axis, labels=tuple(texts))
