"""Check valid entries alone and together, and place each finding at its line."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from a2a_iac.addresses import key_of
from a2a_iac.findings import Finding, error
from a2a_iac.kit.build import first_address
from a2a_iac.kit.kind import Remark
from a2a_iac.kit.markers import Column, Path, Unique, marked
from a2a_iac.kit.spec import Entry
from a2a_iac.manifest.compose import Draft
from a2a_iac.manifest.project import Project
from a2a_iac.policy.rules import remarks
from a2a_iac.policy.sign_ins import same_source


def check(project: Project, draft: Draft) -> Iterator[Finding]:
    entries, target = project.entries, project.target
    for finding, path in (
        *remarks(target.root, entries, target.policies, local=target.local),
        *(Remark(finding, ("auth",)) for finding in same_source(target.root, entries, target.sign_ins)),
        *_clashes(entries, draft.places),
        *_moves({**entries, **project.absent}, draft),
    ):
        address, hint = finding.address, finding.hint
        node = draft.nodes[address].nearest(path)
        if address in draft.added and finding.code == "manifest" and not path:
            # An incomplete entry that only an override declares is most often a misspelt key.
            hint = draft.suggest(address, hint, draft.added)
        yield replace(
            finding, place=draft.places[address] if node is draft.nodes[address] else node.place, hint=hint
        )


def _identities(address: str, entry: Entry) -> Iterator[tuple[str, str, Path]]:
    """What the instance tells records of a kind apart by: its label, its value, and its path."""
    unmanaged = {path for path, _, column in marked(entry, Column) if column.unset == "unmanaged"}
    for path, value, unique in marked(entry, Unique):
        if value or path not in unmanaged:
            yield unique.label, unique.spelling((value or key_of(address)).strip()), path


def _clashes(entries: Mapping[str, Entry], places: Mapping[str, str]) -> Iterator[Remark]:
    first: dict[tuple[str, str, str], str] = {}
    for address, entry in entries.items():
        # Records that already share a name can each be adopted by sys_id.
        chosen = entry.adopt if isinstance(entry.adopt, str) else ""
        for label, value, path in _identities(address, entry):
            other = first.setdefault((entry.kind, label, value + chosen), address)
            if other != address and not all(getattr(e, "existing", False) for e in (entry, entries[other])):
                hint = f"Change the `{path[-1]}` of one, or keep a single entry."
                if label.lower() != path[-1]:
                    hint = f'Both names become "{value}" on the instance: change one.'
                yield Remark(
                    error("manifest", f"has the same {label} as {other} ({places[other]}).", hint, address),
                    path,
                )
                break


def _moves(entries: Mapping[str, Entry], draft: Draft) -> Iterator[Remark]:
    first: dict[str, str] = {}
    for address, entry in entries.items():
        if entry.moved_from is None:
            continue
        old = first_address(address, entry)
        if old in draft.nodes:
            message = f"`moved_from` names {old}, a key that is in use ({draft.places[old]})."
        elif (other := first.setdefault(old, address)) != address:
            message = f'{other} ({draft.places[other]}) also moved from "{entry.moved_from}".'
        else:
            continue
        hint = "An old key seeds its records' ids for good, so only one entry can have it."
        yield Remark(error("manifest", message, hint, address), ("moved_from",))
