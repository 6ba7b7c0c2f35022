"""An OAuth credential's first token, for which a person presses Get OAuth Token."""

from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import urlencode

from a2a_iac.findings import warning
from a2a_iac.kinds.credentials.oauth_tables import CREDENTIAL, PROFILE, PROFILE_SCOPE, REQUESTOR, TOKEN
from a2a_iac.kit.build import Build
from a2a_iac.kit.kind import FollowUp
from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.history import WRITTEN
from a2a_iac.urls import is_url

_PAGES = {"client_credentials": "oauth_client_credentials_input", "jwt_bearer": "oauth_jwt_bearer_input"}
_ISSUED_UNDER = {"token_url", "client_id", "oauth_api_script", "grant_type"}


def follow_up(build: Build[Any], auth: Any, record: Callable[[str], Record]) -> Iterator[FollowUp]:
    """No token comes from the authorization code grant without a person, so that one is waited for."""
    live, credential = build.snapshot, record("oauth")
    needs_person = auth.grant == "authorization_code"
    if not credential.get(PROFILE):
        if needs_person:
            hint = "Apply prints the Get OAuth Token link."
            yield FollowUp(warning("token-missing", "a person will have to sign in once.", hint), waits=True)
        return
    requestors = live.find(REQUESTOR, "requestor_id", credential["sys_id"])
    tokens = [token for each in requestors for token in live.find(TOKEN, REQUESTOR, each["sys_id"])]
    # Expired tokens are removed, and a refresh token brings a new one.
    tokens = [token for token in tokens if token.get("type") in ("access_token", "refresh_token")]
    hint = _how(build.context.survey.instance, auth.grant, credential)
    if tokens and _outdates_tokens(build):
        message = "its stored token was issued under other settings, and may be sent until it is replaced."
        yield FollowUp(warning("token-missing", message, f"After the apply: {hint}"), waits=False)
        return
    if needs_person:
        # The grant is kept in the profile, so an older token may come from a grant that asked nobody.
        granted = record("profile").get(WRITTEN, "")
        tokens = [token for token in tokens if token.get(WRITTEN, granted) >= granted]
    if tokens:
        return
    if unreadable := [table for table in (REQUESTOR, TOKEN) if table in live.gaps]:
        message = f"cannot tell whether its credential has a token, since {unreadable[0]} cannot be read."
        yield FollowUp(warning("token-missing", message, hint), waits=False)
    else:
        message = f"its credential has no OAuth token, so calls {'will' if needs_person else 'may'} fail."
        yield FollowUp(warning("token-missing", message, hint), waits=needs_person)


def _outdates_tokens(build: Build[Any]) -> bool:
    """Whether the plan changes who issues the token, to whom or for what, or mends a clone."""
    state = build.context.survey.states.get(build.prefix)
    if state is None:
        return False
    return state.cloned or any(
        edit.table == PROFILE_SCOPE or not _ISSUED_UNDER.isdisjoint(edit.after) for edit in state.all_edits()
    )


def _how(instance: str, grant: str, credential: Record) -> str:
    if not is_url(instance):
        return f"Press Get OAuth Token: a2a-iac sandbox --get-oauth-token {credential['sys_id']}"
    query = {
        "oauth_requestor_context": CREDENTIAL,
        "oauth_requestor": credential["sys_id"],
        "oauth_provider_profile": credential[PROFILE],
    }
    if grant in _PAGES:
        page, query = _PAGES[grant], {f"sysparm_{name}": value for name, value in query.items()}
    else:
        page, query = "oauth_initiator", query | {"response_type": "code"}
    return f"Get OAuth Token, signed in to the instance: {instance}/{page}.do?{urlencode(query)}"
