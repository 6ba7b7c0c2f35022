"""What a kind tells `inventory` of one of its roots, however broken that is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from a2a_iac.kit.markers import Called, marked
from a2a_iac.kit.spec import Model
from a2a_iac.servicenow.calls import Record

Listing = Literal["agents", "workflows", "clients", "callbacks"]


class Destination(NamedTuple):
    """A URL that the instance calls."""

    url: str
    called: Called
    behind_firewall: bool = False


@dataclass(frozen=True, kw_only=True)
class Profile:
    listing: Listing
    name: str
    active: bool
    records: Iterable[Record | None]
    """All that it is made of. The latest write to any of them is its last change."""
    direction: Literal["outbound", "inbound", ""] = ""
    endpoint: str = ""
    destinations: Sequence[Destination] = ()
    auth: str = ""
    access: str = ""
    no_acl: bool = False
    public: bool = False
    channels: Sequence[str] = ()
    agent_id: str = ""
    """The agent that a workflow would have as its member."""
    lacks: Sequence[str] = ()
    """What it needs and does not have, such as "a card"."""


def destinations(model: Model, *, behind_firewall: bool = False) -> list[Destination]:
    return [Destination(url, called, behind_firewall) for _, url, called in marked(model, Called) if url]
