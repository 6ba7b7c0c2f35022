"""What saving and deleting an agent brings about."""

from ..records import Writer, as_text, collision
from ..schema import Row

_APPLICABILITY = "(function(inputs) {\n    return false;\n})(inputs);"
_CONTEXT_PROCESSING = "(function(task, context) {\n    return context;\n})(task, context);"


def name_and_fill(writer: Writer, old: Row, new: Row) -> None:
    instance = writer.instance
    if not old or (instance.behaviour.rename_changes_internal_name and new["name"] != old["name"]):
        scope = instance.get("sys_scope", new["sys_scope"])
        new["internal_name"] = f"global.{scope['scope'] if scope else 'global'}.{new['name']}"
    if new["internal_name"] != old.get("internal_name"):
        holders = instance.find("sn_aia_agent", internal_name=new["internal_name"])
        if any(holder["sys_id"] != new["sys_id"] for holder in holders):
            raise collision(old, new)
    if not old:
        new["applicability_script"] = new["applicability_script"] or _APPLICABILITY
        new["context_processing_script"] = new["context_processing_script"] or _CONTEXT_PROCESSING
        new["proficiency"] = f"- {new['name']} handles the requests that its description covers."


def keep_companions(writer: Writer, old: Row, new: Row) -> None:
    instance, behaviour = writer.instance, writer.instance.behaviour
    if not old:
        writer.insert(
            "sn_aia_version",
            target_table="sn_aia_agent",
            target_id=new["sys_id"],
            version_name="Version 1" if behaviour.later_release else "V1",
            version_number="1",
            state="committed" if behaviour.later_release else "published",
            instructions=new["instructions"],
            applicability_script=_APPLICABILITY,
        )
        if behaviour.agent_config_created:
            active = as_text(behaviour.agent_config_active)
            writer.insert("sn_aia_agent_config", agent=new["sys_id"], active=active)
        return
    if new["instructions"] != old["instructions"]:
        for version in instance.find("sn_aia_version", target_id=new["sys_id"], state="published"):
            writer.update(version, instructions=new["instructions"])
    if new["internal_name"] != old["internal_name"] and behaviour.rename_moves_acl:
        for acl in instance.find("sys_security_acl", name=old["internal_name"]):
            writer.update(acl, name=new["internal_name"])


def cascade(writer: Writer, old: Row, new: Row) -> None:
    """Run history goes too, though its tasks stay behind. So do the ACL and the channel rows."""
    writer.delete_all("sn_aia_version", target_id=old["sys_id"])
    writer.delete_all("sn_aia_agent_config", agent=old["sys_id"])
    writer.delete_all("sn_aia_execution_plan", agent=old["sys_id"])
    if writer.instance.behaviour.agent_delete_cascades_card:
        for card in writer.instance.find("sn_aia_external_agent_card", agent=old["sys_id"]):
            writer.delete_all("sn_aia_external_agent_skill", card=card["sys_id"])
            writer.delete(card)
