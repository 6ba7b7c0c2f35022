"""Check the manifests with no network and no secrets."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from a2a_iac.findings import Finding
from a2a_iac.kit.spec import as_data
from a2a_iac.manifest.environment import Environment
from a2a_iac.manifest.load import load_projects
from a2a_iac.manifest.write import plain
from a2a_iac.policy.spec import Policy
from a2a_iac.results import versioned


@dataclass(frozen=True)
class Validation:
    environments: dict[str, dict[str, Any]]
    """With `show`, the resolved manifests of each."""
    findings: list[Finding]
    targets: dict[str, dict[str, Any]]
    """With `show`, what each environment's file resolves to, apart from what it does to the manifests."""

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
        {project.target.name: _target(project.target.environment) for project in projects if show},
    )


def _target(environment: Environment) -> dict[str, Any]:
    return {
        key: value
        for key, value in as_data(environment).items()
        if key not in ("extends", "vars", "overrides")
    }
