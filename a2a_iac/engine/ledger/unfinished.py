"""What each change request still allows, after an apply that began its plan and did not finish it.

It is kept in preference rows beside the ledger, and written only under the stack's lock.
"""

import json
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from a2a_iac.engine.ids import stack_prefix
from a2a_iac.engine.ledger.entry import preference, visible
from a2a_iac.servicenow.calls import Reply
from a2a_iac.servicenow.client import PREFERENCES, Client
from a2a_iac.servicenow.queries import Query

_IN_A_ROW = 300


class Allowance(NamedTuple):
    request: str
    """Its number."""
    address: str
    goal: str
    """A digest of the state that the resource may be brought to."""


class Unfinished:
    def __init__(self, client: Client, stack: str) -> None:
        self._client, self._prefix = client, stack_prefix(stack) + "c" * 10
        [answer] = client.read([Query(PREFERENCES, "sys_id", (self._prefix,), ("value",), prefix=True)])
        self._rows = {record["sys_id"]: record["value"] for record in visible(answer)}
        self.allowances: set[Allowance] = set()
        for text in self._rows.values():
            # A row that was edited into nonsense allows nothing.
            with suppress(ValueError, TypeError):
                self.allowances |= {Allowance(*map(str, each)) for each in json.loads(text)}

    def store(self, allowances: Collection[Allowance]) -> str:
        """Gives the cause if a write may not have landed."""
        ordered = sorted(allowances)
        rows = {
            f"{self._prefix}{number:010d}": json.dumps(ordered[start : start + _IN_A_ROW])
            for number, start in enumerate(range(0, len(ordered), _IN_A_ROW), 1)
        }
        user = self._client.user().get("user_sys_id", "")
        writes = [
            preference(sys_id, rows.get(sys_id), exists=sys_id in self._rows, user=user)
            for sys_id in rows | self._rows
            if rows.get(sys_id) != self._rows.get(sys_id)
        ]
        replies: dict[int, Reply] = {}
        self._client.write(writes, replies.__setitem__)
        self._rows, self.allowances = rows, set(allowances)
        return next((reply.message for reply in replies.values() if reply.state != "done"), "")
