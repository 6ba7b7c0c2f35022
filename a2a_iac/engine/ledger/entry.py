"""One preference row a resource, holding what its ids cannot say."""

import hmac
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Literal

from a2a_iac.engine.ids import RESOURCE_DIGITS, is_intent, ledger_id, stack_prefix
from a2a_iac.findings import Refusal, error
from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.client import PREFERENCES
from a2a_iac.servicenow.queries import Answer, Query
from a2a_iac.servicenow.writing import Write

FORMAT = 2
NAME = "a2a-iac."
_FIELDS = ("name", "value", "sys_created_on")


@dataclass(frozen=True, slots=True)
class Entry:
    stack: str
    address: str
    first_address: str
    instance: str = ""
    born: str = ""
    """When the resource's first row was created. With `instance`, it shows a clone."""
    protect: bool = False
    labels: dict[str, str] = field(default_factory=dict)
    adopted: bool = False
    pending: Literal["", "create", "update", "import"] = ""
    """While set, rows may exist whose ids are not recorded yet."""
    ids: dict[str, dict[str, str]] = field(default_factory=dict)
    """By table and part: the ids that are not the derived ones."""
    marks: dict[str, dict[str, str]] = field(default_factory=dict)
    """By part: a secret's fingerprint, source and destination, and its row's stamp after it was written."""
    undo: dict[str, dict[str, dict[str, str]]] = field(default_factory=dict)
    """By table and sys_id: how to hand back a borrowed row."""
    host: str = ""
    """The sys_id of someone else's record that it only adds rows to. That is no claim."""
    chosen: dict[str, list[str]] = field(default_factory=dict)
    """By part: the columns that optional keys have set, and that are reset when those keys go."""
    templates: dict[str, str] = field(default_factory=dict)
    """By part: the digest of a script template that the instance has not let a2a-iac empty."""
    off: dict[str, str] = field(default_factory=dict)
    """If a2a-iac left it off: `declared` by the manifests, or the rows' `stamp`, or `by` which account."""
    announced: str = ""
    """When its intent was written, if it was in one before it had a row of its own."""
    since: str = field(default="", compare=False)
    """None of the resource's rows was inserted before this."""
    intent: str = field(default="", compare=False)
    """The id of the intent that holds it, while it has no row of its own."""

    @property
    def interrupted(self) -> bool:
        """Whether an apply began to insert rows, and has not finished."""
        return self.pending in ("create", "update")

    def claims(self) -> set[str]:
        return {sys_id for ids in self.ids.values() for sys_id in ids.values()}.union(*self.undo.values())

    def text(self) -> str:
        content = {f.name: value for f in fields(self) if f.compare and (value := getattr(self, f.name))}
        return json.dumps({"format": FORMAT, **content}, separators=(",", ":"))


def own_query(*stacks: str) -> Query:
    return Query(PREFERENCES, "sys_id", tuple(map(stack_prefix, stacks)), _FIELDS, prefix=True)


def entry_query(prefix: str) -> Query:
    return Query(PREFERENCES, "sys_id", (ledger_id(prefix),), _FIELDS)


def every_query() -> Query:
    return Query(PREFERENCES, "name", (NAME,), _FIELDS, prefix=True)


def visible(answer: Answer) -> list[Record]:
    if answer.gap or any("value" not in record for record in answer.records):
        message = f"cannot read the whole ledger in {PREFERENCES}: {answer.gap or 'its values are hidden'}."
        hint = f'Every deploying account must be able to read and write the preferences named "{NAME}*".'
        raise Refusal(error("unreadable", message, hint))
    return answer.records


def entries(answer: Answer) -> dict[str, Entry]:
    """By resource prefix."""
    found: dict[str, Entry] = {}
    for record in intents_first(visible(answer)):
        found |= held_in(record)
    return found


def intents_first(records: list[Record]) -> list[Record]:
    """The order in which to read them, so that an entry's own row replaces what an intent says."""
    return sorted(records, key=lambda record: not is_intent(record["sys_id"]))


def held_in(record: Record) -> dict[str, Entry]:
    """By resource prefix: one entry for a resource's own row, many for an intent, and none for any other."""
    sys_id = record["sys_id"]
    if sys_id == ledger_id(sys_id[:RESOURCE_DIGITS]):
        return {sys_id[:RESOURCE_DIGITS]: parse(record)}
    if not is_intent(sys_id):
        return {}
    found = {}
    for line in record["value"].split("\n")[:-1]:
        entry = parse(record | {"value": line[RESOURCE_DIGITS:]})
        found[line[:RESOURCE_DIGITS]] = replace(entry, announced=entry.since, intent=sys_id)
    return found


def intent_text(intended: Mapping[str, Entry]) -> str:
    """The last line is never read, so a row that the instance cuts short holds only whole entries."""
    return "".join(f"{prefix} {entry.text()}\n" for prefix, entry in intended.items()) + "end"


def parse(record: Record) -> Entry:
    where = f"the ledger row {PREFERENCES}/{record['sys_id']}"
    try:
        content = json.loads(record["value"])
        if content.pop("format") > FORMAT:
            raise Refusal(error("ledger", f"{where} was written by a later release.", "Upgrade a2a-iac."))
        return Entry(**content, since=content.get("announced") or record.get("sys_created_on", ""))
    except (ValueError, TypeError, KeyError, AttributeError):
        hint = "Delete that row: the next apply writes it again, and sends the resource's secret again."
        raise Refusal(error("ledger", f"{where} is damaged.", hint)) from None


def preference(sys_id: str, text: str | None, *, exists: bool, user: str = "") -> Write:
    """The write that makes a preference row hold `text`; None removes it."""
    if text is None:
        return Write("DELETE", PREFERENCES, sys_id)
    if exists:
        return Write("PATCH", PREFERENCES, sys_id, {"value": text}, _FIELDS)
    values = {"name": NAME + sys_id, "value": text} | ({"user": user} if user else {})
    return Write("POST", PREFERENCES, sys_id, values, _FIELDS)


def stamp(record: Record) -> str:
    return "|".join(
        record.get(column, "") for column in ("sys_created_on", "sys_updated_on", "sys_mod_count")
    )


def fingerprint(secret: str, salt: str | None = None) -> str:
    salt = salt or os.urandom(12).hex()
    return f"{salt}:{hmac.new(salt.encode(), secret.encode(), 'sha256').hexdigest()[:24]}"


def matches(secret: str, recorded: str) -> bool:
    return fingerprint(secret, recorded.partition(":")[0]) == recorded


def owners(answer: Answer) -> dict[str, Entry]:
    """Each entry under its prefix, and under every other id that it claims."""
    return {key: entry for prefix, entry in entries(answer).items() for key in (prefix, *entry.claims())}


def owner_of(owners: Mapping[str, Entry], sys_id: str) -> Entry | None:
    return owners.get(sys_id) or owners.get(sys_id[:RESOURCE_DIGITS])
