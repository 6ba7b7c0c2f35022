"""A variable as an expression computes with it, and as it is printed in a text."""

import re
from typing import Any

from a2a_iac.findings import Finding
from a2a_iac.kit.values import Mistake
from a2a_iac.manifest import limits
from a2a_iac.manifest.nodes import Node

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


class BrokenVariable(Exception):
    """A variable's own value could not be rendered. The error belongs there, not at each use."""

    def __init__(self, finding: Finding) -> None:
        self.finding = finding


class _No(str):
    """Text that prints as it was typed, and that `{% if %}` takes as it was meant."""

    def __bool__(self) -> bool:
        return False


def usable(node: Node) -> Node:
    if isinstance(node.value, Finding):
        raise BrokenVariable(node.value)
    return node


def as_operand(node: Node) -> Any:
    """Only what prints back unchanged becomes a number."""
    value = usable(node).value
    if isinstance(value, dict):
        return {key: as_operand(child) for key, child in value.items()}
    if isinstance(value, list):
        return [as_operand(item) for item in value]
    if not isinstance(value, str):
        return None
    if node.plain and value.lower() in ("true", "false"):
        return value.lower() == "true"
    if node.plain and _INTEGER.fullmatch(value):
        return int(value)
    return _No(value) if value.lower() in ("false", "no", "off") else value


def as_text(node: Node) -> str:
    if isinstance(node.value, dict | list):
        raise Mistake("a list or a map cannot be part of a text.", "Pick one item, or use `| join(', ')`.")
    return str(node.value or "")


def check_growth(length: int, source: str) -> None:
    if length > len(source) + limits.TEMPLATE_OUTPUT:
        message = f"the template adds more than {limits.TEMPLATE_OUTPUT:,} characters."
        raise Mistake(message, "Make the value shorter.")
