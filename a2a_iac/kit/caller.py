"""What a kind is given to reach agents, token endpoints and callbacks from this machine."""

from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import httpx

from a2a_iac.cards.card import VERSIONS
from a2a_iac.findings import Finding
from a2a_iac.kit.consent import Consent


class Caller(NamedTuple):
    http: httpx.Client
    """It carries none of the instance's credentials, and refuses hosts that the policy does not allow."""
    root: Path
    """The manifest directory, to which secret files and card files are relative."""
    instance_url: str
    local: bool
    """Whether plain HTTP and local addresses are acceptable."""
    pool: ThreadPoolExecutor
    judge: Callable[[Iterable[Finding]], list[Finding]]
    """Applies `ignore` and the policy."""
    consent: Consent
    """To be asked before a secret is sent, by all but an apply that is confirmed."""
    versions: Collection[str] = VERSIONS
    """Those of A2A that the instance speaks."""
