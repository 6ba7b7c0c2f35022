"""What saving and deleting ACLs and their roles brings about."""

from ..records import Writer
from ..schema import Row
from ..wire import failed


def check_and_describe(writer: Writer, old: Row, new: Row) -> None:
    if new["local_or_existing"] != "Existing" and writer.instance.behaviour.local_attribute_emptied:
        new["security_attribute"] = ""
    admits_everyone = not old and new["active"] == "true" and not new["security_attribute"]
    if admits_everyone and writer.instance.behaviour.empty_acl_refused:
        raise failed("An ACL needs a role, a security attribute, a condition or a script")
    # The platform writes the description itself, so it cannot hold a marker.
    if new["description"] != old.get("description", ""):
        new["description"] = f"{new['decision_type'].capitalize()} {new['operation']} for {new['name']}."


def give_default_role(writer: Writer, old: Row, new: Row) -> None:
    if not old:
        _ensure_role(writer, new)


def replace_last_role(writer: Writer, old: Row, new: Row) -> None:
    if acl := writer.instance.get("sys_security_acl", old["sys_security_acl"]):
        _ensure_role(writer, acl)


def cascade(writer: Writer, old: Row, new: Row) -> None:
    writer.delete_all("sys_security_acl_role", sys_security_acl=old["sys_id"])


def _ensure_role(writer: Writer, acl: Row) -> None:
    """Roles are alternatives, so the one added here lets every internal user through."""
    instance, behaviour = writer.instance, writer.instance.behaviour
    if not behaviour.snc_internal or (
        acl["security_attribute"] and not behaviour.snc_internal_with_attribute
    ):
        return
    role = instance.first("sys_user_role", name="snc_internal")
    if role and not instance.find("sys_security_acl_role", sys_security_acl=acl["sys_id"]):
        writer.insert("sys_security_acl_role", sys_security_acl=acl["sys_id"], sys_user_role=role["sys_id"])
