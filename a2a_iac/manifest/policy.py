"""Apply `ignore` and `policy.forbid` to findings."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from a2a_iac.findings import Finding
from a2a_iac.manifest.project import Project
from a2a_iac.manifest.references import users
from a2a_iac.manifest.values import CODES

# Going on without a card, or sending a credential wherever a card says, is not a matter of taste.
_NEVER_IGNORED = ("endpoint-origin", "card-unreachable")
_COVERED_BY_USERS = ("provider.", "alias.", "acl.", "callback.")


def judge_of(project: Project) -> Callable[[Iterable[Finding]], list[Finding]]:
    """A function that gives the findings which stand here: once each, with their level and place."""
    entries, used_by = project.entries(), users(project.needs)

    def accepts(address: str, code: str) -> bool:
        return address in entries and code in entries[address].ignore

    def ignored(code: str, address: str) -> bool:
        # What is said of an agent's card or endpoint may as well be accepted where those are declared.
        sources = [
            need for need in project.needs.get(address, ()) if need.startswith(("provider.", "alias."))
        ]
        if accepts(address, code) or (
            address.startswith("agent.") and any(accepts(s, code) for s in sources)
        ):
            return True
        covering = used_by.get(address, []) if address.startswith(_COVERED_BY_USERS) else []
        return bool(covering) and all(
            accepts(user, code) or (not user.startswith("agent.") and ignored(code, user))
            for user in covering
        )

    def judge(findings: Iterable[Finding]) -> list[Finding]:
        standing = []
        for finding in findings:
            binding = finding.code not in CODES or (
                finding.level == "error" and finding.code in _NEVER_IGNORED
            )
            if finding.code in project.target.environment.policy.forbid:
                hint = f"The policy of {project.target.name} forbids {finding.code}, whatever `ignore` says."
                if not finding.hint.endswith(hint):
                    finding = replace(finding, level="error", hint=f"{finding.hint} {hint}".lstrip())
            elif not binding and ignored(finding.code, finding.address):
                continue
            standing.append(replace(finding, place=finding.place or project.places.get(finding.address, "")))
        return list(dict.fromkeys(standing))

    return judge
