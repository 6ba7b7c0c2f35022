import pytest

from a2a_iac.cards.checks import check_card, check_description, check_fit, inspect_card, verdict
from a2a_iac.cards.credential import Credential
from tests.cards.samples import (
    BEARER,
    KEY,
    OAUTH,
    URL,
    USER_OAUTH,
    card,
    card_1_0,
    interface,
    levels,
    oauth,
    secured,
)

ERROR, WARNING = ["error auth-mismatch"], ["warning auth-mismatch"]
UNSUPPORTED = ["error auth-unsupported"]
SCOPED = card(securitySchemes={"a": OAUTH}, security=[{"a": ["run"]}])


@pytest.mark.parametrize(
    ("read", "expected"),
    [
        (card(), []),
        (card(name=None), ["error card-invalid"]),
        (card(url=None), ["error card-invalid"]),
        (card(url="https://<your-host>/\x1b" + "x" * 9000), ["error card-invalid"]),
        (card(skills=None), ["warning card-invalid"]),
        (card(protocolVersion=None), ["warning protocol-version"]),
        (card(protocolVersion="0.2.5"), ["warning protocol-version"]),
        (card(protocolVersion="0.1"), ["error protocol-version"]),
        (card(protocolVersion="1.0"), ["error protocol-version"]),
        (card(protocolVersion=None, supportedInterfaces=[interface("1.0")]), ["warning protocol-version"]),
        (card(protocolVersion="1.0", supportedInterfaces=[interface("0.3")]), ["warning protocol-version"]),
        (card(supportedInterfaces=[interface("1.0"), interface("0.3")]), []),
        (card_1_0(interface("1.0")), ["error protocol-version"]),
        (card_1_0(interface("1.0"), interface("0.3")), ["warning protocol-version"]),
        (card(preferredTransport="GRPC", url="desk.acme.io:443"), ["error transport"]),
        (card(preferredTransport="GRPC", additionalInterfaces=[{"url": f"{URL}/rpc"}]), ["error transport"]),
        (card(url=f"{URL}/message:stream"), ["warning transport"]),
        (
            card(capabilities={"extensions": [{"uri": "urn:pay", "required": True}]}),
            ["error extension-required"],
        ),
        (card(capabilities={"extensions": [{"uri": "urn:pay"}]}), []),
        (card(defaultInputModes=["application/json"]), ["warning input-mode"]),
        (card(defaultInputModes=["text"]), []),
    ],
)
def test_check_a_file(read, expected):
    assert levels(check_card(read, probed=False)) == expected


def test_a_probe_decides_the_version():
    assert levels(check_card(card_1_0(interface("1.0")), probed=True)) == ["warning protocol-version"]


def test_inspect_judges_the_endpoint_unless_local():
    read = card(url="http://localhost:8000")
    assert levels(inspect_card(read, probed=False, local=False)) == [
        "error endpoint-private",
        "error endpoint-insecure",
    ]
    assert inspect_card(read, probed=False, local=True) == []


@pytest.mark.parametrize("text", ["", "...", "An ADK Agent", "A helpful assistant for user questions."])
def test_weak_descriptions(text):
    assert levels(check_description(text)) == ["warning description-weak"]


@pytest.mark.parametrize("text", ["Resets passwords.", "会議室を予約します"])
def test_useful_descriptions(text):
    assert check_description(text) == []


def key(secret="s3cret", header="Authorization", scheme=""):
    return Credential(header, scheme, secret)


@pytest.mark.parametrize(
    ("read", "credential", "expected"),
    [
        (card(), key(), []),
        (secured(a={"type": "http", "scheme": "AWS4-HMAC-SHA256"}), key(), UNSUPPORTED),
        (secured(a={**KEY, "x-amazon-apigateway-authtype": "awsSigv4"}), key(header="X-Key"), UNSUPPORTED),
        (secured(a={"type": "oauth2", "flows": {"implicit": {"scopes": {}}}}), oauth(), UNSUPPORTED),
        (secured(a={"type": "mutualTLS"}, b=BEARER), oauth(), []),
        (secured(a=USER_OAUTH), oauth(), ERROR),
        (secured(a=USER_OAUTH), oauth(grant="authorization_code"), []),
        (secured(a=USER_OAUTH), key(scheme="Bearer"), WARNING),
        (secured(a=USER_OAUTH, b=OAUTH), oauth(), []),
        (secured(a=OAUTH), oauth(grant="jwt_bearer"), []),
        (secured(a=OAUTH), oauth("https://ID.acme.io:443/token/"), []),
        (secured(a=OAUTH), oauth("https://id.acme.io/other"), WARNING),
        (SCOPED, oauth(), WARNING),
        (SCOPED, oauth(scopes=("run", "more")), []),
        (SCOPED, oauth(scopes=("api://desk/.default",)), []),
        (secured(a=BEARER), Credential(), ERROR),
        (secured(a=BEARER), oauth(), []),
        (secured(a=BEARER), key(scheme="Bearer"), []),
        (secured(a=BEARER), key("bearer s3cret"), []),
        (secured(a=BEARER), key(None, scheme="Bearer"), []),
        (secured(a=BEARER), key(), ERROR),
        (secured(a=BEARER), key("s3cret word"), ERROR),
        (secured(a=BEARER), key(None), WARNING),
        (secured(a=BEARER), key("Bearer s3cret", scheme="Bearer"), ERROR),
        (secured(a=BEARER), key(header="X-Key", scheme="Bearer"), ERROR),
        (secured(a=OAUTH), key(scheme="Bearer"), []),
        (secured(a={"openIdConnectSecurityScheme": {}}), oauth(), []),
        (secured(a={"type": "http", "scheme": "basic"}), key(scheme="Basic"), []),
        (secured(a={"type": "http", "scheme": "basic"}), oauth(), ERROR),
        (secured(a=KEY), key(header="x-key"), []),
        (secured(a=KEY), key(header="X-Other"), ERROR),
        (secured(a=KEY), oauth(), ERROR),
        (secured(a={**KEY, "in": "query"}), key(header="X-Key"), UNSUPPORTED),
        (secured(a={"mtlsSecurityScheme": {}}), key(), UNSUPPORTED),
        (secured(a={"type": "novel"}), key(), WARNING),
        (secured(a=BEARER, b=KEY), key(header="X-Key"), []),
        (
            card(securitySchemes={"a": BEARER, "b": KEY}, security=[{"a": [], "b": []}]),
            key(header="X-Key"),
            UNSUPPORTED,
        ),
        (card(securitySchemes={"a": KEY}, security=[{"a": []}, {}]), Credential(), []),
        (
            card(securitySchemes={"a": KEY}, securityRequirements=[{"schemes": {"a": {}}}]),
            Credential(),
            ERROR,
        ),
        (card(securitySchemes={"a": KEY}), Credential(), WARNING),
        (card(authentication={"schemes": ["apiKey"]}), key(header="X-Any"), []),
        (card(authentication={"schemes": ["apiKey"], "apiKeyHeader": "X-Key"}), key(), ERROR),
        (card(authentication={"schemes": ["public"]}), Credential(), []),
    ],
)
def test_auth(read, credential, expected):
    found = check_fit(read, credential, asynchronous=False)
    assert levels(found) == expected
    assert "s3cret" not in repr((found, credential))


def test_async_needs_push_notifications():
    assert levels(check_fit(card(), Credential(), asynchronous=True)) == ["error async-unsupported"]
    assert check_fit(card(capabilities={"pushNotifications": True}), Credential(), asynchronous=True) == []


def test_an_existing_alias_may_sign_in_any_way():
    assert check_fit(secured(a={"type": "mutualTLS"}), Credential(), asynchronous=False, existing=True) == []


def test_an_instance_that_speaks_1_0():
    assert check_card(card_1_0(interface("1.0")), probed=False, versions=("0.3", "1.0")) == []
    assert levels(check_card(card(), probed=False, versions=("1.0",))) == ["error protocol-version"]


def test_a_langgraph_card_is_left_to_the_probe():
    assert check_card(card(protocolVersion=None, supportedInterfaces=[interface("1.0")]), probed=True) == []


@pytest.mark.parametrize(
    ("read", "expected"),
    [
        (card(description="An agent"), "usable"),
        (card(defaultInputModes=["application/json"]), "doubtful"),
        (card_1_0(interface("0.3")), "doubtful"),
        (secured(a={"type": "mutualTLS"}), "unusable"),
    ],
)
def test_verdict(read, expected):
    assert verdict(inspect_card(read, probed=False, local=False)) == expected


_LOCAL_ISSUER = {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "https://localhost/token"}}}
_BASIC = {"type": "http", "scheme": "basic"}


@pytest.mark.parametrize(
    ("read", "expected"),
    [
        (secured(a={"type": "magic"}), ["warning auth-unsupported"]),
        (card(security=[{"undefined": []}]), ["warning auth-unsupported"]),
        (secured(a=_LOCAL_ISSUER), ["warning endpoint-private"]),
        (card(securitySchemes={"a": _BASIC, "b": BEARER}, security=[{"a": [], "b": []}]), UNSUPPORTED),
        (card(securitySchemes={"a": OAUTH, "b": BEARER}, security=[{"a": [], "b": []}]), []),
        (secured(a={"type": "magic"}, b=_LOCAL_ISSUER, c=KEY), []),
    ],
)
def test_a_card_is_usable_only_if_some_way_to_sign_in_is_beyond_doubt(read, expected):
    found = inspect_card(read, probed=False, local=False)
    assert levels(found) == expected
    assert (verdict(found) == "usable") == (not expected)
