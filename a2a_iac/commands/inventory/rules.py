"""Hold what is on an instance against the policies. `ignore` plays no part: it loosens no policy."""

from collections.abc import Iterator, Mapping

from a2a_iac.commands.inventory.survey import Found
from a2a_iac.findings import Finding, warning
from a2a_iac.kit.inventory import Destination
from a2a_iac.manifest.project import Target
from a2a_iac.policy.limits import label_findings
from a2a_iac.policy.rules import url_findings
from a2a_iac.urls import is_url, reach_findings

_CHECKED = ("acl-public", "url-secret", "endpoint-insecure", "endpoint-private", "held")
"""The codes of `forbid` that records alone can show."""


def breaches(target: Target, found: Found, labels: Mapping[str, str] | None, held: str) -> Iterator[Finding]:
    """All that a policy could forbid. `labels` is None where the ledger could not be read."""
    for destination in found.profile.destinations:
        yield from _of_url(target, destination)
    if found.kind.stands_alone and labels is not None:
        yield from label_findings(target.policies, labels)
    if found.profile.public:
        yield warning("acl-public", "anyone can use it, without signing in.", "Limit its ACL to roles.")
    if held:
        yield warning("held", f"{held}.", "Enable it, or have its manifests switch it off.")


def _of_url(target: Target, destination: Destination) -> Iterator[Finding]:
    url, called, behind_firewall = destination
    yield from url_findings(target.policies, url, called.what)
    if is_url(url) and not target.local:
        yield from reach_findings(url, called.what, may_be_private=behind_firewall and called.routed)


def unchecked(target: Target) -> Iterator[Finding]:
    forbidden = {code for policy in target.policies.values() for code in policy.forbid}
    if codes := sorted(forbidden.difference(_CHECKED)):
        message = f"the policy forbids {', '.join(codes)}, which an inventory cannot check."
        yield warning("inventory", message, "Only a stack's own plan or apply finds those.")
