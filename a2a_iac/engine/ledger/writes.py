"""Write ledger entries, and make sure that they arrived."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from a2a_iac.engine.echo import mismatch
from a2a_iac.engine.ids import RESOURCE_DIGITS, ledger_id
from a2a_iac.engine.ledger import entry as ledger
from a2a_iac.engine.tables import WEAK, Table
from a2a_iac.servicenow.backoff import ATTEMPTS, pause
from a2a_iac.servicenow.calls import Reply, flatten
from a2a_iac.servicenow.client import PREFERENCES, Client, unchecked
from a2a_iac.servicenow.writing import Delivery, Write

_TABLE = Table(PREFERENCES, {"user": WEAK})


Wanted = Mapping[str, ledger.Entry | None]
"""By resource prefix. None removes the entry."""


@dataclass
class LedgerWriter:
    client: Client
    stack: str
    stored: dict[str, ledger.Entry]
    """What the instance has. It is kept up to date."""
    check: Callable[[], None] = unchecked
    observe: Callable[[str, Write, str], None] = lambda prefix, write, outcome: None
    _failed: dict[str, str] = field(default_factory=dict)
    _unanswered: bool = False

    def deliveries(self, wanted: Wanted) -> list[Delivery]:
        """The writes that are due. They can share a round with others, if `record` is called after it."""
        found = []
        for prefix, entry in wanted.items():
            old = self.stored.get(prefix)
            if _is_due(old, entry) and prefix not in self._failed:
                user, exists = self.client.user().get("user_sys_id", ""), bool(old and not old.intent)
                write = ledger.preference(ledger_id(prefix), _text(entry), exists=exists, user=user)
                found.append(Delivery(write, partial(self._take, prefix, entry, write)))
        return found

    def record(self, wanted: Wanted) -> dict[str, str]:
        """Bring the instance to `wanted`. Gives the cause for each prefix where that failed."""
        stalls, outstanding = 0, len(wanted) + 1
        while True:
            if self._unanswered:
                self._read_again(stalls)
            due = self.deliveries(wanted)
            stalls, outstanding = stalls + 1 if len(due) >= outstanding else 0, len(due)
            if not due or stalls == ATTEMPTS:
                break
            self.client.deliver(due, self.check)
        cause = "the instance did not confirm the write of its ledger entry."
        failed = {each.write.sys_id[:RESOURCE_DIGITS]: cause for each in due} | self._failed
        self._failed = {}
        return failed

    def _read_again(self, stalls: int) -> None:
        pause(stalls, check=self.check)
        [answer] = self.client.read([ledger.own_query(self.stack)], self.check)
        self.stored.clear()
        self.stored |= ledger.entries(answer)
        self._unanswered = False

    def _take(self, prefix: str, entry: ledger.Entry | None, write: Write, reply: Reply) -> None:
        self.observe(prefix, write, reply.outcome)
        if reply.state == "unknown":
            self._unanswered = True
        elif entry is None and (reply.state == "done" or reply.status == 404):
            del self.stored[prefix]
        elif reply.state != "done" or entry is None:
            self._failed[prefix] = f"the instance refused its ledger entry ({reply.message})."
        elif problem := mismatch(_TABLE, write, echo := flatten(reply.result)):
            self._failed[prefix] = problem
            # A ledger row that was cut short would stop every later plan.
            self.client.write_one(
                ledger.preference(write.sys_id, _text(self.stored.get(prefix)), exists=True)
            )
        else:
            self.stored[prefix] = ledger.parse(echo)


def _is_due(stored: ledger.Entry | None, wanted: ledger.Entry | None) -> bool:
    return stored != wanted or bool(stored and stored.intent)


def _text(entry: ledger.Entry | None) -> str | None:
    return entry.text() if entry else None
