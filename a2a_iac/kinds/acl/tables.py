from a2a_iac.engine.rows import Row
from a2a_iac.engine.tables import AclGate, Field, Parent, Table, Tag, plain, to
from a2a_iac.kit.build import fallback_of, lookup, name_of

ACL = "sys_security_acl"
ACL_ROLE = "sys_security_acl_role"
ACL_TYPE = "sys_security_type"
ATTRIBUTE = "sys_security_attribute"
ROLE = "sys_user_role"

# Some roles, such as security_admin, are hidden even from an admin.
ROLE_TABLE = Table(ROLE, plain("name"), owner="others", optional=True)

AUTHENTICATED = lookup(
    ATTRIBUTE, "security attribute", "UserIsAuthenticated", fallback="239bdf0c47d23110ba46ff58936d4330"
)
PUBLIC = lookup(ROLE, "role", "public", fallback="b0593b350a0a0aa7001d689e4542dc28")
# The platform may give this role to an ACL that has none, and again whenever it is removed.
INTERNAL = lookup(ROLE, "role", "snc_internal", optional=True)


def tables(guarded: str, acl_type: Row) -> tuple[Table, ...]:
    """For ACLs of this type whose name is the `internal_name` of a record in the table `guarded`."""
    columns = plain(
        "active", "operation", "decision_type", "admin_overrides", "advanced", "local_or_existing"
    )
    name = Field(to=(guarded,), tags={guarded: Tag("type", name_of(acl_type), fallback_of(acl_type))})
    references = {"name": name, "type": to(ACL_TYPE), "security_attribute": to(ATTRIBUTE)}
    return (
        Table(
            ACL,
            columns | plain("condition", "script") | references,
            Parent("name", key="internal_name"),
            AclGate(),
            elevated=True,
        ),
        Table(
            ACL_ROLE,
            {ACL: to(ACL), ROLE: to(ROLE)},
            Parent(ACL, generates=True, cascades=True, exclusive=True),
            elevated=True,
        ),
        Table(ACL_TYPE, plain("name"), owner="others"),
        Table(ATTRIBUTE, plain("name"), owner="others"),
        ROLE_TABLE,
    )
