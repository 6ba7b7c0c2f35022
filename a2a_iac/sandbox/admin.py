"""What only a person can do on a real instance, and the endpoints through which the sandbox offers it."""

import re
import secrets

from .accounts import basic_credentials, roles_of, user_with_password
from .change_api import IMPLEMENT
from .instance import Instance
from .records import Writer
from .rules import RULES
from .schema import CALLBACKS
from .update_set_import import import_update_set
from .wire import Call, Refusal, Reply, json_reply

PREFIX = "/sandbox/"
WINDOW_SECONDS = 3600
_ACTIONS = ("import", "verify-callback", "get-oauth-token", "approve-change")


def person(instance: Instance) -> Writer:
    return Writer(instance, RULES, instance.person)


def verify_callback(instance: Instance, url: str) -> int:
    """Mark this URL verified, without calling it. Raises ValueError if the registry lacks it."""
    with instance.store.transaction():
        rows = instance.find(CALLBACKS, url=url) if CALLBACKS in instance.schema else []
        if not rows:
            raise ValueError(f"the callback registry has no row for {url}")
        for row in rows:
            person(instance).update(row, state="verified")
    return len(rows)


def get_oauth_token(instance: Instance, credential: str) -> int:
    """Store a token for each OAuth credential of this name or sys_id, without calling its provider."""
    table, writer = "oauth_2_0_credentials", person(instance)
    with instance.store.transaction():
        rows = instance.find(table, sys_id=credential) or instance.find(table, name=credential)
        if not rows:
            raise ValueError(f'no OAuth credential has the name or sys_id "{credential}"')
        for row in rows:
            profile = instance.get("oauth_entity_profile", row["oauth_entity_profile"])
            entity = profile and instance.get("oauth_entity", profile["oauth_entity"])
            if not entity:
                raise ValueError(f'the OAuth credential "{credential}" has no profile with a provider')
            requestor = instance.first("oauth_requestor_profile", requestor_id=row["sys_id"])
            requestor = requestor or writer.insert("oauth_requestor_profile", requestor_id=row["sys_id"])
            writer.delete_all("oauth_credential", oauth_requestor_profile=requestor["sys_id"])
            writer.insert(
                "oauth_credential",
                oauth_requestor_profile=requestor["sys_id"],
                type="access_token",
                token=secrets.token_urlsafe(32),
                expires=instance.timestamp(int(entity["access_token_lifespan"] or 1800)),
            )
    return len(rows)


def approve_change(instance: Instance, number: str, starts_in: int, lasts: int) -> None:
    """Approve the change and move it to Implement, with a window in seconds from the instance's now."""
    with instance.store.transaction():
        change = instance.first("change_request", number=number)
        if not change:
            raise ValueError(f'no change request has the number "{number}"')
        person(instance).update(
            change,
            approval="approved",
            state=IMPLEMENT,
            start_date=instance.timestamp(starts_in),
            end_date=instance.timestamp(starts_in + lasts),
        )


def serve_admin(instance: Instance, call: Call) -> Reply:
    action = call.path.removeprefix(PREFIX)
    if call.method != "POST" or action not in _ACTIONS:
        return Refusal(404, f"Expected a POST to {PREFIX} and one of: {', '.join(_ACTIONS)}").reply
    # A web page can send neither of these without a preflight, and its POSTs always carry an Origin.
    user = user_with_password(instance, *basic_credentials(call))
    is_xml = call.headers.get("content-type", "").startswith("application/xml")
    if "origin" in call.headers or not (is_xml or (user and "admin" in roles_of(instance, user))):
        return Refusal(403, "Sign in as admin with basic auth, or send Content-Type: application/xml").reply
    try:
        instance.follow_switches()
        return json_reply(200, _act(instance, action, call))
    except ValueError as error:
        return Refusal(400, str(error)).reply


def _act(instance: Instance, action: str, call: Call) -> dict[str, int]:
    if action == "import":
        return {"imported": import_update_set(instance, call.body)}
    subject = call.body.decode().strip()
    if action == "verify-callback":
        return {"verified": verify_callback(instance, subject)}
    if action == "get-oauth-token":
        return {"tokens": get_oauth_token(instance, subject)}
    approve_change(instance, subject, _seconds(call, "starts_in", 0), _seconds(call, "lasts", WINDOW_SECONDS))
    return {"approved": 1}


def _seconds(call: Call, parameter: str, default: int) -> int:
    text = call.params.get(parameter, str(default))
    if not re.fullmatch(r"-?[0-9]{1,9}", text):
        raise ValueError(f'{parameter} must be a whole number of seconds, not "{text}"')
    return int(text)
