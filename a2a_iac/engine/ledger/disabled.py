"""The mark that `disable` leaves for a resource.

It is a preference row of its own, since `disable` takes no lock and must never overwrite a ledger entry. It
also records a hold on a resource that was off already, of which the record itself would show no sign.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass

from a2a_iac.engine.ids import RESOURCE_DIGITS, disabled_id, resource_prefix
from a2a_iac.engine.ledger.entry import preference, visible
from a2a_iac.servicenow.client import PREFERENCES
from a2a_iac.servicenow.queries import Answer, Query
from a2a_iac.servicenow.writing import Write

NO_STACK = ""


@dataclass(frozen=True)
class Disabled:
    by: str = "someone"
    at: str = ""
    reason: str = ""
    stamp: str = ""
    """The root's stamp after `disable` wrote it, if its secret was untouched until then."""

    def __str__(self) -> str:
        when, why = f" at {self.at}" if self.at else "", f" ({self.reason})" if self.reason else ""
        return f"{self.by} disabled it{when}{why}"


def record_prefix(sys_id: str) -> str:
    """Where the mark of a record goes that no stack has yet, so that one which borrows it later finds it."""
    return resource_prefix(NO_STACK, sys_id)


def query(prefixes: Iterable[str]) -> Query:
    return Query(PREFERENCES, "sys_id", tuple(map(disabled_id, prefixes)), ("value",))


def found_in(answer: Answer) -> dict[str, Disabled]:
    """By resource prefix."""
    found = {}
    for record in visible(answer):
        prefix = record["sys_id"][:RESOURCE_DIGITS]
        if record["sys_id"] == disabled_id(prefix):
            # A mark that was edited into nonsense still holds.
            found[prefix] = Disabled()
            with suppress(ValueError, TypeError):
                found[prefix] = Disabled(**json.loads(record["value"]))
    return found


def write(prefix: str, mark: Disabled | None, *, exists: bool, user: str = "") -> Write:
    text = json.dumps(asdict(mark)) if mark else None
    return preference(disabled_id(prefix), text, exists=exists, user=user)
