"""Read JSON that someone else wrote: a value of the wrong type counts as absent."""

import re
from functools import cache
from typing import Any


@cache
def _snake_case(key: str) -> str:
    return re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), key)


def value_at(parent: object, key: str) -> Any:
    """Servers that dump their models without aliases spell the keys in snake_case."""
    return parent.get(key, parent.get(_snake_case(key))) if isinstance(parent, dict) else None


def text_at(parent: object, key: str) -> str:
    value = value_at(parent, key)
    # Versions are often written as numbers.
    return str(value).strip() if type(value) in (str, int, float) else ""


def object_at(parent: object, key: str) -> dict[str, Any]:
    value = value_at(parent, key)
    return value if isinstance(value, dict) else {}


def objects_at(parent: object, key: str) -> list[dict[str, Any]]:
    value = value_at(parent, key)
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def strings(value: object) -> tuple[str, ...]:
    return tuple(item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str))
