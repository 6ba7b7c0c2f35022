"""What agents and workflows have in common: an internal name, ACLs that go by it, and a version."""

from ..records import Writer, collision
from ..schema import Row

APPLICABILITY = "(function(inputs) {\n    return false;\n})(inputs);"


def derive_internal_name(writer: Writer, new: Row) -> None:
    scope = writer.instance.get("sys_scope", new["sys_scope"])
    new["internal_name"] = f"global.{scope['scope'] if scope else 'global'}.{new['name']}"


def check_internal_name(writer: Writer, old: Row, new: Row) -> None:
    if new["internal_name"] and new["internal_name"] != old.get("internal_name"):
        holders = writer.instance.find(new["sys_class_name"], internal_name=new["internal_name"])
        if any(holder["sys_id"] != new["sys_id"] for holder in holders):
            raise collision(old, new)


def move_acls(writer: Writer, old: Row, new: Row, other_type: str) -> None:
    """An agent and a workflow can share an internal name, so ACLs of the other's type stay."""
    if new["internal_name"] != old["internal_name"] and writer.instance.behaviour.rename_moves_acl:
        for acl in writer.instance.find("sys_security_acl", name=old["internal_name"]):
            if acl["type"] != other_type:
                writer.update(acl, name=new["internal_name"])


def rewrite_published_version(writer: Writer, sys_id: str, instructions: str) -> None:
    for version in writer.instance.find("sn_aia_version", target_id=sys_id, state="published"):
        writer.update(version, instructions=instructions)
