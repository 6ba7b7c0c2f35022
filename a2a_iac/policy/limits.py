"""The rules that only a policy brings. They take plain values, so they suit records as well as entries."""

from collections.abc import Iterator, Mapping

from a2a_iac.findings import Finding, error
from a2a_iac.hosts import host_of, is_listed
from a2a_iac.policy.spec import Policy

Policies = Mapping[str, Policy]
"""Each under the words that name it in a message: "the policy of prod". All of them must be met."""

CODES = ("host-not-allowed", "label-missing")


def host_findings(policies: Policies, url: str, what: str, address: str = "") -> Iterator[Finding]:
    """`what` names the URL: "the endpoint"."""
    for name, policy in policies.items():
        if policy.hosts is not None and not is_listed(url, policy.hosts):
            message = f"{what} is on {host_of(url)}, a host that {name} does not allow."
            hint = f"It allows {', '.join(policy.hosts) or 'none'}. Use one of those, or have the host added."
            yield error("host-not-allowed", message, hint, address)


def label_findings(policies: Policies, labels: Mapping[str, str], address: str = "") -> Iterator[Finding]:
    for name, policy in policies.items():
        if missing := [key for key in policy.require_labels if key not in labels]:
            example = ", ".join(f"{key}: ..." for key in missing)
            message = f"{name} requires a label that it lacks: {', '.join(missing)}."
            yield error("label-missing", message, f"Add `labels: {{{example}}}`.", address)
