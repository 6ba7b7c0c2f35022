"""Check the manifests with no network and no secrets."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from a2a_iac.findings import Finding
from a2a_iac.manifest.load import load_projects
from a2a_iac.manifest.write import plain
from a2a_iac.policy.spec import Policy
from a2a_iac.results import versioned


@dataclass(frozen=True)
class Validation:
    environments: dict[str, dict[str, Any]]
    """With `show`, the resolved manifests of each."""
    findings: list[Finding]

    @versioned
    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def validate(
    root: Path, env: str | None, variables: Mapping[str, str], imposed: Policy, *, show: bool
) -> Validation:
    projects = load_projects(root, env, variables, imposed=imposed)
    return Validation(
        {project.target.name: plain(project.stack) if show else {} for project in projects},
        list(dict.fromkeys(finding for project in projects for finding in project.findings)),
    )
