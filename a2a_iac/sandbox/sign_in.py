"""Who is calling the platform's REST APIs: a session, a password, a token or an API key."""

from .accounts import Caller, authorization, basic_credentials, roles_of, usable, user_with_password
from .instance import Instance
from .sessions import Sessions
from .tokens import SECRET, Token, Tokens, has_scope
from .wire import Call, not_authenticated, not_authorized


def identify(instance: Instance, tokens: Tokens, sessions: Sessions, call: Call) -> Caller:
    session = sessions.proven(call)
    bearer = authorization(call, "bearer")
    by_password = False
    if session:
        user = instance.get("sys_user", session.user_id)
    elif SECRET in (bearer, call.headers.get("x-sn-apikey")):
        user = instance.first("sys_user", user_name="admin")
    elif token := tokens.valid(bearer):
        _check_client(instance, token)
        user = instance.get("sys_user", token.user_id)
    else:
        user, by_password = user_with_password(instance, *basic_credentials(call)), True
    if not user or not usable(user):
        raise not_authenticated()

    roles = roles_of(instance, user)
    exempt = "snc_basic_auth_api_access" in roles or user["web_service_access_only"] == "true"
    if by_password and instance.behaviour.basic_auth_restricted and not exempt:
        # The same answer as for a wrong password.
        raise not_authenticated()
    return Caller(user, roles, elevated=bool(session and session.elevated))


def _check_client(instance: Instance, token: Token) -> None:
    """The platform's own APIs have no auth scope, so a client that is limited to its scopes is shut out."""
    restricted = instance.behaviour.deploy_client_restricted
    if token.entity_id:
        entity = instance.get("oauth_entity", token.entity_id)
        if not entity or entity["active"] != "true":
            raise not_authenticated()
        limited = entity["scope_restriction_status"] == "restricted"
        restricted = limited and not has_scope(instance, token, entity, "useraccount")
    if restricted:
        raise not_authorized("Access to unscoped api is not allowed")
