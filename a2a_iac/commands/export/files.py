"""Lay the entries of an export out as files."""

import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from a2a_iac.addresses import key_of, kind_of
from a2a_iac.commands.export.folder import Folder
from a2a_iac.commands.sandbox import sandbox_data
from a2a_iac.kinds import SECTIONS
from a2a_iac.kit.export import missing_keys
from a2a_iac.kit.spec import Entry, as_data
from a2a_iac.manifest.folder import free_name
from a2a_iac.manifest.project import Target
from a2a_iac.manifest.stack import stack_of
from a2a_iac.manifest.write import dump


def manifest_files(
    folder: Folder, entries: Mapping[str, Entry], users: Mapping[str, list[str]]
) -> dict[str, str]:
    """An entry that stands alone gets a file, with what only it uses. The rest are shared."""
    first = "settings" if folder.begun else "stack"
    groups: dict[str, dict[str, Entry]] = defaultdict(dict, {} if folder.begun else {first: {}})
    for address, entry in entries.items():
        used_by = users[address]
        home = used_by[0] if len(used_by) == 1 and not SECTIONS[entry.kind].stands_alone else address
        section, stem = SECTIONS[kind_of(home)], "shared"
        if section.fixed_keys:
            stem = first
        elif section.stands_alone:
            stem = f"{section.section}/{key_of(home).lstrip('._').lower() or section.name}"
        groups[stem][address] = entry
    files: dict[str, str] = {}
    for stem, group in groups.items():
        data = as_data(stack_of(folder.stack, group))
        data = {"version": 1, **data} if stem == "stack" else {k: data[k] for k in data if k != "stack"}
        gaps = [
            f"# TODO: add `{key}` to {address}. The instance has none that could be exported.\n"
            for address, entry in group.items()
            for key in missing_keys(entry)
        ]
        files[free_name(folder.path, stem, files)] = "".join(gaps) + dump(data)
    return files


def environment_file(target: Target, directory: Path) -> str:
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
    return dump(data | ({"data": moved(sandbox_data(target))} if data["instance"] == "sandbox" else {}))
