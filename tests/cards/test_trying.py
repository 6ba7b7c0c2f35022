"""Trying a credential, against Authlib's server and an agent that takes only its tokens."""

import pytest

from a2a_iac.cards.credential import Credential, sign_in
from a2a_iac.cards.rpc import send, try_credential
from tests.agents.oauth_server import Client, OAuthServer
from tests.cards.samples import levels, oauth
from tests.support.agents import Agents

REFUSED, UNTRIED = ["error auth-mismatch"], ["warning secret-untried"]
BODY, BASIC = "client_secret_post", "client_secret_basic"


@pytest.fixture
def issuer():
    with OAuthServer() as server:
        yield server


@pytest.fixture
def desk(issuer):
    with Agents() as agents:
        agents.admits["desk"] = issuer.admits
        yield agents


@pytest.mark.parametrize(
    ("client", "declared", "expected"),
    [
        (Client("hush_hush", BODY), {}, []),
        (Client("hush_hush", BASIC), {"client_auth": "basic"}, []),
        (Client("hush_hush", BASIC), {}, REFUSED),
        (Client("hush_hush", BODY), {"client_auth": "basic"}, REFUSED),
        (Client("another"), {}, REFUSED),
        (Client("hush_hush", scopes=("run",)), {"scopes": ("run",)}, []),
        (Client("hush_hush"), {"scopes": ("run",)}, REFUSED),
        (Client("hush_hush", audience="desk"), {"params": {"audience": "desk"}}, []),
        (Client("hush_hush", audience="desk"), {}, REFUSED),
    ],
)
def test_signing_in_as_declared(http, issuer, desk, client, declared, expected):
    issuer.clients["snow"] = client
    credential, url = oauth(issuer.token_url, **declared), f"{desk.url}/desk/"
    found = try_credential(http, url, credential)
    assert levels(found) == expected and "hush" not in repr(found)
    assert ["client_secret" in form for form in issuer.forms] == ["client_auth" not in declared]
    assert not desk.calls("message/send")
    if not expected:
        assert send(http, url, sign_in(http, credential), "hi", "echo: hi").passed


@pytest.mark.parametrize(
    "declared", [{"client_auth": "private_key_jwt"}, {"grant": "jwt_bearer"}, {"grant": "authorization_code"}]
)
def test_what_only_the_instance_can_do_is_not_attempted(http, site, declared):
    credential = oauth(site.url, **declared)
    assert credential.instance_only and sign_in(http, credential) == {}
    assert levels(try_credential(http, site.url, credential)) == UNTRIED
    assert not site.requests


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ((200, {"jsonrpc": "2.0", "error": {"code": -32001, "message": "Task not found"}}), []),
        ((200, {"jsonrpc": "2.0", "error": {"code": -32001, "message": "Unauthorized"}}), REFUSED),
        *[((status, b""), REFUSED) for status in (401, 403)],
        *[((status, b""), UNTRIED) for status in (302, 404, 429, 500, 503)],
    ],
)
def test_the_agent_refuses_or_gives_no_answer(http, site, reply, expected):
    site.routes["/"] = reply
    assert levels(try_credential(http, site.url, Credential("X-Key", secret="k"))) == expected


def test_silence_is_no_refusal(http, site, dead_url):
    site.routes["/"] = (503, b"")
    for credential in (oauth(dead_url), oauth(site.url), Credential("X-Key", secret="k")):
        assert levels(try_credential(http, dead_url, credential)) == UNTRIED
