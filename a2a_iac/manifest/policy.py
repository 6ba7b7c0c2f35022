"""Apply `ignore` and `policy.forbid` to findings."""

from collections.abc import Iterable
from dataclasses import replace

from a2a_iac.findings import Finding
from a2a_iac.manifest.project import Project
from a2a_iac.manifest.references import users
from a2a_iac.manifest.values import CODES

__all__ = ["CODES", "judge"]

# Going on without a card, or sending a credential wherever a card says, is not a matter of taste.
_NEVER_IGNORED = ("endpoint-origin", "card-unreachable")
_COVERED_BY_USERS = ("provider.", "alias.", "acl.", "callback.")


def judge(project: Project, findings: Iterable[Finding]) -> list[Finding]:
    """The findings that stand in this environment, once each, at their final level and with their place."""
    entries, used_by = project.entries(), users(project.needs)

    def ignored(code: str, address: str) -> bool:
        if address in entries and code in entries[address].ignore:
            return True
        covering = used_by.get(address, []) if address.startswith(_COVERED_BY_USERS) else []
        return bool(covering) and all(ignored(code, user) for user in covering)

    standing = []
    for finding in findings:
        binding = finding.code not in CODES or (finding.level == "error" and finding.code in _NEVER_IGNORED)
        if finding.code in project.target.environment.policy.forbid:
            hint = f"The policy of {project.target.name} forbids {finding.code}, whatever `ignore` says."
            if not finding.hint.endswith(hint):
                finding = replace(finding, level="error", hint=f"{finding.hint} {hint}".lstrip())
        elif not binding and ignored(finding.code, finding.address):
            continue
        standing.append(replace(finding, place=finding.place or project.places.get(finding.address, "")))
    return list(dict.fromkeys(standing))
