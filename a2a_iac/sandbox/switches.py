"""How a switch is declared, and how its value is read from text."""

import difflib
import math
import re
from collections.abc import Iterable
from dataclasses import Field, field
from typing import Any, TypeVar

T = TypeVar("T")


def switch(default: T, description: str, *others: T) -> T:
    choices = (default, *others) if others else ()
    return field(default=default, metadata={"description": description, "choices": choices})


def parse_settings(declared: Iterable[Field[Any]], settings: Iterable[str]) -> dict[str, Any]:
    switches = {each.name: each for each in declared}
    values: dict[str, Any] = {}
    for setting in settings:
        name, equals, text = setting.partition("=")
        name = name.strip().replace("-", "_")
        if not equals:
            raise ValueError(f'"{setting}" is not of the form NAME=VALUE')
        if name not in switches:
            close = difflib.get_close_matches(name, switches, n=1)
            hint = f'Did you mean "{close[0]}"?' if close else f"There are: {', '.join(switches)}"
            raise ValueError(f'the sandbox has no switch "{name}". {hint}')
        named = switches[name]
        values[name] = _value(name, text.strip(), named.default, named.metadata["choices"])
    return values


def _value(name: str, text: str, default: object, choices: tuple[str, ...]) -> object:
    if isinstance(default, bool):
        if text.lower() in ("true", "yes", "on", "1", "false", "no", "off", "0"):
            return text.lower() in ("true", "yes", "on", "1")
        expected = "true or false"
    elif isinstance(default, float):
        if re.fullmatch(r"[0-9]*\.?[0-9]+", text) and math.isfinite(float(text)):
            return float(text)
        expected = "a number, zero or more"
    elif choices:
        if text in choices:
            return text
        expected = f"one of {', '.join(choices)}"
    else:
        if re.fullmatch(r"[a-z0-9_]*", text):
            return text
        expected = "a name in lower-case letters, digits and underscores"
    raise ValueError(f'{name} must be {expected}, not "{text}"')
