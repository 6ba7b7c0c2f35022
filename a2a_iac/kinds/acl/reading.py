"""Whom the ACLs on an instance admit."""

from typing import NamedTuple

from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.engine.rows import Row
from a2a_iac.kinds.acl import tables as t
from a2a_iac.kinds.acl.spec import Acl
from a2a_iac.kit.access import ANYONE, ROLE_HOLDERS, SIGNED_IN, Grant
from a2a_iac.kit.build import fallback_of, is_record_of, name_of
from a2a_iac.servicenow.calls import Record

NO_ACL = "no ACL"


class Audience(NamedTuple):
    """Those whom the active ACLs on one name admit."""

    text: str
    grants: tuple[Grant, ...]
    entry: Acl | None = None
    """None unless there is exactly one ACL, and the manifests can express it, with `extra` if need be."""
    record: Record | None = None
    records: tuple[Record, ...] = ()
    """Every ACL in effect, and its roles."""

    @property
    def is_public(self) -> bool:
        return any(grant.who == ANYONE for grant in self.grants)


def audience(live: Snapshot, guarded: Record, acl_type: Row) -> Audience:
    acls = in_effect(live, guarded, acl_type)
    found = [_one(live, record) for record in acls]
    if not found:
        # What an instance does with no ACL varies, so only access beyond roles is taken for wider than that.
        return Audience(NO_ACL, (Grant(ROLE_HOLDERS),))
    records = (*acls, *(link for acl in acls for link in live.find(t.ACL_ROLE, t.ACL, acl["sys_id"])))
    if len(found) == 1:
        return found[0]._replace(records=records)
    return Audience(
        " or ".join(each.text for each in found),
        tuple(g for each in found for g in each.grants),
        records=records,
    )


def unguarded(live: Snapshot, guarded: Record, acl_type: Row) -> str:
    """The obstacle to switching on a record that no ACL guards. Empty if one does."""
    return "" if in_effect(live, guarded, acl_type) else "it has no active ACL"


def in_effect(live: Snapshot, guarded: Record, acl_type: Row) -> list[Record]:
    """Records of different tables can share an internal name, so the ACL's type counts too."""
    found = []
    for record in live.find(t.ACL, "name", guarded.get("internal_name")):
        if record.get("active") == "true" and record.get("operation") == "execute":
            usual = record.get("type") == fallback_of(acl_type)
            if usual or is_record_of(acl_type, live.follow(t.ACL, record, "type") or {}):
                found.append(record)
    return found


def _one(live: Snapshot, record: Record) -> Audience:
    links = live.find(t.ACL_ROLE, t.ACL, record["sys_id"])
    names = [(live.follow(t.ACL_ROLE, link, t.ROLE) or {}).get("name") for link in links]
    roles = sorted(name or link.get(t.ROLE, "") for name, link in zip(names, links, strict=True))
    attribute = record.get("security_attribute", "")
    signed_in = attribute == fallback_of(t.AUTHENTICATED) or is_record_of(
        t.AUTHENTICATED, live.follow(t.ACL, record, "security_attribute") or {}
    )
    groups: list[tuple[str, ...]]
    if signed_in and roles in ([], [name_of(t.INTERNAL)]):
        entry, groups = Acl.model_construct(access="authenticated"), [SIGNED_IN]
    elif roles in ([], [name_of(t.PUBLIC)]):
        entry, groups = Acl.model_construct(access="public"), [SIGNED_IN if signed_in else ANYONE]
    else:
        entry = Acl.model_construct(roles=roles)
        groups = [ANYONE if role == name_of(t.PUBLIC) else (*ROLE_HOLDERS, role) for role in roles]
    if record.get("decision_type") != "allow":
        return Audience(f"denied unless {entry.audience()}", (), None, record)
    limits = [record.get("condition", ""), record.get("script", ""), "" if signed_in else attribute]
    condition = repr(limits) if any(limits) else ""
    grants = [Grant(group, condition) for group in groups]
    if record.get("admin_overrides") == "true":
        grants.append(Grant((*ROLE_HOLDERS, "admin")))
    expressible = (
        (signed_in or not attribute)
        and all(names)
        and signed_in == (entry.access == "authenticated")
        and bool(roles or signed_in)
    )
    text = entry.audience() + (" (with a condition)" if condition else "")
    return Audience(text, tuple(grants), entry if expressible else None, record)
