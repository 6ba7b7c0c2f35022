"""Write manifests for what is on an instance."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from a2a_iac.addresses import key_of, kind_of
from a2a_iac.commands.deployed import roots
from a2a_iac.commands.instance import Instance
from a2a_iac.commands.sandbox import sandbox_data
from a2a_iac.engine.ledger import entry as ledger
from a2a_iac.engine.state import Survey
from a2a_iac.findings import Finding, Refusal, did_you_mean, error, warning
from a2a_iac.kinds import KINDS, SECTIONS
from a2a_iac.kit.export import Export
from a2a_iac.kit.markers import Column, fields_with
from a2a_iac.kit.reading import View
from a2a_iac.kit.spec import Entry, as_data
from a2a_iac.kit.values import KEY
from a2a_iac.manifest.folder import Written, write_files
from a2a_iac.manifest.load import environment_names, load_project, stack_name
from a2a_iac.manifest.project import Target
from a2a_iac.manifest.stack import stack_of
from a2a_iac.manifest.write import dump
from a2a_iac.policy.rules import unreachable
from a2a_iac.servicenow.calls import Record


def export(instance: Instance, directory: Path, names: Sequence[str], stack: str | None) -> Written:
    target = instance.target
    if stack_name(directory):
        raise Refusal(
            error("exists", f"{directory} already holds a stack.", "Export into another directory.")
        )
    if stack and not KEY.fullmatch(stack):
        raise Refusal(
            error("usage", f'"{stack}" cannot name a stack.', "Use letters, digits, `_`, `-` and `.`.")
        )
    current = stack_name(target.root)
    name = stack or current or "agents"
    survey = instance.survey(name)
    owners = ledger.owners(instance.client.read([ledger.every_query()])[0])
    found = survey.live.settle_whole(
        lambda: _gather(survey, owners, {name, current or name}, names, target.local)
    )
    _check_names(survey, names)
    files = _files(name, found)
    if not (directory.is_dir() and target.name in environment_names(directory)):
        files[f"environments/{target.name}.yaml"] = dump(_environment(target, directory))
    paths, findings = write_files(directory, files), found.findings
    if name == current and names:
        message = f'these manifests bear the name of the stack "{name}", but hold only a part of it.'
        findings.append(
            warning("export", message, "Merge them into its manifests, or pass --stack for a new one.")
        )
    return Written(paths, [*findings, *_left_to_edit(directory, target.name)])


def _named(survey: Survey) -> Iterator[tuple[str, str, Record]]:
    """The kind, name and root of everything that `--agent` can name."""
    anonymous = View(survey.live, lambda kind, record: "")
    for kind in (kind for kind in KINDS.values() if kind.status):
        for record in kind.find_all(survey.live):
            yield kind.name, kind.read(anonymous, record).entry.name or "", record


def _check_names(survey: Survey, names: Sequence[str]) -> None:
    known = survey.live.settle(lambda: [name for _, name, _ in _named(survey)]) if names else []
    hint = "Give the agent's name as Studio shows it."
    unknown = [name for name in names if name.casefold() not in map(str.casefold, known)]
    if unknown:
        raise Refusal(
            *(error("not-found", f'no agent is named "{n}".', did_you_mean(n, known, hint)) for n in unknown)
        )


def _gather(
    survey: Survey, owners: Mapping[str, ledger.Entry], stacks: set[str], names: Sequence[str], local: bool
) -> Export:
    found = Export(survey.live, lambda kind, view, record: KINDS[kind].read(view, record), owners, stacks)
    if names:
        for kind, name, record in _named(survey):
            if name.casefold() in map(str.casefold, names):
                found.add(kind, record)
    else:
        _add_everything(survey, found)
    finished: set[str] = set()
    # Finishing one entry can bring in another, such as an async agent's callback.
    while waiting := [
        a for kind in KINDS for a in found.readings if kind_of(a) == kind and a not in finished
    ]:
        for address in waiting:
            entry = KINDS[kind_of(address)].export(found, address, found.entries[address])
            found.entries[address] = _with_common_keys(found, address, entry, local)
        finished.update(waiting)
    return found


def _add_everything(survey: Survey, found: Export) -> None:
    for kind in (kind for kind in KINDS.values() if kind.stands_alone):
        for record in sorted(kind.find_all(survey.live), key=lambda record: record.get("name", "")):
            if not found.foreign(record):
                found.add(kind.name, record)
            elif owner := found.owner(record):
                message = f'{owner.address} is left out: the stack "{owner.stack}" manages it.'
                found.warn(message, "Name that stack with --stack to export it.")
    for address, record in roots(survey).items():
        found.add(kind_of(address), record)


def _with_common_keys(found: Export, address: str, entry: Entry, local: bool) -> Entry:
    changes: dict[str, Any] = {}
    owner = found.owner(found.records[address])
    if owner and owner.address == address and not found.foreign(found.records[address]):
        changes["protect"] = owner.protect
        changes["moved_from"] = key_of(owner.first_address) if owner.first_address != address else None
    unmanaged = {name for name, column in fields_with(type(entry), Column) if column.unset == "unmanaged"}
    if getattr(entry, "name", None) == key_of(address) and "name" not in unmanaged:
        changes["name"] = None
    if not local and (codes := sorted({remark.finding.code for remark in unreachable(entry)})):
        changes["ignore"] = [*entry.ignore, *codes]
        found.warn(f"it is exported with `ignore: {codes}`.", "Review its URLs.", address)
    return entry.model_copy(update=changes)


def _files(stack: str, found: Export) -> dict[str, str]:
    """An entry that stands alone gets a file, with what only it uses. The rest are shared."""
    groups: dict[str, dict[str, Entry]] = defaultdict(dict, {"stack.yaml": {}})
    for address, entry in found.entries.items():
        users = found.users[address]
        home = users[0] if len(users) == 1 and not SECTIONS[entry.kind].stands_alone else address
        section, name = SECTIONS[kind_of(home)], "shared.yaml"
        if section.fixed_keys:
            name = "stack.yaml"
        elif section.stands_alone:
            name = f"{section.section}/{key_of(home).lstrip('.').lower()}.yaml"
        groups[name][address] = entry
    files = {}
    for name, entries in groups.items():
        data = as_data(stack_of(stack, entries))
        files[name] = dump(
            {"version": 1, **data} if name == "stack.yaml" else {k: data[k] for k in data if k != "stack"}
        )
    return files


def _left_to_edit(directory: Path, environment: str) -> list[Finding]:
    try:
        load_project(directory, environment)
    except Refusal as refusal:
        return [
            warning("export", f.message, f"Edit this before use. {f.hint}", f.address, f.place)
            for f in refusal.findings
        ]
    return []


def _environment(target: Target, directory: Path) -> dict[str, Any]:
    def moved(path: Path) -> str:
        return Path(
            os.path.relpath(path, directory)
            if path.resolve().drive == directory.resolve().drive
            else path.resolve()
        ).as_posix()

    data = target.environment.model_dump(exclude_defaults=True, exclude={"vars", "overrides"})
    for holder in (data.get("auth"), data.get("elevation")):
        for secret in holder.values() if isinstance(holder, dict) else ():
            if (
                isinstance(secret, dict)
                and "file" in secret
                and not Path(secret["file"]).expanduser().is_absolute()
            ):
                secret["file"] = moved(target.root / secret["file"])
    return data | ({"data": moved(sandbox_data(target))} if data["instance"] == "sandbox" else {})
