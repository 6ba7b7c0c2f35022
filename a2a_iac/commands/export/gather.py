"""Follow links from the records that were asked for, to entries as a person would write them."""

from collections.abc import Iterator, Sequence
from typing import Any

from a2a_iac.addresses import key_of, kind_of
from a2a_iac.commands.deployed import hosts, roots, workflows_with
from a2a_iac.commands.export.folder import Folder
from a2a_iac.engine.ledger import entry as ledger
from a2a_iac.engine.state import Survey
from a2a_iac.kinds import KINDS
from a2a_iac.kit.export import Export
from a2a_iac.kit.markers import Column, fields_with
from a2a_iac.kit.reading import M
from a2a_iac.kit.spec import Entry, Model
from a2a_iac.policy.rules import unreachable
from a2a_iac.servicenow.calls import Record


def gather(
    survey: Survey, folder: Folder, stacks: set[str], named: Sequence[tuple[str, Record]], local: bool
) -> Export:
    """Everything, unless some are named. The entries of `stacks` keep their keys."""
    owners = ledger.owners(survey.live.client.read([ledger.every_query()])[0])

    def attempt() -> Export:
        found = Export(survey.live, lambda kind, view, record: KINDS[kind].read(view, record), owners, stacks)
        found.reserve(folder.entries, folder.records)
        for kind, record in named or _everything(survey):
            if (owner := found.owner(record)) and found.foreign(record):
                message = f'{owner.address} is left out: the stack "{owner.stack}" manages it.'
                found.warn(message, "Name that stack with --stack to export it.")
            else:
                found.add(kind, record)
        _finish(found, folder.stack, local)
        if not named:
            _name_unused(found)
        for _, record in named:
            if users := workflows_with(survey.live, record):
                message = f'these workflows use "{record.get("name")}": {users}.'
                found.warn(message, "Name them too, or export everything, to bring them along.")
        return found

    return survey.live.settle_whole(attempt)


def _everything(survey: Survey) -> Iterator[tuple[str, Record]]:
    for kind in (kind for kind in KINDS.values() if kind.stands_alone):
        for record in sorted(kind.find_all(survey.live), key=lambda record: record.get("name", "")):
            yield kind.name, record
    for address, record in (hosts(survey) | roots(survey)).items():
        yield kind_of(address), record


def _finish(found: Export, stack: str, local: bool) -> None:
    finished: set[str] = set()
    # Finishing one entry can bring in another, such as an async agent's callback.
    while waiting := [
        a for kind in KINDS for a in found.readings if kind_of(a) == kind and a not in finished
    ]:
        for address in waiting:
            entry = KINDS[kind_of(address)].export(found, address, found.entries[address])
            found.entries[address] = _with_common_keys(found, address, entry, local)
            _say_whose(found, address, stack)
        finished.update(waiting)


def _name_unused(found: Export) -> None:
    """Only of the A2A application's own tables: most aliases, for one, have nothing to do with agents."""
    met = {record["sys_id"] for record in found.records.values()}
    met |= {part["sys_id"] for each in found.readings.values() for part in each.records.values() if part}
    for kind in KINDS.values():
        if kind.stands_alone or not kind.roots[0].startswith("sn_aia_"):
            continue
        unused = [r for r in kind.find_all(found.live) if r["sys_id"] not in met and not found.foreign(r)]
        if names := sorted(f'"{record.get("name") or record.get("url")}"' for record in unused):
            message = f"no exported entry uses these {kind.section}: {', '.join(names)}."
            found.warn(message, "Declare them by hand if they are needed.")


def _say_whose(found: Export, address: str, stack: str) -> None:
    owner = found.owner(found.records[address])
    other = f'the stack "{owner.stack}" manages it' if owner and owner.stack != stack else ""
    if getattr(found.entries[address], "existing", False):
        cause = other or found.causes.get(address, "the stack does not manage it")
        message = f"it is written as `existing`, without its set-up: {cause}."
        found.warn(message, "Every instance must have it already.", address)
    elif other:
        found.warn(f"{other}.", "Have that stack apply `release: true` before this one adopts it.", address)


def _with_scheme(model: M, scheme: str) -> M:
    """A scheme is stored inside the secret, so only the ledger can tell it."""
    changes: dict[str, Any] = {k: _with_scheme(v, scheme) for k, v in model if isinstance(v, Model)}
    if "scheme" in type(model).model_fields:
        changes["scheme"] = scheme
    return model.model_copy(update=changes)


def _with_common_keys(found: Export, address: str, entry: Entry, local: bool) -> Entry:
    changes: dict[str, Any] = {}
    owner = found.owner(found.records[address])
    if owner and owner.address == address and not found.foreign(found.records[address]):
        changes["protect"] = owner.protect
        changes["labels"] = owner.labels
        changes["moved_from"] = key_of(owner.first_address) if owner.first_address != address else None
    if owner and (schemes := [mark["scheme"] for mark in owner.marks.values() if mark.get("scheme")]):
        entry = _with_scheme(entry, schemes[0])
    unmanaged = {name for name, column in fields_with(type(entry), Column) if column.unset == "unmanaged"}
    if getattr(entry, "name", None) == key_of(address) and "name" not in unmanaged:
        changes["name"] = None
    if not local and (codes := sorted({remark.finding.code for remark in unreachable(entry)})):
        changes["ignore"] = [*entry.ignore, *codes]
        found.warn(f"it is exported with `ignore: {codes}`.", "Review its URLs.", address)
    return entry.model_copy(update=changes)
