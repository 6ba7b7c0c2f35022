"""Switch off what a clone or a lost ledger left on, where a plan cannot simply delete it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from a2a_iac.addresses import key_of, kind_of
from a2a_iac.commands.deployed import roots
from a2a_iac.commands.resources import bare
from a2a_iac.engine.ids import RESOURCE_DIGITS, resource_prefix, row_id
from a2a_iac.engine.ledger import entry as ledger
from a2a_iac.engine.plan.waits import Wait
from a2a_iac.engine.rows import Borrowed, Resource, Row
from a2a_iac.engine.state import Survey
from a2a_iac.findings import Finding, warning
from a2a_iac.kinds import KINDS
from a2a_iac.kit.build import Context
from a2a_iac.kit.export import slug
from a2a_iac.kit.kind import Kind
from a2a_iac.report.document import Basis
from a2a_iac.servicenow.calls import Record

_UNCLAIMED = (
    "admits outside callers, and no ledger says whose it is. "
    "Switch it off with `a2a-iac disable`, or declare it: with `release: true` to leave it as it is."
)


@dataclass
class Leftovers:
    resources: list[Resource] = field(default_factory=list)
    """Each only switches something off."""
    spared: set[str] = field(default_factory=set)
    """The prefixes that are not to be deleted after all."""
    findings: list[Finding] = field(default_factory=list)
    waits: list[Wait] = field(default_factory=list)


def note_losses(survey: Survey, declared: Iterable[Resource]) -> None:
    """Whether the first pass showed a clone, or records with derived ids that the ledger does not know."""
    survey.cloned = any(state.cloned for state in survey.states.values())
    # An entry that only looks records up has no ledger row, though it may once have made and released them.
    recorded = (each for each in declared if not each.release and (each.root or each.absent))
    unrecorded = (each.prefix for each in recorded if each.prefix not in survey.ledger)
    survey.ledger_lost = survey.cloned or any(map(survey.live.under, unrecorded))


def leftovers(context: Context, basis: Basis) -> Leftovers:
    survey, found = context.survey, Leftovers()
    absent = {bare(context.stack, address, entry).prefix: address for address, entry in basis.absent.items()}
    staying = {bare(context.stack, address, entry).prefix for address, entry in basis.entries.items()}
    staying.update(basis.spared)
    going = {
        prefix: entry.address for prefix, entry in survey.ledger.items() if prefix not in staying
    } | absent
    if basis.entries and not basis.only:
        _keep_protected(context, basis, going, found)
    strays = set() if basis.only else set(survey.live.resource_prefixes()) - staying - going.keys()
    ruled_out = _ruled_out(
        basis, [address for prefix, address in absent.items() if prefix not in survey.ledger]
    )
    suspicious = not basis.only and (bool(strays) or survey.ledger_lost)
    if not (ruled_out or suspicious):
        return found
    owners = ledger.owners(survey.live.client.read([ledger.every_query()])[0])

    def attempt() -> tuple[list[Resource], list[Wait]]:
        resources, waits = [], []
        for kind, root, name in _on_and_unowned(survey, strays, owners):
            declared = ruled_out.get((kind.name, name.casefold()))
            address = declared or f"{kind.name}.{slug(name)}"
            # With the ledger intact, a record that bears the stack's id may have been released on purpose.
            if declared or (survey.ledger_lost and not kind.borrows):
                resources += _switching_off(context, address, kind, root)
            elif suspicious and kind.admits(survey.live, root).from_outside:
                waits.append(Wait(address, f'"{name}" {_UNCLAIMED}', "unclaimed"))
        return resources, waits

    resources, found.waits = survey.live.settle(attempt)
    found.resources += resources
    return found


def _ruled_out(basis: Basis, addresses: Iterable[str]) -> dict[tuple[str, str], str]:
    """By kind and name, those of these absent entries that would have borrowed a record."""
    found = {}
    for address in addresses:
        entry, kind = basis.absent[address], KINDS.get(kind_of(address))
        if kind and kind.borrows and not entry.release:
            found[kind.name, (getattr(entry, "name", None) or key_of(address)).casefold()] = address
    return found


def _switching_off(context: Context, address: str, kind: Kind[Any], root: Record) -> list[Resource]:
    """A resource that owns nothing, and only turns these records off. None if they are off already."""
    live, prefix = context.survey.live, resource_prefix(context.stack, f"off:{root['sys_id']}")
    switches = [each for each in kind.switches(live, root) if each.is_on]
    if not switches:
        return []
    values: dict[tuple[str, str], dict[str, Any]] = {(kind.table_of(live, root), root["sys_id"]): {}}
    for each in switches:
        values.setdefault((each.table, each.record["sys_id"]), {})[each.column] = "false"
    rows = [
        Row(table, row_id(prefix, sys_id), Borrowed(("sys_id",)), off, {"sys_id": sys_id})
        for (table, sys_id), off in values.items()
    ]
    return [Resource(address, address, prefix, tuple(rows))]


def _keep_protected(context: Context, basis: Basis, going: Mapping[str, str], found: Leftovers) -> None:
    """What came with a clone and is protected at its source must not stop the recovery here.

    Its records use those that came with it, so all of them are switched off and none is deleted.
    """
    survey = context.survey
    entries = {prefix: survey.ledger.get(prefix) for prefix in going}
    cloned = {
        prefix: going[prefix]
        for prefix, entry in entries.items()
        if (survey.is_elsewhere(entry) if entry else survey.live.under(prefix))
    }
    protected = [
        address
        for prefix, address in cloned.items()
        if any(each and each.protect for each in (entries[prefix], basis.absent.get(address)))
    ]
    if not protected:
        return

    def switch_off() -> list[Resource]:
        records = {address: r for address, r in roots(survey, cloned).items() if address in cloned.values()}
        return [each for a, r in records.items() for each in _switching_off(context, a, KINDS[kind_of(a)], r)]

    found.resources += survey.live.settle(switch_off)
    found.spared.update(cloned)
    message = "it came from another instance and is protected there, so it is kept here, switched off."
    hint = "To delete it, declare it here with `protect: false`, apply, and then remove it."
    found.findings += [warning("protected", message, hint, address) for address in protected]


def _on_and_unowned(
    survey: Survey, strays: set[str], owners: Mapping[str, ledger.Entry]
) -> Iterator[tuple[Kind[Any], Record, str]]:
    live, declared = survey.live, {record["sys_id"] for record in survey.bound.values()}
    for kind in (kind for kind in KINDS.values() if kind.stands_alone):
        for record in kind.find_all(live):
            if not (kind.borrows or record["sys_id"][:RESOURCE_DIGITS] in strays):
                continue
            owned = record["sys_id"] in declared or ledger.owner_of(owners, record["sys_id"])
            if not owned and any(each.is_on for each in kind.switches(live, record)):
                yield kind, record, kind.name_of(live, record)
