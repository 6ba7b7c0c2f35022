"""What the directory that an export writes to declares already."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from a2a_iac.commands.instance import Instance
from a2a_iac.commands.resources import located
from a2a_iac.engine.state import Survey
from a2a_iac.kit.build import Context, Facts
from a2a_iac.kit.spec import Entry
from a2a_iac.manifest.load import environment_names, load_project, stack_name
from a2a_iac.servicenow.calls import Record


@dataclass(frozen=True)
class Folder:
    path: Path
    stack: str
    begun: bool = False
    entries: dict[str, Entry] = field(default_factory=dict)
    records: dict[str, Record] = field(default_factory=dict)
    """By address, the record on this instance that an entry stands for."""


def read_folder(
    path: Path, stack: str, instance: Instance, survey: Survey, variables: Mapping[str, str]
) -> Folder:
    if not stack_name(path):
        return Folder(path, stack)
    names, own = environment_names(path), instance.target.name
    project = load_project(path, own if own in names or not names else names[0], variables)
    records = located(Context(stack, project.entries, instance.dictionary, survey, Facts()), project.places)
    return Folder(path, stack, True, {**project.absent, **project.entries}, records)
