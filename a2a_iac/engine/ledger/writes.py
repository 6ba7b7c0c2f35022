"""Write ledger entries, and make sure that they arrived."""

from collections.abc import Callable, Mapping

from a2a_iac.engine.echo import mismatch
from a2a_iac.engine.ids import ledger_id
from a2a_iac.engine.ledger import entry as ledger
from a2a_iac.engine.tables import WEAK, Table
from a2a_iac.servicenow.backoff import ATTEMPTS, pause
from a2a_iac.servicenow.calls import Reply, flatten
from a2a_iac.servicenow.client import PREFERENCES, Client
from a2a_iac.servicenow.writing import Write

_TABLE = Table(PREFERENCES, {"user": WEAK})


def record(
    client: Client,
    stack: str,
    stored: dict[str, ledger.Entry],
    wanted: Mapping[str, ledger.Entry | None],
    check: Callable[[], None],
    observe: Callable[[str, Write, str], None],
) -> dict[str, str]:
    """Bring `stored` and the instance to `wanted`. Gives the cause for each prefix where that failed."""
    failed: dict[str, str] = {}
    stalls, outstanding = 0, len(wanted) + 1
    while due := [
        prefix
        for prefix, entry in wanted.items()
        if _is_due(stored.get(prefix), entry) and prefix not in failed
    ]:
        stalls, outstanding = stalls + 1 if len(due) >= outstanding else 0, len(due)
        if stalls == ATTEMPTS:
            return failed | dict.fromkeys(due, "the instance did not confirm the write of its ledger entry.")
        unanswered = False
        for prefix, write, reply in _send(
            client, stored, {prefix: wanted[prefix] for prefix in due}, check, observe
        ):
            entry = wanted[prefix]
            if reply.state == "unknown":
                unanswered = True
            elif entry is None and (reply.state == "done" or reply.status == 404):
                del stored[prefix]
            elif reply.state != "done" or entry is None:
                failed[prefix] = f"the instance refused its ledger entry ({reply.message})."
            elif problem := mismatch(_TABLE, write, echo := flatten(reply.result)):
                failed[prefix] = problem
                # A ledger row that was cut short would stop every later plan.
                client.write_one(ledger.preference(write.sys_id, _text(stored.get(prefix)), exists=True))
            else:
                stored[prefix] = ledger.parse(echo)
        if unanswered:
            pause(stalls, check=check)
            stored.clear()
            stored |= ledger.entries(client.read([ledger.own_query(stack)], check)[0])
    return failed


def _is_due(stored: ledger.Entry | None, wanted: ledger.Entry | None) -> bool:
    return stored != wanted or bool(stored and stored.intent)


def _text(entry: ledger.Entry | None) -> str | None:
    return entry.text() if entry else None


def _send(
    client: Client,
    stored: Mapping[str, ledger.Entry],
    due: Mapping[str, ledger.Entry | None],
    check: Callable[[], None],
    observe: Callable[[str, Write, str], None],
) -> list[tuple[str, Write, Reply]]:
    user, prefixes, replies = client.user().get("user_sys_id", ""), list(due), []
    with_row = {prefix for prefix, entry in stored.items() if not entry.intent}
    writes = [
        ledger.preference(ledger_id(p), _text(due[p]), exists=p in with_row, user=user) for p in prefixes
    ]

    def take(number: int, reply: Reply) -> None:
        replies.append((prefixes[number], writes[number], reply))
        observe(
            prefixes[number],
            writes[number],
            "done" if reply.state == "done" else f"{reply.state}: {reply.message}",
        )

    client.write(writes, take, check)
    return replies
