"""What saving and deleting an agent brings about."""

from ..records import Writer, as_text
from ..schema import Row
from ..seeds import WORKFLOW_ACL_TYPE
from . import studio

_CONTEXT_PROCESSING = "(function(task, context) {\n    return context;\n})(task, context);"


def name_and_fill(writer: Writer, old: Row, new: Row) -> None:
    instance = writer.instance
    if not old or (instance.behaviour.rename_changes_internal_name and new["name"] != old["name"]):
        studio.derive_internal_name(writer, new)
    studio.check_internal_name(writer, old, new)
    if not old:
        new["applicability_script"] = new["applicability_script"] or studio.APPLICABILITY
        new["context_processing_script"] = new["context_processing_script"] or _CONTEXT_PROCESSING
        new["proficiency"] = f"- {new['name']} handles the requests that its description covers."


def keep_companions(writer: Writer, old: Row, new: Row) -> None:
    behaviour = writer.instance.behaviour
    if not old:
        writer.insert(
            "sn_aia_version",
            target_table="sn_aia_agent",
            target_id=new["sys_id"],
            version_name="Version 1" if behaviour.later_release else "V1",
            version_number="1",
            state="committed" if behaviour.later_release else "published",
            instructions=new["instructions"],
            applicability_script=studio.APPLICABILITY,
        )
        if behaviour.agent_config_created:
            active = as_text(behaviour.agent_config_active)
            writer.insert("sn_aia_agent_config", agent=new["sys_id"], active=active)
        return
    if new["instructions"] != old["instructions"]:
        studio.rewrite_published_version(writer, new["sys_id"], new["instructions"])
    studio.move_acls(writer, old, new, other_type=WORKFLOW_ACL_TYPE)


def cascade(writer: Writer, old: Row, new: Row) -> None:
    """Run history goes too, though its tasks stay behind. So do the ACL and the channel rows."""
    writer.delete_all("sn_aia_version", target_id=old["sys_id"])
    writer.delete_all("sn_aia_agent_config", agent=old["sys_id"])
    writer.delete_all("sn_aia_execution_plan", agent=old["sys_id"])
    if writer.instance.behaviour.agent_delete_cascades_members:
        writer.delete_all("sn_aia_team_member", agent=old["sys_id"])
    if writer.instance.behaviour.agent_delete_cascades_card:
        for card in writer.instance.find("sn_aia_external_agent_card", agent=old["sys_id"]):
            writer.delete_all("sn_aia_external_agent_skill", card=card["sys_id"])
            writer.delete(card)
