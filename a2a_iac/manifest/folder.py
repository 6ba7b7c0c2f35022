"""Write manifest files, for `init` and `export`. Neither ever replaces a file."""

import re
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path
from typing import Any

from a2a_iac.findings import Finding, Refusal, error
from a2a_iac.manifest.schema import schema_text
from a2a_iac.results import versioned

# Windows takes these for devices, whatever follows the dot.
_RESERVED = re.compile(r"(?:^|(?<=/))(?:con|prn|aux|nul|com\d|lpt\d)(?=\.)", re.IGNORECASE)


@dataclass(frozen=True)
class Written:
    files: list[Path]
    findings: list[Finding]

    @versioned
    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"files": [str(path) for path in self.files]}


def write_files(directory: Path, files: Mapping[str, str]) -> list[Path]:
    """All or none. Each YAML file is pointed at a schema beside it, for the YAML language server."""
    texts, schemas = {}, {}
    for name, text in files.items():
        environment = name.startswith("environments/")
        schema = "environment.schema.json" if environment else "manifest.schema.json"
        # An environment is called after its file, so that name has to stay.
        path = directory / (name if environment else _portable(name))
        texts[path] = f"# yaml-language-server: $schema={'../' * name.count('/')}{schema}\n{text}"
        if directory / schema not in schemas and not (directory / schema).exists():
            schemas[directory / schema] = schema_text(environment=environment)
    if taken := [path for path in texts if _exists(path)]:
        hint = "Move it, or choose another directory."
        raise Refusal(*(error("exists", f"{path} already exists.", hint) for path in taken))
    _create(texts | schemas)
    return list(texts)


def free_name(directory: Path, stem: str, chosen: Collection[str]) -> str:
    """A name for a new YAML file that differs by more than case from those on disk and those chosen."""
    names = (_portable(f"{stem}.yaml" if number == 1 else f"{stem}-{number}.yaml") for number in count(1))
    taken = {name.casefold() for name in chosen}
    return next(name for name in names if name.casefold() not in taken and not _exists(directory / name))


def _portable(name: str) -> str:
    return _RESERVED.sub(r"\g<0>_", name)


def _exists(path: Path) -> bool:
    """As Windows and macOS would see it."""
    return any(other.name.casefold() == path.name.casefold() for other in path.parent.glob("*"))


def _create(texts: Mapping[Path, str]) -> None:
    """Half a stack would block the next attempt, so a failure takes back what was made."""
    with ExitStack() as undo:
        for path, text in texts.items():
            for folder in reversed(path.parents):
                if not folder.exists():
                    folder.mkdir()
                    undo.callback(folder.rmdir)
            with path.open("x", encoding="utf-8") as file:
                undo.callback(path.unlink)
                file.write(text)
        undo.pop_all()
