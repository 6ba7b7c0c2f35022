"""Which credentials an apply has to try, and how a trial's findings are told."""

from collections.abc import Callable
from dataclasses import replace

from a2a_iac.findings import Finding
from a2a_iac.kit.markers import needs_of
from a2a_iac.kit.trial import Attempt, Pending


def is_new(pending: Pending, address: str, root: str) -> bool:
    """Whether the entry will sign in another way, or elsewhere. An edit of its `root` alone is neither."""
    addresses = (address, *needs_of(pending.entries[address]))
    return any(edit.table != root for each in addresses for edit in pending.edits.get(each, ()))


def attempt(address: str, call: Callable[[], list[Finding]]) -> Attempt:
    return lambda: [_told(finding, address) for finding in call()]


def _told(finding: Finding, address: str) -> Finding:
    if finding.level == "error":
        finding = replace(finding, hint=f"{finding.hint} Nothing was changed.")
    return replace(finding, address=address)
