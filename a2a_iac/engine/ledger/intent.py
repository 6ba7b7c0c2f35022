"""One record of intent for many new resources, in place of a ledger write before each.

Until a resource has a row of its own, the ledger reads its entry from the intent. So a run that is killed
leaves the same knowledge behind either way.
"""

from collections.abc import Iterator, Mapping
from functools import partial
from uuid import uuid4

from a2a_iac.engine.ids import intent_id
from a2a_iac.engine.ledger import entry as ledger
from a2a_iac.engine.ledger.notes import Observer, store
from a2a_iac.engine.ledger.writes import LedgerWriter
from a2a_iac.engine.state import Survey
from a2a_iac.findings import Refusal, error
from a2a_iac.servicenow.calls import Reply, flatten
from a2a_iac.servicenow.writing import Delivery, Write

FEWEST = 10
"""For fewer new resources, the round that removes the intent costs more than the writes that it saves."""
_CHARACTERS_IN_A_ROW = 30_000


def announce(
    survey: Survey, stack: str, wanted: Mapping[str, ledger.Entry | None], observe: Observer
) -> dict[str, ledger.Entry]:
    """Gives the entries that are now known to be in an intent. The others need a write of their own."""
    new = {p: e for p, e in wanted.items() if e and e.pending == "create" and p not in survey.ledger}
    if len(new) < FEWEST:
        return {}
    client, replies = survey.live.client, dict[int, Reply]()
    user = client.user().get("user_sys_id", "")
    # No id is used twice, so removing an old intent can never remove that of a later run.
    writes = [
        ledger.preference(intent_id(stack, uuid4().hex), ledger.intent_text(group), exists=False, user=user)
        for group in _groups(new)
    ]
    client.write(writes, replies.__setitem__, survey.live.check)
    announced: dict[str, ledger.Entry] = {}
    for number, write in enumerate(writes):
        reply = replies[number]
        observe(write, reply.outcome)
        survey.intents.add(write.sys_id)
        echo = flatten(reply.result) if isinstance(reply.result, dict) else {}
        if (echo.get("sys_id"), echo.get("value")) == (write.sys_id, write.values["value"]):
            announced |= ledger.held_in(echo)
    return announced


def _groups(entries: Mapping[str, ledger.Entry]) -> Iterator[dict[str, ledger.Entry]]:
    group, size = {}, 0
    for prefix, entry in entries.items():
        group[prefix] = entry
        size += len(prefix) + len(entry.text())
        if size >= _CHARACTERS_IN_A_ROW:
            yield group
            group, size = {}, 0
    if group:
        yield group


def take_over(survey: Survey, stack: str, observe: Observer) -> None:
    """Give each entry of an earlier intent its own row, or one that this run deletes would come back."""
    inherited = {prefix: entry for prefix, entry in survey.ledger.items() if entry.intent}
    live = survey.live
    writer = LedgerWriter(live.client, stack, survey.ledger, live.check, lambda _, *how: observe(*how))
    for prefix, cause in writer.record(inherited).items():
        hint = "Mend the cause and run apply again; it goes on from here."
        raise Refusal(error("ledger", cause, hint, inherited[prefix].address))
    withdraw(survey, observe)


def _spent(survey: Survey) -> set[str]:
    """The intents whose entries all have rows of their own."""
    return survey.intents - {entry.intent for entry in survey.ledger.values()}


def withdrawals(survey: Survey, observe: Observer) -> list[Delivery]:
    """The removals of spent intents, to share a round with other writes. `withdraw` sees to any that fail."""

    def take(write: Write, reply: Reply) -> None:
        observe(write, reply.outcome)
        if reply.state == "done":
            survey.intents.discard(write.sys_id)

    spent = _spent(survey) if survey.intents else ()
    writes = [ledger.preference(sys_id, None, exists=True) for sys_id in spent]
    return [Delivery(write, partial(take, write)) for write in writes]


def withdraw(survey: Survey, observe: Observer | None = None) -> None:
    if spent := _spent(survey):
        store(survey.live.client, dict.fromkeys(spent), spent, observe)
        survey.intents -= spent
