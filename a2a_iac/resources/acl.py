"""Who may call an agent. An ACL is linked to its agent by name, so each agent gets rows of its own."""

from typing import Any

from a2a_iac.engine.rows import Ref, Row
from a2a_iac.engine.snapshot import Snapshot
from a2a_iac.manifest.models import Acl
from a2a_iac.resources import tables as t
from a2a_iac.resources.kind import Build, lookup, ref
from a2a_iac.servicenow.calls import Record

TABLES = (t.ACL, t.ACL_ROLE)
TYPE = lookup(t.ACL_TYPE, "ACL type", "gen_ai_agent", fallback="fc55e9f79f8222109570e67e8a0a1c34")
AUTHENTICATED = lookup(
    t.ACL_ATTRIBUTE, "security attribute", "UserIsAuthenticated", fallback="239bdf0c47d23110ba46ff58936d4330"
)
_PUBLIC = lookup(t.ROLE, "role", "public", fallback="b0593b350a0a0aa7001d689e4542dc28")
# The platform may give this role to an ACL that has none, and again whenever it is removed.
_INTERNAL = lookup(t.ROLE, "role", "snc_internal", optional=True)


def rows(build: Build, acl: Acl, internal_name: Ref) -> list[Row]:
    """The ACL's own row comes first."""
    attribute = AUTHENTICATED if acl.access == "authenticated" else None
    named = {name.casefold(): lookup(t.ROLE, "role", name) for name in acl.roles}
    roles = {"roles": named, "public": {"public": _PUBLIC}, "authenticated": {"snc_internal": _INTERNAL}}[
        acl.access
    ]
    root = build.id("acl")
    # What the platform adds under the attribute is tolerated, but not a role that is there from before it.
    held = build.live("acl")
    earlier = (
        build.survey.live.find(t.ACL_ROLE, t.ACL, held["sys_id"])
        if attribute and held.get("security_attribute") == ""
        else []
    )
    links = [
        Row(
            t.ACL_ROLE,
            build.id("default-role" if role.optional else f"role:{name}"),
            (t.ACL, t.ROLE),
            {t.ACL: Ref(root), t.ROLE: ref(role)},
            optional=role.optional,
            unlike=tuple(link["sys_id"] for link in earlier),
        )
        for name, role in roles.items()
    ]
    rule = Row(
        t.ACL,
        root,
        ("name", "type", "operation"),
        {
            "name": internal_name,
            "type": ref(TYPE),
            "operation": "execute",
            "decision_type": "allow",
            "security_attribute": ref(attribute),
            "active": "true",
            **({"local_or_existing": "Existing"} if attribute else {}),
        },
        {"admin_overrides": "true", "advanced": "false", "local_or_existing": "Existing"},
        guards=tuple(link.id for link in links),
    )
    return [rule, *links, TYPE, *roles.values(), *filter(None, [attribute])]


def in_effect(live: Snapshot, agent: Record) -> list[Record]:
    found = live.find(t.ACL, "name", agent.get("internal_name"))
    return [
        record for record in found if record.get("active") == "true" and record.get("operation") == "execute"
    ]


def read(live: Snapshot, agent: Record) -> dict[str, Any] | None:
    """None if the agent has no ACL. What the manifests cannot express reads as the access "other"."""
    found = [_read_one(live, record) for record in in_effect(live, agent)]
    return {"access": "other"} if len(found) > 1 else next(iter(found), None)


def _read_one(live: Snapshot, record: Record) -> dict[str, Any]:
    links = live.find(t.ACL_ROLE, t.ACL, record["sys_id"])
    roles = sorted((live.follow(t.ACL_ROLE, link, t.ROLE) or {}).get("name", "") for link in links)
    attribute = live.follow(t.ACL, record, "security_attribute") or {}
    if (
        record.get("decision_type") != "allow"
        or record.get("condition")
        or record.get("script")
        or "" in roles
    ):
        return {"access": "other"}
    if not record.get("security_attribute") and roles:
        return {"access": "public"} if roles == ["public"] else {"access": "roles", "roles": roles}
    signed_in = (
        attribute.get("sys_id") == AUTHENTICATED.fallback
        or attribute.get("name") == AUTHENTICATED.initial["name"]
    )
    return {"access": "authenticated" if signed_in and roles in ([], ["snc_internal"]) else "other"}


def describe(acl: dict[str, Any] | None) -> str:
    return (
        "no ACL"
        if acl is None
        else f"roles: {', '.join(acl['roles'])}"
        if "roles" in acl
        else str(acl["access"])
    )


def widens(old: dict[str, Any] | None, new: dict[str, Any] | None) -> bool:
    """Whether the new ACL may admit someone whom the old one does not."""
    if new is None or (old or {}).get("access") == "public":
        return False
    if new["access"] != "roles":
        return old != new
    return (
        old is not None
        and old["access"] != "authenticated"
        and not {*new["roles"]} <= {*old.get("roles", ())}
    )
