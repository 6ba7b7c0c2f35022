"""The ledger rows that are no resource's entry: the stack's own, and those that list retired ids."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace

from a2a_iac.engine.ids import RESOURCE_DIGITS, stack_prefix
from a2a_iac.engine.ledger.entry import NAME, preference, visible
from a2a_iac.findings import Refusal, error
from a2a_iac.servicenow.backoff import ATTEMPTS, pause
from a2a_iac.servicenow.calls import Record, Reply, flatten
from a2a_iac.servicenow.client import PREFERENCES, Client
from a2a_iac.servicenow.queries import Answer, Query
from a2a_iac.servicenow.writing import Write

Observer = Callable[[Write, str], None]
"""Told of each write and its outcome."""
_STACK_PART = "e" * 20
_RETIRED_PART = "d" * 10
_STACK_NAME = f"{NAME}stack."


@dataclass(frozen=True)
class StackNote:
    """Who last applied the stack here, and what it asks of the rows that all stacks share."""

    stack: str
    environment: str
    instance: str
    """On a clone it is the source's, and so is the rest."""
    shared: dict[str, dict[str, str]] = field(default_factory=dict)
    """By a resource's first address, the columns that it sets."""


def stack_note_id(stack: str) -> str:
    return stack_prefix(stack) + _STACK_PART


def stack_query(stack: str | None) -> Query:
    return Query(PREFERENCES, "sys_id", (stack_note_id(stack),) if stack else (), ("value",))


def every_stack_query() -> Query:
    return Query(PREFERENCES, "name", (_STACK_NAME,), ("name", "value"), prefix=True)


def stack_notes(answer: Answer) -> list[StackNote]:
    try:
        return [
            StackNote(**json.loads(r["value"])) for r in visible(answer) if r["sys_id"].endswith(_STACK_PART)
        ]
    except (ValueError, TypeError):
        hint = "Delete it: that stack's next apply writes it again."
        raise Refusal(
            error("ledger", f'a row of {PREFERENCES} named "{_STACK_NAME}*" is damaged.', hint)
        ) from None


def stack_text(note: StackNote | None) -> str | None:
    return json.dumps(asdict(note), separators=(",", ":")) if note else None


def retired_id(prefix: str) -> str:
    return prefix + _RETIRED_PART


def retired(answer: Answer) -> dict[str, frozenset[str]]:
    """By resource prefix, the ids that an update set deletes. It may come late, so none is used again."""
    return {
        record["sys_id"][:RESOURCE_DIGITS]: frozenset(record["value"].split())
        for record in visible(answer)
        if record["sys_id"].endswith(_RETIRED_PART)
    }


def store(
    client: Client, texts: Mapping[str, str | None], existing: set[str], observe: Observer | None
) -> None:
    """Make each row, by its id, hold its text. None removes it."""
    user, due, cause = client.user().get("user_sys_id", ""), dict(texts), ""
    for attempt in range(ATTEMPTS):
        writes = [_write(sys_id, text, sys_id in existing, user) for sys_id, text in due.items()]
        replies: dict[int, Reply] = {}
        client.write(writes, replies.__setitem__)
        for number, reply in replies.items():
            sys_id = writes[number].sys_id
            if observe:
                observe(writes[number], reply.outcome)
            if reply.state == "done" and due[sys_id] in (None, flatten(reply.result or {}).get("value")):
                del due[sys_id]
            else:
                cause = reply.message or "it was not stored as sent"
        if due:
            pause(attempt)
            held = _held(client, list(due))
            existing, due = set(held), {i: text for i, text in due.items() if held.get(i) != text}
        if not due:
            return
    hint = f'This account must be able to write the preferences named "{NAME}*".'
    raise Refusal(error("ledger", f"cannot write the ledger in {PREFERENCES}: {cause}.", hint))


def _write(sys_id: str, text: str | None, exists: bool, user: str) -> Write:
    write = preference(sys_id, text, exists=exists, user=user)
    if write.method == "POST" and sys_id.endswith(_STACK_PART):
        # So that one query finds those of all stacks.
        return replace(write, values={**write.values, "name": _STACK_NAME + sys_id})
    return write


def _held(client: Client, ids: list[str]) -> Record:
    [answer] = client.read([Query(PREFERENCES, "sys_id", tuple(ids), ("value",))])
    return {record["sys_id"]: record["value"] for record in visible(answer)}
