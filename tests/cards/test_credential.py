from urllib.parse import parse_qsl

import pytest

from a2a_iac.cards.credential import Credential, sign_in, wanted_scheme
from a2a_iac.cards.fetch import fetch_card
from a2a_iac.findings import Refusal, error
from a2a_iac.network import open_client
from tests.cards.samples import BEARER, KEY, OAUTH, USER_OAUTH, card, levels, oauth, secured


def refusal_of(http, credential):
    with pytest.raises(Refusal) as refusal:
        sign_in(http, credential)
    assert levels(refusal.value.findings) == ["error auth-mismatch"]
    assert "hush" not in str(refusal.value) and refusal.value.__context__ is None
    return str(refusal.value)


def test_keys(http):
    assert sign_in(http, Credential()) == sign_in(http, oauth(secret=None)) == {}
    assert sign_in(http, Credential("X-Key", secret="k")) == {"X-Key": "k"}
    assert sign_in(http, Credential("Authorization", "Bearer", "k")) == {"Authorization": "Bearer k"}


@pytest.mark.parametrize("secret", ["hush\n", "hush\r\nX: y", "hushé", ""])
def test_a_key_that_is_no_header_value(http, secret):
    refusal_of(http, Credential("X-Key", secret=secret))


def test_client_credentials(http, site):
    site.routes["/"] = (200, {"access_token": "t0k"})
    assert sign_in(http, oauth(site.url, scopes=("a", "b"))) == {"Authorization": "Bearer t0k"}
    assert dict(parse_qsl(site.requests[0].body.decode())) == {
        "grant_type": "client_credentials",
        "client_id": "snow",
        "client_secret": "hush_hush",
        "scope": "a b",
    }


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ((401, {"error": "invalid_client", "error_description": "hush_hush"}), "401 (invalid_client)"),
        ((400, {"error": "hush_hush"}), "400"),
        ((200, {"access_token": "hush\nhush"}), "no token"),
        ((307, b"", {"Location": "/elsewhere"}), "307"),
    ],
)
def test_token_refusals(http, site, reply, said):
    site.routes["/"] = reply
    assert said in refusal_of(http, oauth(site.url))
    assert len(site.requests) == 1


def test_dead_token_endpoint(http, dead_url):
    with pytest.raises(Refusal, match="cannot reach") as refusal:
        sign_in(http, oauth(dead_url))
    assert levels(refusal.value.findings) == ["error card-unreachable"]


@pytest.mark.parametrize(
    ("read", "wanted"),
    [
        (card(), None),
        (card(securitySchemes={"a": BEARER, "b": KEY}, security=[{"a": [], "b": []}]), None),
        (secured(a=BEARER), ("Authorization", "Bearer", "", ())),
        (secured(a={"type": "mutualTLS"}, b=KEY), ("X-Key", "", "", ())),
        (
            secured(a={**OAUTH, "flows": {"clientCredentials": {"tokenUrl": "https://a.io/{{x}}"}}}),
            ("Authorization", "Bearer", "", ()),
        ),
        (
            card(securitySchemes={"a": OAUTH}, security=[{"a": ["run", "{{x}}"]}]),
            ("Authorization", "Bearer", "https://id.acme.io/token", ("run",)),
        ),
    ],
)
def test_wanted_scheme(read, wanted):
    scheme = wanted_scheme(read)
    assert (scheme and (scheme.header, scheme.prefix, scheme.token_url, scheme.scopes)) == wanted


def test_a_flow_that_needs_a_person_comes_last():
    scheme = wanted_scheme(secured(a=USER_OAUTH))
    assert (scheme.grant, scheme.auth_url) == ("authorization_code", "https://id.acme.io/consent")
    assert wanted_scheme(secured(a=USER_OAUTH, b=OAUTH)).grant == "client_credentials"


def test_a_guard_stops_token_requests_and_redirects(site):
    def guard(url):
        if url.endswith("/other"):
            raise Refusal(error("host-not-allowed", "not there.", ""))

    site.routes["/"] = (302, b"", {"Location": "/other"})
    with open_client(5, guard=guard) as http:
        with pytest.raises(Refusal, match="not there"):
            sign_in(http, oauth(f"{site.url}/other"))
        with pytest.raises(Refusal, match="not there"):
            fetch_card(http, site.url)
    assert [request.path for request in site.requests] == ["/"]
