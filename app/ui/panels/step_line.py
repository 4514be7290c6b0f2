"""A step in one line, for a collapsed card."""

from floatscope.gl import INPUT, Parameter, Step, Value

from ..controls import digits

_LEAST = 2  # parameters that are named although they have their defaults


def step_line(step: Step) -> str:
    """What sets it apart comes first, since the end of the line may be cut off."""
    parts = [f"← {step.label(INPUT)}"] if step.label(INPUT) else []
    parts += [f"along {step.axis}"] if step.axis else []
    parts += [f"{', '.join(step.channels)} only"] if step.channels else []
    parameters = list(step.stage.parameters.values())
    changed = [one for one in parameters if one.auto or step.value(one.name) != one.default]
    usual = [one for one in parameters[:_LEAST] if one.kind != "bool"]
    parts += [_setting(one, step) for one in changed or usual]
    parts += [f"{port} ← {step.label(port)}" for port in step.stage.possible_ports[1:] if _reads(step, port)]
    return " · ".join(parts)


def _reads(step: Step, port: str) -> bool:
    return port in step.links or (port in step.ports and not step.stage.has_formulas)


def _setting(parameter: Parameter, step: Step) -> str:
    name, value = parameter.name.replace("_", " "), step.value(parameter.name)
    if parameter.name in step.unsettled:
        return f"{name} …"
    if isinstance(value, bool):
        return name if value else f"{name} off"
    if parameter.kind == "formula" or (parameter.kind == "choice" and parameter.name == "mode"):
        return str(value)
    return f"{name} {_text(value)}"


def _text(value: Value) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_text, value))})"
    return digits.significant(value, 5) if isinstance(value, float) else str(value)
