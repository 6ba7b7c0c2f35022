"""What a kind is given to reach agents, token endpoints and callbacks from this machine."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import httpx

from a2a_iac.findings import Finding


@dataclass(frozen=True)
class Caller:
    http: httpx.Client
    """It carries none of the instance's credentials."""
    root: Path
    """The manifest directory, to which secret files and card files are relative."""
    instance_url: str
    local: bool
    """Whether plain HTTP and local addresses are acceptable."""
    pool: ThreadPoolExecutor
    judge: Callable[[Iterable[Finding]], list[Finding]]
    """Applies `ignore` and the policy."""
