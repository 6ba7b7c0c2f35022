"""Who may call the instance's own agents. Every step depends on a row that someone had to create."""

from .accounts import authorization, roles_of, usable
from .cipher import unseal
from .instance import Instance
from .schema import Row
from .tokens import Tokens, has_scope
from .wire import Call, not_authenticated, not_authorized

SCOPE = "a2aauthscope"
_ROLES = {"sn_aia.integration", "rest_service", "snc_platform_rest_api_access"}


def admit(instance: Instance, tokens: Tokens, call: Call) -> Row:
    """The calling user. A method that the API's policy does not list is a 401, however valid it is."""
    profiles = _policy_profiles(instance)
    if token := tokens.valid(authorization(call, "bearer")):
        entity = instance.get("oauth_entity", token.entity_id)
        if not entity or entity["active"] != "true" or not any(_covers(p, entity) for p in profiles):
            raise not_authenticated()
        user_id = token.user_id
        in_scope = has_scope(instance, token, entity, SCOPE)
    else:
        key = _api_key(instance, profiles, call)
        user_id = key["user"]
        scope = instance.first("sys_auth_scope", name=SCOPE)
        scope_id = scope["sys_id"] if scope else "none"
        column = instance.behaviour.api_key_scope_column
        in_scope = column not in instance.table("api_key").columns or key[column] == scope_id

    user = usable(instance.get("sys_user", user_id))
    if not user:
        raise not_authenticated()
    if not in_scope:
        raise not_authorized(f"Missing required api access scope: {SCOPE}")
    roles = roles_of(instance, user)
    if "admin" not in roles and not roles >= _ROLES:
        raise not_authorized()
    return user


def _policy_profiles(instance: Instance) -> list[Row]:
    return [
        profile
        for policy in instance.find("sys_api_access_policy", api_path="sn_aia/a2a", active="true")
        for mapping in instance.find("sys_auth_profile_mapping", api_access_policy=policy["sys_id"])
        for profile in instance.find("inbound_auth_profile", sys_id=mapping["inbound_auth_profile"])
        if profile["active"] == "true"
    ]


def _covers(profile: Row, entity: Row) -> bool:
    # A profile that names no client covers them all, except the shipped one, which covers none of ours.
    general = not profile.get("oauth_entity") and profile["sys_policy"] != "protected"
    return profile.get("type") == "access_token" and (general or profile["oauth_entity"] == entity["sys_id"])


def _api_key(instance: Instance, profiles: list[Row], call: Call) -> Row:
    parameters = (instance.get("sys_token_auth_parameter", p.get("auth_parameter", "")) for p in profiles)
    sent = {call.headers.get(p["parameter_name"].lower()) for p in parameters if p} - {None, ""}
    for key in instance.find("api_key", active="true"):
        if unseal(key["token"]) in sent and not "" < key["expires"] <= instance.timestamp():
            return key
    raise not_authenticated()
