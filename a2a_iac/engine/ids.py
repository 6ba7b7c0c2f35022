"""Derived sys_ids: 12 hex digits for the stack, 10 for the resource, 10 for the row.

Records on users' instances carry these ids, so the recipe can never change.
"""

from functools import cache
from hashlib import sha256

MARK = "a2a1"
RESOURCE_DIGITS = 22
_INTENT = "b" * 10


@cache
def _digits(text: str, count: int) -> str:
    return sha256(text.encode()).hexdigest()[:count]


def stack_prefix(stack: str) -> str:
    return MARK + _digits(stack, 8)


@cache
def resource_prefix(stack: str, first_address: str) -> str:
    return stack_prefix(stack) + _digits(first_address, 10)


def row_id(prefix: str, part: str) -> str:
    return prefix + _digits(part, 10)


def part_of(sys_id: str) -> str:
    return sys_id[RESOURCE_DIGITS:]


def ledger_id(prefix: str) -> str:
    return prefix + "0" * 10


def disabled_id(prefix: str) -> str:
    return prefix + "c" * 10


def intent_id(stack: str, random_digits: str) -> str:
    """Its last digit keeps it from ending as the id of an entry, a mark or a note does."""
    return f"{stack_prefix(stack)}{_INTENT}{random_digits[:9]}1"


def is_intent(sys_id: str) -> bool:
    return sys_id[:RESOURCE_DIGITS].endswith(_INTENT)


def lock_prefix(stack: str) -> str:
    return stack_prefix(stack) + "f" * 10
