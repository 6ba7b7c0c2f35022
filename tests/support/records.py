"""Read the sandbox's rows as the platform would, with none of the product's own code."""

import json
import re
from contextlib import contextmanager

EXTERNAL = "sn_aia_external_agent_"
TABLES = [
    *(
        EXTERNAL + name
        for name in ("provider", "discovery", "configuration", "card", "skill", "callback_registry")
    ),
    *(
        "sys_alias",
        "http_connection",
        "api_key_credentials",
        "oauth_2_0_credentials",
        "sys_wdf_external_connection_mapping",
    ),
    *("oauth_entity", "oauth_entity_profile", "oauth_entity_scope", "oauth_entity_profile_scope"),
    *("sn_aia_agent", "sn_aia_agent_config", "sn_aia_version", "sys_security_acl", "sys_security_acl_role"),
    *("sn_aia_usecase", "sn_aia_usecase_config_override", "sn_aia_team", "sn_aia_team_member"),
    *("sys_agent_access_role_configuration", "sys_agent_access_role_mapping"),
    *("sn_aia_skill_metadata", "sys_gen_ai_skill", "sys_cs_context_profile_skill"),
    *(
        "oauth_entity_auth_scope_mapping",
        "std_http_auth",
        "http_key_auth",
        "sys_auth_profile_mapping",
        "api_key",
    ),
]
LEDGER = "sys_user_preference"


def only(rows):
    [row] = rows
    return row


def agent_row(sb, name="advisor"):
    return only(sb.rows("sn_aia_agent", name=name))


def config_row(sb, name="advisor"):
    return only(sb.rows("sn_aia_agent_config", agent=agent_row(sb, name)["sys_id"]))


def is_active(sb, name="advisor"):
    return config_row(sb, name)["active"] == "true"


def connection_row(sb, name="advisor"):
    configuration = only(
        sb.rows(EXTERNAL + "configuration", sys_id=agent_row(sb, name)["external_agent_configuration"])
    )
    runtime = only(sb.rows(EXTERNAL + "provider", sys_id=configuration["external_agent_provider"]))
    return only(
        sb.rows("http_connection", connection_alias=runtime["connection_credential_alias"], active="true")
    )


def key_row(sb, name="advisor"):
    return only(sb.rows("api_key_credentials", sys_id=connection_row(sb, name)["credential"]))


def role_id(sb, name):
    return only(sb.rows("sys_user_role", name=name))["sys_id"]


def audience(sb, agent):
    """Whom the active ACLs admit: role names, "authenticated" or "public". None if there is no ACL."""
    acls = sb.rows("sys_security_acl", name=agent["internal_name"], active="true")
    admitted = set()
    for acl in acls:
        links = sb.rows("sys_security_acl_role", sys_security_acl=acl["sys_id"])
        roles = {only(sb.rows("sys_user_role", sys_id=link["sys_user_role"]))["name"] for link in links} or {
            "public"
        }
        admitted |= {
            "authenticated" if role == "public" and acl["security_attribute"] else role for role in roles
        }
    return admitted if acls else None


def declared_audience(acl):
    return set(acl.get("roles") or [acl["access"]])


def open_agents(sb):
    """The audience of each agent that is active and linked to an endpoint."""
    return {
        agent["sys_id"]: (agent["name"], audience(sb, agent))
        for agent in sb.rows("sn_aia_agent", agent_type="external")
        if agent["external_agent_configuration"]
        and sb.rows("sn_aia_agent_config", agent=agent["sys_id"], active="true")
    }


@contextmanager
def after_every_write(sb, find_faults):
    """Fails at the end if `find_faults` gave any after a write."""
    faults, earlier = [], sb.after_write

    def check(write):
        faults.extend(f"after {write.method} {write.table}, {fault}" for fault in find_faults())
        if earlier:
            earlier(write)

    sb.after_write = check
    try:
        yield
    finally:
        sb.after_write = earlier
    assert not faults


def closed_until_ready(sb, declared):
    """After every write: no open agent lacks an ACL, or admits anyone beyond its old and its declared one."""
    before = open_agents(sb)

    def faults():
        for sys_id, (name, admitted) in open_agents(sb).items():
            if (name, admitted) == before.get(sys_id):
                continue
            allowed = (before.get(sys_id, (name, None))[1] or set()) | declared.get(name, set())
            wide = "public" in allowed or ("authenticated" in allowed and "public" not in (admitted or ()))
            if admitted is None or not (wide or admitted <= allowed):
                yield f"{name} admits {admitted}"

    return after_every_write(sb, faults)


def contents(sb):
    """Every record, in a form that is equal for two instances that differ only in ids and timestamps."""
    tables = [t for t in TABLES if sb.behaviour.role_mapping_table or t != "sys_agent_access_role_mapping"]
    rows = {row["sys_id"]: (table, row) for table in tables for row in sb.rows(table)}

    def text(sys_id, depth):
        table, row = rows[sys_id]
        kept = {
            k: v
            for k, v in row.items()
            if v and not re.match("sys_(id|created|updated|mod|name|update)|token$", k)
        }
        if depth:
            kept = {k: text(v, depth - 1) if v in rows else v for k, v in kept.items()}
        shown = re.sub("callback[ _][0-9a-f]{8}", "callback", f"{table} {json.dumps(kept, sort_keys=True)}")
        return re.sub("[0-9a-f]{32}", lambda m: "ID" if m[0] in rows else m[0], shown)

    return sorted(text(sys_id, 1) for sys_id in rows)


def record_writes(sb, since=0):
    """Without those to the ledger and the lock."""
    return [write for write in sb.writes[since:] if write.table != LEDGER]


def ledger_rows(sb):
    return [row for row in sb.rows(LEDGER) if '"address"' in row["value"]]


def lose_ledger(sb):
    for row in ledger_rows(sb):
        sb.delete(LEDGER, row["sys_id"])
