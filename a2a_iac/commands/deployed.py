"""What a stack has on an instance, found from the ledger and the ids alone."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from a2a_iac.addresses import key_of, kind_of
from a2a_iac.engine.ledger.entry import Entry
from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.engine.state import Survey
from a2a_iac.findings import Refusal, did_you_mean, error
from a2a_iac.kinds import KINDS
from a2a_iac.kit.reading import Reading, View
from a2a_iac.servicenow.calls import Record


def roots(survey: Survey, declared: Mapping[str, str] = {}) -> dict[str, Record]:
    """The record that stands for each address. `declared`, by prefix, adds any that the ledger lacks."""
    live, found = survey.live, {}
    addresses = {**declared, **{prefix: entry.address for prefix, entry in survey.ledger.items()}}
    for prefix, address in sorted(addresses.items(), key=lambda item: item[1]):
        tables = live.tables.roots.get(kind_of(address), ())
        if record := root_of(live, tables, prefix, survey.ledger.get(prefix)):
            found[address] = record
    return found


def hosts(survey: Survey) -> dict[str, Record]:
    """By address, the record of someone else's that an entry has added rows to."""
    return {e.address: record for e in survey.ledger.values() if (record := host_of(survey.live, e))}


def host_of(live: Snapshot, entry: Entry) -> Record | None:
    return live.get(KINDS[kind_of(entry.address)].roots[0], entry.host)


def root_of(live: Snapshot, tables: Iterable[str], prefix: str, entry: Entry | None) -> Record | None:
    records: list[Record | None] = []
    for table in tables:
        recorded = [*entry.ids.get(table, {}).values(), *entry.undo.get(table, {})] if entry else []
        records += [live.get(table, sys_id) for sys_id in recorded]
        records += [record for name, record in live.under(prefix) if name == table]
    return next(filter(None, records), None)


def workflows_with(live: Snapshot, root: Record) -> str:
    """The quoted names of the workflows that have this record as a member."""
    names = {name for kind in KINDS.values() for name in kind.workflows_of(live, root["sys_id"])}
    return ", ".join(f'"{name}"' for name in sorted(names))


def view(live: Snapshot, addresses: Mapping[str, str], others: Collection[str] = ()) -> View:
    """A record is called by its entry's key, given its address by sys_id, or else by its name."""
    return View(
        live,
        lambda kind, record: key_of(addresses.get(record["sys_id"], "")) or record.get("name", ""),
        lambda record: addresses.get(record["sys_id"], ""),
        lambda record: record["sys_id"] in others,
    )


def readings(survey: Survey, records: Mapping[str, Record]) -> dict[str, Reading[Any]]:
    addresses = {record["sys_id"]: address for address, record in records.items()}
    shared = view(survey.live, addresses, {entry.host for entry in survey.ledger.values()})
    return {address: KINDS[kind_of(address)].read(shared, record) for address, record in records.items()}


def by_name(survey: Survey, names: Sequence[str]) -> list[tuple[str, Record]]:
    """The kind and root of what has these names in Studio, whoever made it. Agents come first."""
    anonymous = View(survey.live, lambda kind, record: "")

    def every() -> list[tuple[str, str, Record]]:
        return [
            (kind.read(anonymous, record).entry.name or "", kind.name, record)
            for kind in KINDS.values()
            if kind.status
            for record in kind.find_all(survey.live)
        ]

    def others(missing: Sequence[str]) -> list[tuple[str, str, Record]]:
        live, kinds = survey.live, [kind for kind in KINDS.values() if not kind.status]
        return [(n, k.name, record) for k in kinds if k.named for n in missing for record in k.named(live, n)]

    found = survey.live.settle_whole(every)
    agents = {name.casefold() for name, _, _ in found}
    found += survey.live.settle_whole(lambda: others([n for n in names if n.casefold() not in agents]))
    known, hint = [name for name, _, _ in found], "Give the agent's name as Studio shows it."
    if unknown := [name for name in names if name.casefold() not in map(str.casefold, known)]:
        raise Refusal(
            *(error("not-found", f'no agent is named "{n}".', did_you_mean(n, known, hint)) for n in unknown)
        )
    return [(kind, record) for name, kind, record in found if name.casefold() in map(str.casefold, names)]
