"""What loading gives the rest of the program."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from a2a_iac.findings import Finding
from a2a_iac.manifest.models import SECTIONS, Entry, Environment, Stack


@dataclass(frozen=True)
class Target:
    """One environment file: enough to sign in to its instance."""

    root: Path
    name: str
    environment: Environment

    @property
    def local(self) -> bool:
        """Whether plain HTTP and local addresses are acceptable."""
        from a2a_iac.urls import is_loopback

        return self.environment.instance == "sandbox" or is_loopback(self.environment.instance)


@dataclass(frozen=True)
class Project:
    """The manifests as resolved for one environment."""

    target: Target
    stack: Stack
    absent: Mapping[str, Entry]
    """By address: entries that are declared, but left out of this environment."""
    needs: Mapping[str, tuple[str, ...]]
    """For each address in the stack, the addresses that it refers to."""
    places: Mapping[str, str]
    """`file:line:column` by address."""
    findings: tuple[Finding, ...]
    """Warnings. Errors are raised."""

    def entries(self) -> dict[str, Entry]:
        return {
            f"{kind}.{key}": entry
            for kind, section in SECTIONS.items()
            for key, entry in getattr(self.stack, section).items()
        }
