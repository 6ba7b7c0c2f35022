"""What the JSON of every command's result has in common."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

Result = TypeVar("Result")

FORMAT = 1


def versioned(as_json: Callable[[Result], dict[str, Any]]) -> Callable[[Result], dict[str, Any]]:
    """For a result's `as_json`."""

    @wraps(as_json)
    def with_format(result: Result) -> dict[str, Any]:
        return {"format": FORMAT, **as_json(result)}

    return with_format
