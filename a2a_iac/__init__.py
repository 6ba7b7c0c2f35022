"""Plan and apply ServiceNow's A2A agents from YAML. docs/python.md describes this interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from a2a_iac.findings import Finding, Refusal

if TYPE_CHECKING:
    from a2a_iac.api import Dialog, Outcome, Plan, Stack, card, connect, init

__all__ = ["Dialog", "Finding", "Outcome", "Plan", "Refusal", "Stack", "card", "connect", "init"]


def __getattr__(name: str) -> Any:
    """The interface is loaded on first use, so that `--help` stays quick."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("a2a_iac.api"), name)
