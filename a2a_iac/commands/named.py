"""Find the one thing that a person means by its name in Studio, its address or its sys_id."""

from dataclasses import dataclass
from typing import Any

from a2a_iac.addresses import kind_of
from a2a_iac.commands.deployed import host_of, root_of
from a2a_iac.commands.instance import Instance
from a2a_iac.engine.ids import MARK, RESOURCE_DIGITS, resource_prefix
from a2a_iac.engine.ledger import disabled, notes
from a2a_iac.engine.ledger import entry as ledger
from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.findings import Refusal, did_you_mean, error
from a2a_iac.kinds import KINDS
from a2a_iac.kit.access import Switch
from a2a_iac.kit.kind import Kind
from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.dictionary import Dictionary
from a2a_iac.servicenow.queries import Query


@dataclass(frozen=True)
class Named:
    live: Snapshot
    kind: Kind[Any]
    root: Record
    name: str
    switches: list[Switch]
    prefix: str
    """Of the resource that it is, or that stands for a record which a stack could borrow. Else empty."""
    entry: ledger.Entry | None
    marks: dict[str, disabled.Disabled]
    """By prefix. One can date from before its stack had it."""

    @property
    def mark(self) -> disabled.Disabled | None:
        return self.marks.get(self.prefix)

    @property
    def address(self) -> str:
        return self.entry.address if self.entry else ""

    @property
    def table(self) -> str:
        return self.kind.table_of(self.live, self.root)


def find_named(instance: Instance, text: str, stack: str | None) -> Named:
    """`stack` is that of the manifests at hand, if there are any.

    It reads no dictionary and none of the stack's other records, since in an emergency seconds count.
    """
    live = instance.snapshot(Dictionary())
    found = _by_address(instance, live, text, stack) if kind_of(text) in KINDS else []
    found = found or live.settle(lambda: _by_name(live, text))
    if len(found) != 1:
        raise _not_one(live, text, found)
    [(kind, root)] = found
    prefix, entry = _owner(instance, root["sys_id"])
    name, switches = live.settle(lambda: (kind.name_of(live, root), list(kind.switches(live, root))))
    if not switches and not entry:
        raise Refusal(
            error("not-found", f'"{name}" has no switch that this account can see.', "Look at it in Studio.")
        )
    prefixes = [prefix] if prefix else []
    if kind.borrows:
        prefixes.append(disabled.record_prefix(root["sys_id"]))
    marks, own = instance.client.read([disabled.query(prefixes), notes.stack_query(stack)])
    instance.check_environment(next(iter(notes.stack_notes(own)), None))
    return Named(live, kind, root, name, switches, next(iter(prefixes), ""), entry, disabled.found_in(marks))


def _by_name(live: Snapshot, text: str) -> list[tuple[Kind[Any], Record]]:
    found = [(kind, record) for kind in KINDS.values() if kind.named for record in kind.named(live, text)]
    exact = [(kind, record) for kind, record in found if kind.name_of(live, record) == text]
    return exact or found


def _by_address(
    instance: Instance, live: Snapshot, address: str, stack: str | None
) -> list[tuple[Kind[Any], Record]]:
    """Addresses repeat from stack to stack, so only without manifests may it be in any."""
    entries = {}
    if stack:
        entries = _entries(instance, ledger.entry_query(resource_prefix(stack, address)))
    if not any(entry.address == address for entry in entries.values()):
        entries = _entries(instance, ledger.every_query())
    matching = {prefix: entry for prefix, entry in entries.items() if entry.address == address}
    if stack and matching:
        others = ", ".join(sorted(f'"{entry.stack}"' for entry in matching.values()))
        matching = {prefix: entry for prefix, entry in matching.items() if entry.stack == stack}
        if not matching:
            message = f'the stack "{stack}" has no {address} on this instance, but {others} has.'
            raise Refusal(error("not-found", message, "If that one is meant, give its name in Studio."))
    kind = KINDS[kind_of(address)]
    for table in kind.roots:
        for prefix in matching:
            live.listing(table, "sys_id", prefix)
    records = live.settle(
        lambda: [
            host_of(live, entry) or root_of(live, kind.roots, prefix, entry)
            for prefix, entry in matching.items()
        ]
    )
    return [(kind, record) for record in records if record]


def _entries(instance: Instance, query: Query) -> dict[str, ledger.Entry]:
    return ledger.entries(instance.client.read([query])[0])


def _owner(instance: Instance, sys_id: str) -> tuple[str, ledger.Entry | None]:
    """A derived id tells its resource. For any other, every ledger has to be searched."""
    prefix = sys_id[:RESOURCE_DIGITS] if sys_id.startswith(MARK) else ""
    if prefix and (entry := _entries(instance, ledger.entry_query(prefix)).get(prefix)):
        return prefix, entry
    entries = _entries(instance, ledger.every_query())
    claimed = ((each, entry) for each, entry in entries.items() if sys_id in entry.claims())
    return next(claimed, (prefix, entries.get(prefix)))


def _not_one(live: Snapshot, text: str, found: list[tuple[Kind[Any], Record]]) -> Refusal:
    if found:
        listed = ", ".join(f"the {kind.name} {record['sys_id']}" for kind, record in found)
        return Refusal(
            error("ambiguous", f'"{text}" names several: {listed}.', "Give its address or its sys_id.")
        )
    kinds = [kind for kind in KINDS.values() if kind.named]
    names = live.settle(
        lambda: [kind.name_of(live, record) for kind in kinds for record in kind.find_all(live)]
    )
    hint = did_you_mean(
        text, names, "Give its name as Studio shows it, or its address, such as agent.advisor."
    )
    return Refusal(error("not-found", f'nothing that can be switched is called "{text}".', hint))
