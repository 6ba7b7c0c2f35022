"""Write manifest files, for `init` and `export`. Neither ever replaces a file."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from a2a_iac.findings import Finding, Refusal, error
from a2a_iac.manifest.schema import schema_text


@dataclass(frozen=True)
class Written:
    files: list[Path]
    findings: list[Finding]

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"files": [str(path) for path in self.files]}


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
