"""What saving and deleting a row of the callback registry brings about."""

import secrets

from ..records import Writer, collision
from ..schema import CALLBACKS, Row

# Where a row remembers its alias, whether or not a column shows the link.
ALIAS = "_alias"


def register(writer: Writer, old: Row, new: Row) -> None:
    instance, behaviour = writer.instance, writer.instance.behaviour
    if old and new["url"] == old["url"]:
        return
    if behaviour.callback_url_unique and instance.find(CALLBACKS, url=new["url"]):
        raise collision(old, new)
    if old:
        if behaviour.callback_url_resets_state:
            new["state"] = behaviour.callback_state_on_insert
        for connection in instance.find("http_connection", connection_alias=new.get(ALIAS, "none")):
            writer.update(connection, connection_url=new["url"])
        return
    new["state"] = new["state"] or behaviour.callback_state_on_insert
    # The platform's name for the alias is not published, so this one cannot be predicted either.
    name = f"A2A callback {secrets.token_hex(4)}"
    new[ALIAS] = writer.insert("sys_alias", name=name)["sys_id"]
    writer.insert("http_connection", name=name, connection_alias=new[ALIAS], connection_url=new["url"])
    if behaviour.callback_link_column in instance.table(CALLBACKS).columns:
        new[behaviour.callback_link_column] = new[ALIAS]


def cascade(writer: Writer, old: Row, new: Row) -> None:
    if writer.instance.behaviour.callback_cascades and ALIAS in old:
        writer.delete_all("sys_connection", connection_alias=old[ALIAS])
        writer.delete_all("sys_wdf_external_connection_mapping", asset_id=old[ALIAS])
        writer.delete_all("sys_alias", sys_id=old[ALIAS])
