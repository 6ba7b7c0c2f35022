"""Export an instance into a new manifest directory, or add to one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from a2a_iac.addresses import kind_of
from a2a_iac.commands.columns.examine import examine
from a2a_iac.commands.deployed import by_name
from a2a_iac.commands.export.carry import carry
from a2a_iac.commands.export.files import environment_file, manifest_files
from a2a_iac.commands.export.folder import Folder, read_folder
from a2a_iac.commands.export.gather import gather
from a2a_iac.commands.export.url_secrets import withhold_url_secrets
from a2a_iac.commands.instance import Instance
from a2a_iac.findings import Finding, Refusal, error, warning
from a2a_iac.kinds import SECTIONS
from a2a_iac.kit.export import Export
from a2a_iac.kit.markers import needs_of
from a2a_iac.kit.spec import Entry, as_data
from a2a_iac.manifest.folder import Written, write_files
from a2a_iac.manifest.load import check_stack_name, environment_names, load_project, stack_name


@dataclass(frozen=True)
class Exported(Written):
    next: list[str]
    """The arguments of the command to run next."""


def export(
    instance: Instance, directory: Path, names: Sequence[str], stack: str | None, variables: Mapping[str, str]
) -> Exported:
    target, current = instance.target, stack_name(instance.target.root)
    name = _stack(directory, stack, current)
    survey = instance.survey(name)
    folder = read_folder(directory, name, instance, survey, variables)
    named = by_name(survey, names) if names else []
    found = gather(survey, folder, {name, current or name}, named, target.local)
    carry(found, examine(survey, instance.dictionary, found), folder.entries)
    withhold_url_secrets(found)
    entries = _new_entries(found, folder)
    files = manifest_files(folder, entries, found.users)
    if not (directory.is_dir() and target.name in environment_names(directory)):
        files[f"environments/{target.name}.yaml"] = environment_file(target, directory)
    paths = write_files(directory, files)
    findings = [each for each in dict.fromkeys(found.findings) if each.address not in folder.entries]
    if known := [a for a in found.readings if a in folder.entries and SECTIONS[kind_of(a)].stands_alone]:
        message = f"the manifests already declare {', '.join(known)}, so that is left as it is written."
        findings.append(warning("export", message, "The plan shows where this instance differs."))
    to_edit = _reloaded(directory, target.name, variables, entries)
    command = ["validate" if to_edit else "plan", "-f", str(directory), "-e", target.name]
    if rest := sorted({each.address for each in survey.ledger.values()} - {*entries, *folder.entries}):
        message = (
            f'the stack "{name}" also has {", ".join(rest)}, which a plan of all of {directory} would delete.'
        )
        hint = "Keep to `--only`, or export the rest too: run this again without --agent."
        findings.append(warning("export", message, hint))
        only = [f"--only={a}" for a in found.readings if not found.users[a]]
        command = [*command, *only] if only and not to_edit else ["validate", *command[1:]]
    return Exported(paths, [*findings, *to_edit], command)


def _stack(directory: Path, asked: str | None, current: str | None) -> str:
    if asked:
        check_stack_name(asked)
    held = stack_name(directory)
    if held and asked and held != asked:
        message = f'{directory} already holds a stack, "{held}".'
        raise Refusal(
            error("exists", message, "Leave out --stack to add to it, or choose another directory.")
        )
    return held or asked or current or "agents"


def _new_entries(found: Export, folder: Folder) -> dict[str, Entry]:
    """Without those that the folder declares, and what only they use."""
    used = {need for entry in found.entries.values() for need in needs_of(entry)}
    waiting = [
        a
        for a, e in found.entries.items()
        if a not in used or SECTIONS[e.kind].stands_alone or SECTIONS[e.kind].fixed_keys
    ]
    new = set()
    while waiting:
        address = waiting.pop()
        if address in found.entries and address not in folder.entries and address not in new:
            new.add(address)
            waiting += needs_of(found.entries[address])
    return {address: entry for address, entry in found.entries.items() if address in new}


def _reloaded(
    directory: Path, environment: str, variables: Mapping[str, str], entries: Mapping[str, Entry]
) -> list[Finding]:
    """What keeps the files from saying what was exported."""
    try:
        loaded = load_project(directory, environment, variables).entries
    except Refusal as refusal:
        return [
            warning("export", f.message, f"Edit this before use. {f.hint}", f.address, f.place)
            for f in refusal.findings
        ]
    found = []
    for address in sorted(entries.keys() & loaded.keys()):
        if added := sorted(as_data(loaded[address]).keys() - as_data(entries[address]).keys()):
            message = f"the stack's defaults give it `{'`, `'.join(added)}`, which the instance does not."
            found.append(warning("export", message, "Write the value that it should have.", address))
    return found
