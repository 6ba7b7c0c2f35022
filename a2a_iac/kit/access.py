"""Whom a resource lets in, and whether a change lets in more."""

from dataclasses import dataclass, field
from typing import NamedTuple

from a2a_iac.servicenow.calls import Record

ANYONE = ("anyone",)
SIGNED_IN = (*ANYONE, "signed in")
ROLE_HOLDERS = (*SIGNED_IN, "with a role")
OUTSIDE = ("outside the instance",)


@dataclass(frozen=True)
class Grant:
    """One way in."""

    who: tuple[str, ...]
    """A path from a wide group to a narrow one, such as (*ROLE_HOLDERS, "itil")."""
    condition: str = ""
    """Whatever else a caller must meet. It cannot be evaluated, so only an equal one is as narrow."""
    news: str = field(default="", compare=False)
    """What a plan says when it appears. By default, the audience before and after."""

    def covers(self, other: "Grant") -> bool:
        return other.who[: len(self.who)] == self.who and self.condition in ("", other.condition)


class Access(NamedTuple):
    text: str = ""
    grants: tuple[Grant, ...] = ()
    active: bool = True

    @property
    def from_outside(self) -> bool:
        return any(grant.who[: len(OUTSIDE)] == OUTSIDE for grant in self.grants)


class Switch(NamedTuple):
    """A column of a record that lets callers in while it is true."""

    table: str
    record: Record
    """One with no sys_id is not there yet, and switching off inserts it with these values."""
    column: str = "active"
    obstacle: str = ""
    """Why it may not be switched on."""
    awaits: str = ""
    """Why a stack would not switch it on yet."""

    @property
    def is_on(self) -> bool:
        return self.record.get(self.column) == "true"


NOBODY = Access()
# A new entry that is limited to roles is the ordinary case, and flagging it would drown the others.
_NEW = Access("no ACL", (Grant(ROLE_HOLDERS),))


def widening(old: Access | None, new: Access) -> str:
    """How more callers get in; empty if none do. `old` is None for a new resource."""
    if not (new.active and new.grants):
        return ""
    before = old or _NEW
    added = [grant for grant in new.grants if not any(each.covers(grant) for each in before.grants)]
    change = f"{new.text}, on other terms" if before.text == new.text else f"{before.text} -> {new.text}"
    news = [grant.news or change for grant in added]
    if not before.active:
        news.insert(0, f"switched on, for {new.text}")
    return "; ".join(dict.fromkeys(news))
