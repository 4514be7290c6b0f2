"""The stages and their parameters as plain data, for `floatscope stages --json` and `floatscope.stages`."""

from typing import Any

from floatscope.gl import OTHER, Stage

from . import user_stages
from .spec import format_value


class Records(dict[str, dict[str, Any]]):
    """By name. It prints as a line for each stage, with the defaults."""

    def __repr__(self) -> str:
        def default(one: dict[str, Any]) -> str:
            return one["name"] if one["default"] is None else f"{one['name']}={format_value(one['default'])}"

        width = max(map(len, self), default=0)
        return "\n".join(
            f"{name:{width}}  {', '.join(map(default, one['parameters']))}".rstrip()
            for name, one in self.items()
        )

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))


def record(stage: Stage) -> dict[str, Any]:
    parameters = [
        {
            "name": one.name,
            "type": one.kind,
            "default": None if one.auto else one.default,
            "min": one.minimum,
            "max": one.maximum,
            "unit": one.unit,
            "choices": one.choices,
            "description": one.tooltip,
        }
        for one in stage.parameters.values()
    ]
    return {
        "name": stage.name,
        "group": user_stages.group(stage),
        "kind": stage.kind,
        "description": stage.description,
        "second_input": OTHER in stage.ports,
        "parameters": parameters,
    }
