"""What only a person can do on a real instance: import an update set, and press Verify URL."""

from xml.etree import ElementTree

from .accounts import basic_credentials, roles_of, user_with_password
from .instance import Instance
from .records import Writer
from .rules import CASCADES, RULES
from .schema import CALLBACKS, DICTIONARY, METADATA
from .wire import Call, Refusal, Reply, json_reply

PREFIX = "/sandbox/"
PERSON = "hand"


def import_update_set(instance: Instance, xml: str | bytes) -> int:
    """Commit all of its updates or, raising ValueError, none. Returns how many there were."""
    root = _parse(xml)
    if root.tag != "unload" or root.find("sys_remote_update_set") is None:
        raise ValueError("not an update set: expected <unload> with a <sys_remote_update_set> in it")
    writer = Writer(instance, RULES if instance.behaviour.import_runs_rules else CASCADES, PERSON)
    updates = root.findall("sys_update_xml")
    try:
        with instance.store.transaction():
            for update in updates:
                for record in _parse(update.findtext("payload", "").strip()):
                    _commit(writer, record, record.get("action") or update.findtext("action", ""))
    except Refusal as refusal:
        raise ValueError(f"the update set was not imported: {refusal}") from None
    return len(updates)


def _parse(xml: str | bytes) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(xml)
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(f"the update set is not well-formed XML: {error}") from None


def _commit(writer: Writer, record: ElementTree.Element, action: str) -> None:
    if record.tag in (METADATA, *DICTIONARY):
        raise ValueError(f"the sandbox cannot import rows of {record.tag}")
    table = writer.instance.table(record.tag)
    values = {child.tag: child.text or "" for child in record if child.tag in table.columns}
    if not values.get("sys_id"):
        raise ValueError(f"an update to {record.tag} has no sys_id")
    old = writer.instance.get(record.tag, values["sys_id"])
    if action == "DELETE":
        if old:
            writer.delete(old)
    elif action != "INSERT_OR_UPDATE":
        raise ValueError(f'an update to {record.tag} has the unknown action "{action}"')
    elif old:
        kept = ("sys_class_name", "sys_mod_count", "sys_created_on", "sys_created_by")
        writer.update(old, **{name: value for name, value in values.items() if name not in kept})
    else:
        writer.insert(record.tag, **values)


def verify_callback(instance: Instance, url: str) -> int:
    """Mark this URL verified, without calling it. Raises ValueError if the registry lacks it."""
    with instance.store.transaction():
        rows = instance.find(CALLBACKS, url=url) if CALLBACKS in instance.schema else []
        if not rows:
            raise ValueError(f"the callback registry has no row for {url}")
        for row in rows:
            Writer(instance, RULES, PERSON).update(row, state="verified")
    return len(rows)


def serve_admin(instance: Instance, call: Call) -> Reply:
    if call.method != "POST" or call.path not in (f"{PREFIX}import", f"{PREFIX}verify-callback"):
        return Refusal(404, f"Expected a POST to {PREFIX}import or {PREFIX}verify-callback").reply
    # A web page can send neither of these without a preflight, and its POSTs always carry an Origin.
    user = user_with_password(instance, *basic_credentials(call))
    is_xml = call.headers.get("content-type", "").startswith("application/xml")
    if "origin" in call.headers or not (is_xml or (user and "admin" in roles_of(instance, user))):
        return Refusal(403, "Sign in as admin with basic auth, or send Content-Type: application/xml").reply
    try:
        if call.path.endswith("import"):
            return json_reply(200, {"imported": import_update_set(instance, call.body)})
        return json_reply(200, {"verified": verify_callback(instance, call.body.decode().strip())})
    except ValueError as error:
        return Refusal(400, str(error)).reply
