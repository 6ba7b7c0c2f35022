"""Read every root that `inventory` lists, with what its kind says of it."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

from a2a_iac.addresses import kind_of
from a2a_iac.commands.deployed import root_of, view
from a2a_iac.commands.instance import Instance
from a2a_iac.commands.inventory.owners import Owners, read_owners
from a2a_iac.engine.ids import MARK
from a2a_iac.engine.ledger import entry as ledger
from a2a_iac.engine.plan.replaced_secrets import ciphertexts, unchanged
from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.findings import Finding, error
from a2a_iac.kinds import KINDS
from a2a_iac.kit.access import Switch
from a2a_iac.kit.inventory import Profile
from a2a_iac.kit.kind import Kind
from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.dictionary import Dictionary
from a2a_iac.servicenow.history import WRITER, WRITTEN
from a2a_iac.servicenow.queries import Query


@dataclass(frozen=True)
class Found:
    kind: Kind[Any]
    prefix: str
    """Of its ledger entry; empty if it has none."""
    root: Record
    """Empty if only the ledger knows of it."""
    profile: Profile
    switches: list[Switch]
    workflows: list[str]
    secret_replaced: bool = False


def survey(instance: Instance) -> tuple[list[Found], Owners, list[Finding]]:
    """The findings name the tables and columns that could not be read."""
    kinds = [kind for kind in KINDS.values() if kind.profile]
    with ThreadPoolExecutor(1) as pool:
        ledgers = pool.submit(instance.client.read, [ledger.every_query()])
        live = instance.snapshot(instance.dictionary)
        live.widen(live.tables, {table: {WRITER, WRITTEN} for table in live.tables})
        _read_derived(live, sorted({table for kind in kinds for table in kind.roots}))
    owners = read_owners(ledgers.result()[0])
    found = live.settle(
        lambda: [each for kind in kinds for each in _of_kind(live, kind, owners, instance.url)]
    )
    found = [replace(each, secret_replaced=_secret_replaced(live, each, owners)) for each in found]
    return found, owners, list(_unreadable(live, instance.dictionary))


def _read_derived(live: Snapshot, names: Sequence[str]) -> None:
    """A stack's root may be too broken for its kind to find it, so those are also asked for by id."""
    answers = live.fetch(Query(name, "sys_id", (MARK,), live.fields(name), prefix=True) for name in names)
    for name, answer in zip(names, answers, strict=True):
        for record in answer.records:
            live.put(name, record)


def _of_kind(live: Snapshot, kind: Kind[Any], owners: Owners, instance_url: str) -> Iterator[Found]:
    assert kind.profile
    roots = {root["sys_id"]: ("", root) for root in (kind.find_listed or kind.find_all)(live)}
    for prefix, entry in owners.entries.items():
        if kind_of(entry.address) == kind.name and not entry.host:
            root = root_of(live, kind.roots, prefix, entry) or {}
            roots[root.get("sys_id", prefix)] = prefix, root
    records = view(live, {})
    for prefix, root in roots.values():
        # A root that is gone is described as one of which nothing is filled in.
        profile = kind.profile(records, root or {"sys_id": ""}, instance_url)
        workflows = [name for each in KINDS.values() for name in each.workflows_of(live, profile.agent_id)]
        switches = list(kind.switches(live, root)) if root and prefix else []
        yield Found(kind, prefix, root, profile, switches, sorted(workflows))


def _secret_replaced(live: Snapshot, found: Found, owners: Owners) -> bool:
    """Only a root that holds a secret, and that was written since its stack did, costs a request."""
    entry = owners.entries.get(found.prefix)
    if not (entry and found.root):
        return False
    table, sys_id = found.kind.table_of(live, found.root), found.root["sys_id"]
    stamp = ledger.stamp(found.root)
    marks = [mark for mark in entry.marks.values() if mark.get("stamp") != stamp and "lifted" not in mark]
    return any(
        not unchanged(mark, ciphertexts(live.client, table, column, [sys_id]).get(sys_id))
        for column in live.tables[table].secrets
        for mark in marks
    )


def _unreadable(live: Snapshot, dictionary: Dictionary) -> Iterator[Finding]:
    hint = "Give this account read access. Until then the inventory is not whole."
    for name, table in live.tables.items():
        answer = live.gaps.get(name)
        if answer and not answer.no_table:
            yield error("unreadable", f"cannot read {name}: {answer.gap}.", hint)
            continue
        # A column that the release lacks is absent from a record too, and hides nothing.
        absent = live.absent_columns(name)
        if hidden := [
            c for c in absent if dictionary.column(name, c) or (dictionary.gap and c not in table.weak)
        ]:
            yield error("unreadable", f"{name} hides {', '.join(hidden)} from this account.", hint)
    essential = [table for kind in KINDS.values() if kind.essential for table in kind.roots]
    if lacking := [name for name in essential if name in live.gaps and live.gaps[name].no_table]:
        yield error("schema", f"the instance has no table {', '.join(lacking)}.", "Run `a2a-iac doctor`.")
