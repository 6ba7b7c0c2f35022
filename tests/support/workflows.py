"""A sample workflow, and the sandbox's rows about workflows read as the platform would."""

from tests.support.records import after_every_write, only

OVERRIDE = "sn_aia_usecase_config_override"
ACL_TYPE = "d9eb25b39fc222109570e67e8a0a1c6a"


def onboarding(**keys):
    """An entry that holds the agent `advisor` and an internal one."""
    return {
        "name": "Onboarding",
        "steps": "1. Ask advisor about policy.\n2. Ask Incident Triage about open requests.\n",
        "agents": ["advisor", {"name": "Incident Triage"}],
        "acl": {"roles": ["itil"]},
        "run_as": {"roles": ["itil"]},
        **keys,
    }


def workflow_row(sb, name="Onboarding"):
    return only(sb.rows("sn_aia_usecase", name=name))


def override_row(sb, name="Onboarding"):
    return only(sb.rows(OVERRIDE, usecase_configuration=workflow_row(sb, name)["sys_id"]))


def is_on(sb, name="Onboarding"):
    return sb.running_steps(workflow_row(sb, name)["sys_id"]) is not None


def _names(sb, table, ids):
    return sorted(only(sb.rows(table, sys_id=each))["name"] for each in ids if each)


def members(sb, name="Onboarding"):
    rows = sb.rows("sn_aia_team_member", team=workflow_row(sb, name)["team"])
    return _names(sb, "sn_aia_agent", [row["agent"] for row in rows])


def roles_of(sb, name="Onboarding"):
    """Those of its mask."""
    ids = []
    for mask in sb.rows("sys_agent_access_role_configuration", agent=workflow_row(sb, name)["sys_id"]):
        ids += mask["role_list"].split(",")
        if sb.behaviour.role_mapping_table:
            links = sb.rows("sys_agent_access_role_mapping", agent_access_config=mask["sys_id"])
            ids += [link["role"] for link in links]
    return _names(sb, "sys_user_role", ids)


def add_trigger(sb, name):
    trigger = sb.insert("sn_aia_trigger_configuration", name=name)
    sb.insert(
        "sn_aia_trigger_agent_usecase_m2m",
        trigger_configuration=trigger["sys_id"],
        related_resource_table="sn_aia_usecase",
        related_resource_record=workflow_row(sb)["sys_id"],
    )


def never_unguarded(sb):
    """After every write: no workflow that is on and has a team lacks an active ACL."""

    def faults():
        for row in sb.rows("sn_aia_usecase"):
            guarded = sb.rows("sys_security_acl", name=row["internal_name"], type=ACL_TYPE, active="true")
            if row["team"] and not guarded and sb.running_steps(row["sys_id"]) is not None:
                yield f"{row['name']} has no ACL"

    return after_every_write(sb, faults)
