from a2a_iac.engine.tables import PLAIN, STAMP, WEAK, Field, Parent, Switch, Table, plain, to
from a2a_iac.kinds.acl import tables as acl
from a2a_iac.kinds.agent.tables import AGENT, AGENT_TABLE, CONFIG_TABLE, STRATEGY, VERSION
from a2a_iac.kinds.channel import tables as channel
from a2a_iac.kit.build import lookup

WORKFLOW = "sn_aia_usecase"
OVERRIDE = "sn_aia_usecase_config_override"
TEAM = "sn_aia_team"
MEMBER = "sn_aia_team_member"
MASK = "sys_agent_access_role_configuration"
MASK_ROLE = "sys_agent_access_role_mapping"
TRIGGER = "sn_aia_trigger_configuration"
TRIGGER_LINK = "sn_aia_trigger_agent_usecase_m2m"
USER = "sys_user"

PLANNER = lookup(STRATEGY, "strategy", "ReActive Planner", fallback="b264c470ff1022106c36ffffffffff67")
ACL_KIND = lookup(acl.ACL_TYPE, "ACL type", "gen_ai_workflow", fallback="d9eb25b39fc222109570e67e8a0a1c6a")


def listed(text: str) -> list[str]:
    """The sys_ids in a list column, whose order means nothing."""
    return sorted(filter(None, map(str.strip, text.split(","))))


TABLES = (
    Table(
        WORKFLOW,
        plain("name", "description", "base_plan", "execution_mode", "record_type")
        | {
            "internal_name": Field(computed_from="name"),
            "team": to(TEAM),
            "strategy": to(STRATEGY),
            "applicability_script": WEAK,
        },
    ),
    Table(
        OVERRIDE,
        STAMP | {"active": PLAIN, "usecase_configuration": to(WORKFLOW), "run_as_user": to(USER)},
        Parent("usecase_configuration"),
        Switch(),
    ),
    Table(TEAM, plain("name")),
    # Not exclusive: another stack, or a person, may add members to any team.
    Table(MEMBER, {"team": to(TEAM), "agent": to(AGENT)}, Parent("team")),
    Table(
        MASK,
        plain("agent_table", "action")
        | {
            "agent": to(WORKFLOW),
            "role_list": Field(weak=True, meaning=listed),
            "allow_all_session_roles": WEAK,
        },
        Parent("agent"),
        may_need_elevation=True,
    ),
    # A role that Studio adds widens what the workflow may do, so it goes like one added to an ACL.
    Table(
        MASK_ROLE,
        {"agent_access_config": to(MASK), "role": to(acl.ROLE)},
        Parent("agent_access_config", generates=True, exclusive=True),
        may_need_elevation=True,
    ),
    Table(TRIGGER, {"name": PLAIN, "usecase": to(WORKFLOW)}, owner="others"),
    Table(
        TRIGGER_LINK,
        {"trigger_configuration": to(TRIGGER), "related_resource_record": to(WORKFLOW)},
        owner="others",
    ),
    Table(VERSION, {"target_id": to(WORKFLOW), "instructions": Field(follows=WORKFLOW)}),
    Table(USER, {"user_name": PLAIN, "identity_type": WEAK}, owner="others"),
    AGENT_TABLE,
    CONFIG_TABLE,
    *acl.tables(WORKFLOW, ACL_KIND),
    *channel.tables(WORKFLOW),
)
