from typing import Any

from a2a_iac.engine.rows import Own, Ref, Row, Value
from a2a_iac.kinds.acl import tables as t
from a2a_iac.kinds.acl.spec import Acl
from a2a_iac.kit.build import Build, lookup, name_of, ref


def rows(build: Build[Any], acl: Acl, acl_type: Row, internal_name: Ref) -> list[Row]:
    """The rows of the entry that uses this ACL. The ACL's own row comes first."""
    attribute = t.AUTHENTICATED if acl.access == "authenticated" else None
    roles, earlier = _roles(acl), _roles_from_before(build) if attribute else ()
    links = [
        build.row(
            "default-role" if role.optional else f"role:{name_of(role).casefold()}",
            t.ACL_ROLE,
            Own((t.ACL, t.ROLE), unlike=earlier),
            {t.ACL: Ref(build.id("acl")), t.ROLE: ref(role)},
            optional=role.optional,
        )
        for role in roles
    ]
    values: dict[str, Value] = {
        "name": internal_name,
        "type": ref(acl_type),
        "operation": "execute",
        "decision_type": "allow",
        "security_attribute": ref(attribute),
        "active": "true",
    }
    if attribute:
        # A stock rule empties the attribute unless this says "Existing".
        values["local_or_existing"] = "Existing"
    rule = build.row(
        "acl",
        t.ACL,
        Own(("name", "type", "operation")),
        values,
        {"admin_overrides": "true", "advanced": "false", "local_or_existing": "Existing"},
        {"security_attribute": "acl"},
        guards=tuple(link.id for link in links),
    )
    return [rule, *links, acl_type, *roles, *filter(None, [attribute])]


def _roles(acl: Acl) -> list[Row]:
    if acl.access == "public":
        return [t.PUBLIC]
    if acl.access == "authenticated":
        return [t.INTERNAL]
    return list({name.casefold(): lookup(t.ROLE, "role", name) for name in acl.roles}.values())


def _roles_from_before(build: Build[Any]) -> tuple[str, ...]:
    """The role that the platform adds under an attribute is tolerated, but not one from before it."""
    held = build.live("acl")
    if held.get("security_attribute") != "":
        return ()
    return tuple(link["sys_id"] for link in build.snapshot.find(t.ACL_ROLE, t.ACL, held["sys_id"]))
