"""What loading gives the rest of the program."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from a2a_iac.findings import Finding, Refusal
from a2a_iac.kit.markers import needs_of
from a2a_iac.kit.spec import Entry
from a2a_iac.manifest.environment import Environment
from a2a_iac.manifest.nodes import Node
from a2a_iac.manifest.stack import Header, stack_of
from a2a_iac.policy import limits
from a2a_iac.policy.judge import Judge, forbidding
from a2a_iac.policy.limits import Policies
from a2a_iac.policy.sign_ins import SignInSecret, same_source, same_value
from a2a_iac.policy.spec import NO_POLICY, Policy
from a2a_iac.urls import is_loopback


@dataclass(frozen=True)
class Target:
    """One environment file: enough to sign in to its instance."""

    root: Path
    name: str
    environment: Environment
    imposed: Policy = NO_POLICY
    """The policy of `--policy`."""
    sign_ins: tuple[SignInSecret, ...] = ()
    """Those of every environment."""

    @property
    def policies(self) -> Policies:
        return {f"the policy of {self.name}": self.environment.policy, "the imposed policy": self.imposed}

    @property
    def local(self) -> bool:
        """Whether plain HTTP and local addresses are acceptable."""
        return self.environment.instance == "sandbox" or is_loopback(self.environment.instance)

    @property
    def site(self) -> str:
        """Equal for two environments that mean one instance."""
        if self.environment.instance != "sandbox":
            return self.environment.instance
        return os.path.realpath(self.root / (self.environment.data or f".a2a-iac/{self.name}.db"))

    def forbids(self, finding: Finding) -> bool:
        return finding.code in limits.CODES or bool(forbidding(self.policies, finding.code))

    def check_secrets(self, entries: Mapping[str, Entry]) -> None:
        """Refuses, by name or by value, a secret that signs in to an instance."""
        if found := same_source(self.root, entries, self.sign_ins) or same_value(
            self.root, entries, self.sign_ins
        ):
            raise Refusal(*found)

    def judge(self, entries: Mapping[str, Entry]) -> Judge:
        return Judge(self.policies, entries)


@dataclass(frozen=True)
class Project:
    """The manifests as resolved for one environment."""

    target: Target
    name: str
    """The stack's."""
    entries: Mapping[str, Entry]
    """By address, each after those that it links to. Inline entries are declared under their own kinds."""
    absent: Mapping[str, Entry]
    """By address: entries that are declared, but left out of this environment."""
    places: Mapping[str, str]
    """`file:line:column` by address."""
    nodes: Mapping[str, Node] = field(repr=False)
    """The entries as they were written, by address."""
    findings: tuple[Finding, ...] = ()
    """Warnings. Errors are raised."""
    origins: Mapping[str, Mapping[str, str]] = field(default_factory=dict, repr=False)
    """By the place of an error, where each variable is set that its value uses."""

    @cached_property
    def needs(self) -> dict[str, tuple[str, ...]]:
        return {address: needs_of(entry) for address, entry in self.entries.items()}

    @property
    def stack(self) -> Header:
        return stack_of(self.name, self.entries)

    def judge(self) -> Judge:
        return Judge(self.target.policies, self.entries, self._place_of)

    def _place_of(self, finding: Finding) -> str:
        """Where its entry is; or, for a name that finds no record, where that name was written."""
        if finding.code in ("not-found", "ambiguous"):
            for address in (*self.needs.get(finding.address, ()), finding.address):
                for node in self.nodes.get(address, Node(None, "")).texts():
                    if f'"{node.value}"' in finding.message:
                        return node.place
        return self.places.get(finding.address, "")
