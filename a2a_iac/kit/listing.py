"""An agent as the reports draw it, and as `status` lists it."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class AgentLine:
    address: str
    endpoint: str = ""
    access: str = ""
    active: bool = False
    action: str = ""
    members: tuple[str, ...] = ()
    """Those that it calls instead of an endpoint, each by its address if it has one."""


@dataclass(frozen=True)
class RecentRun:
    time: str
    ending: str
    link: str


@dataclass(frozen=True)
class RecentCall:
    time: str
    ending: str


@dataclass
class AgentStatus:
    address: str = ""
    drift: str = ""
    changed_by: str | None = None
    changed_on: str | None = None
    name: str = ""
    sys_id: str = ""
    active: bool = False
    mode: str = ""
    access: str = ""
    card_version: str = ""
    link: str = ""
    card_url: str = ""
    execution_url: str = ""
    runs: list[RecentRun] | None = field(default_factory=list)
    """Latest first; None where the history cannot be read."""
    endpoint: str = ""
    calls: list[RecentCall] | None = field(default_factory=list)
    """The instance's own to the endpoint, latest first; None where its log cannot be read."""
