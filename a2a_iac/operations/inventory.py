"""What a stack has on an instance, found from the ledger and the ids alone."""

from collections.abc import Iterable
from typing import Any

from a2a_iac.engine.standing import Survey
from a2a_iac.resources.desired import KINDS
from a2a_iac.resources.kind import View
from a2a_iac.servicenow.calls import Record


def roots(survey: Survey, declared: Iterable[tuple[str, str]] = ()) -> dict[str, Record]:
    """The record that stands for each address. `declared` adds prefixes that the ledger may lack."""
    live, found = survey.live, {}
    addresses = dict(declared) | {prefix: entry.address for prefix, entry in survey.ledger.items()}
    for prefix, address in sorted(addresses.items(), key=lambda item: item[1]):
        kind, entry = KINDS.get(address.partition(".")[0]), survey.ledger.get(prefix)
        for table in kind.roots if kind else ():
            recorded = [*entry.ids.get(table, {}).values(), *entry.undo.get(table, {})] if entry else []
            records = [live.get(table, sys_id) for sys_id in recorded] + [
                r for t, r in live.under(prefix) if t == table
            ]
            if record := next(filter(None, records), None):
                found[address] = record
    return found


def entries(survey: Survey, records: dict[str, Record]) -> dict[str, dict[str, Any]]:
    """Each address as it reads in the manifest's words."""
    keys = {record["sys_id"]: address.partition(".")[2] for address, record in records.items()}
    view = View(survey.live, lambda _kind, record: keys.get(record["sys_id"]) or record.get("name", ""))
    return {
        address: KINDS[address.partition(".")[0]].read(view, record) for address, record in records.items()
    }
