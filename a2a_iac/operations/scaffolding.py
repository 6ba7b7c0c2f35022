"""Write manifest files, for `init` and `export`. Neither ever replaces a file."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from a2a_iac.findings import Finding, Refusal, error, warning
from a2a_iac.manifest.load import environment_names, load_project, stack_name
from a2a_iac.manifest.models import SECTIONS
from a2a_iac.manifest.project import Target
from a2a_iac.manifest.schema import schema_text
from a2a_iac.manifest.write import dump
from a2a_iac.operations.exporting import group, read_export
from a2a_iac.operations.instance import Instance
from a2a_iac.operations.sandboxing import sandbox_data

_DEFAULTS = {
    "mode": "sync",
    "active": True,
    "access": "roles",
    "header": "Authorization",
    "auth": {"type": "none"},
}


def write_files(directory: Path, files: Mapping[str, str]) -> list[Path]:
    """Each YAML file is pointed at a schema that is written beside it, for the YAML language server."""
    if taken := [directory / name for name in files if (directory / name).exists()]:
        raise Refusal(
            *(
                error("exists", f"{path} already exists.", "Move it, or choose another directory.")
                for path in taken
            )
        )
    for name, text in files.items():
        schema = "environment.schema.json" if name.startswith("environments/") else "manifest.schema.json"
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            f"# yaml-language-server: $schema={'../' * name.count('/')}{schema}\n{text}", encoding="utf-8"
        )
        if not (directory / schema).exists():
            (directory / schema).write_text(
                schema_text(environment=schema.startswith("environment")), encoding="utf-8"
            )
    return [directory / name for name in files]


def _tidy(entry: Mapping[str, Any]) -> dict[str, Any]:
    """Without defaults."""
    kept = {key: value for key, value in entry.items() if value != _DEFAULTS.get(key) and value is not None}
    kept = {key: _tidy(value) if isinstance(value, dict) else value for key, value in kept.items()}
    return {
        key: value
        for key, value in kept.items()
        if value not in ([], {}) and (value is not False or key == "active")
    }


def export(
    instance: Instance, directory: Path, names: Sequence[str], stack: str | None
) -> tuple[list[Path], list[Finding]]:
    target = instance.target
    if stack_name(directory):
        raise Refusal(
            error("exists", f"{directory} already holds a stack.", "Export into another directory.")
        )
    if stack and not re.fullmatch(r"[\w.-]+", stack, re.ASCII):
        raise Refusal(
            error("usage", f'"{stack}" cannot name a stack.', "Use letters, digits, `_`, `-` and `.`.")
        )
    current = stack_name(target.root)
    name = stack or current or "agents"
    found, settings = read_export(instance, name, {name, current or name}, names)
    files = {"stack.yaml": dump({"version": 1, "stack": name} | ({"settings": settings} if settings else {}))}
    for file, addresses in group(found.entries).items():
        sections: dict[str, dict[str, Any]] = {section: {} for section in SECTIONS.values()}
        for address in addresses:
            kind, _, key = address.partition(".")
            sections[SECTIONS[kind]][key] = _tidy(found.entries[address])
        files[file] = dump({section: entries for section, entries in sections.items() if entries})
    if not (directory.is_dir() and target.name in environment_names(directory)):
        files[f"environments/{target.name}.yaml"] = dump(_environment(target, directory))
    paths, findings = write_files(directory, files), found.findings
    if name == current and names:
        message = f'these manifests bear the name of the stack "{name}", but hold only a part of it.'
        findings.append(
            warning("export", message, "Merge them into its manifests, or pass --stack for a new one.")
        )
    try:
        load_project(directory, target.name)
    except Refusal as refusal:
        findings += [
            warning("export", f.message, f"Edit this before use. {f.hint}", f.address, f.place)
            for f in refusal.findings
        ]
    return paths, findings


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
