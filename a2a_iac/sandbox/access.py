"""What a REST caller may see and change."""

from collections.abc import Callable

from .accounts import Caller
from .instance import Instance
from .schema import DICTIONARY, METADATA, Row, Table
from .wire import Call, failed, not_authorized

ACL_TABLES = ("sys_security_acl", "sys_security_acl_role")
_ROLE_MASKS = ("sys_agent_access_role_configuration", "sys_agent_access_role_mapping")

# Roles other than admin that open a family of tables.
_WRITERS = {
    "task": {"itil", "change_manager"},
    "sys_connection": {"connection_admin"},
    "discovery_credentials": {"credential_admin"},
    "oauth_credential": {"oauth_admin"},
}
_READERS = {
    "task": {"sn_change_read"},
    "std_change_record_producer": {"itil", "change_manager", "sn_change_read"},
    "sys_alias": {"connection_admin", "credential_admin"},
}


def check_table(instance: Instance, caller: Caller, table: Table, *, write: bool) -> None:
    behaviour = instance.behaviour
    admitted = {"admin", *_WRITERS.get(table.family, ())}
    if not write:
        admitted.update(_READERS.get(table.family, ()))
    if (
        not admitted & caller.roles
        or table.name in instance.restrictions.denied_tables
        or (table.name in DICTIONARY and not behaviour.dictionary_readable)
        or (table.name == "sn_aia_version" and not behaviour.version_readable)
    ):
        raise not_authorized()


def visibility(instance: Instance, caller: Caller, table: Table) -> Callable[[Row], bool]:
    """A test for the rows of this table that the caller can read."""
    hidden = {sys_id for family, sys_id in instance.restrictions.hidden_rows if family == table.family}
    if table.name == "sys_user_role":
        names = {"maint", "nobody"} if caller.elevated else {"maint", "nobody", "security_admin"}
        return lambda row: row["sys_id"] not in hidden and row.get("name") not in names
    if table.name == "sys_user_preference" and instance.behaviour.preferences_private:
        return lambda row: row["sys_id"] not in hidden and _may_see_preference(caller, row)
    return lambda row: row["sys_id"] not in hidden


def _may_see_preference(caller: Caller, row: Row) -> bool:
    if row.get("user"):
        return row["user"] == caller.user["sys_id"]
    return row.get("system") == "true" or row["sys_created_by"] == caller.user["user_name"]


def transaction_scope(instance: Instance, caller: Caller, call: Call) -> str:
    """The scope asked for, or else the application that the user last picked in the UI."""
    behaviour = instance.behaviour
    if behaviour.transaction_scope and (behaviour.transaction_scope_in_batch or not call.in_batch):
        asked = call.params.get("sysparm_transaction_scope", "")
        if asked == "global" or instance.get("sys_scope", asked):
            return asked
    picked = instance.first("sys_user_preference", name="apps.current_app", user=caller.user["sys_id"])
    return picked["value"] if picked and picked["value"] else "global"


def check_write(instance: Instance, caller: Caller, action: str, table: Table, old: Row, scope: str) -> None:
    """`action` is Insert, Update or Delete; `old` is empty for the first."""
    behaviour, name = instance.behaviour, old.get("sys_class_name", table.name)
    if (
        name in (METADATA, *DICTIONARY)
        or (name in ACL_TABLES and behaviour.acl_needs_elevation and not caller.elevated)
        or (name in _ROLE_MASKS and behaviour.role_mask_needs_elevation and not caller.elevated)
        or (name == "sn_aia_version" and (action == "Insert" or not behaviour.version_writable))
        or (name.startswith("sn_aia_external_agent_") and not behaviour.external_tables_writable)
        or old.get("sys_policy") == "protected"
        or (behaviour.scope_enforced and old.get("sys_scope", "global") not in ("global", scope))
    ):
        raise failed(f"ACL Exception {action} Failed due to security constraints")
