"""What saving and deleting a workflow or a team brings about."""

from ..instance import Instance
from ..records import Writer
from ..schema import Row
from ..seeds import AGENT_ACL_TYPE, WORKFLOW_ACL_TYPE
from . import studio

_OVERRIDES = "sn_aia_usecase_config_override"
_TRIGGERS = "sn_aia_trigger_configuration"
_TRIGGER_LINKS = "sn_aia_trigger_agent_usecase_m2m"


def name_and_fill(writer: Writer, old: Row, new: Row) -> None:
    behaviour = writer.instance.behaviour
    if not old and behaviour.workflow_name_derived:
        studio.derive_internal_name(writer, new)
    if old and new["name"] != old["name"] and behaviour.workflow_rename_changes_name:
        studio.derive_internal_name(writer, new)
    studio.check_internal_name(writer, old, new)
    if not old and behaviour.workflow_script_template:
        new["applicability_script"] = new["applicability_script"] or studio.APPLICABILITY


def keep_version(writer: Writer, old: Row, new: Row) -> None:
    """The version is all that the platform makes: no team, override or ACL."""
    if not old:
        writer.insert(
            "sn_aia_version",
            target_table="sn_aia_usecase",
            target_id=new["sys_id"],
            version_name="V1",
            version_number="1",
            state="published",
            instructions=new["base_plan"],
        )
        return
    if new["base_plan"] != old["base_plan"] and writer.instance.behaviour.workflow_version_follows:
        studio.rewrite_published_version(writer, new["sys_id"], new["base_plan"])
    studio.move_acls(writer, old, new, other_type=AGENT_ACL_TYPE)


def cascade(writer: Writer, old: Row, new: Row) -> None:
    instance, behaviour = writer.instance, writer.instance.behaviour
    writer.delete_all("sn_aia_version", target_id=old["sys_id"])
    if behaviour.workflow_delete_cascades_override:
        writer.delete_all(_OVERRIDES, usecase_configuration=old["sys_id"])
    if behaviour.workflow_delete_cascades_acl:
        writer.delete_all("sys_security_acl", name=old["internal_name"], type=WORKFLOW_ACL_TYPE)
    if behaviour.workflow_delete_cascades_team and not instance.find("sn_aia_usecase", team=old["team"]):
        writer.delete_all("sn_aia_team", sys_id=old["team"])
    if behaviour.workflow_delete_cascades_triggers:
        for link in instance.find(_TRIGGER_LINKS, related_resource_record=old["sys_id"]):
            writer.delete(link)
            writer.delete_all(_TRIGGERS, sys_id=link["trigger_configuration"])
        writer.delete_all(_TRIGGERS, usecase=old["sys_id"])


def cascade_team(writer: Writer, old: Row, new: Row) -> None:
    if writer.instance.behaviour.team_delete_cascades_members:
        writer.delete_all("sn_aia_team_member", team=old["sys_id"])


def running_steps(instance: Instance, workflow: Row) -> str | None:
    """The steps that a run would follow, or None if the workflow is off in every domain."""
    overrides = instance.find(_OVERRIDES, usecase_configuration=workflow["sys_id"])
    if not overrides and instance.behaviour.workflow_needs_override:
        return None
    if overrides and not any(override["active"] == "true" for override in overrides):
        return None
    if instance.behaviour.workflow_runs_from == "base_plan":
        return workflow["base_plan"]
    version = instance.first("sn_aia_version", target_id=workflow["sys_id"], state="published")
    return version["instructions"] if version else None
