"""Small cards in the shapes of each protocol version."""

from hypothesis import strategies as st

from a2a_iac.cards.card import read_card
from a2a_iac.cards.credential import Credential, TokenRequest

URL = "https://desk.acme.io/a2a"
BEARER = {"type": "http", "scheme": "bearer"}
KEY = {"type": "apiKey", "in": "header", "name": "X-Key"}
OAUTH = {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "https://id.acme.io/token"}}}
_CODE_FLOW = {"authorizationUrl": "https://id.acme.io/consent", "tokenUrl": "https://id.acme.io/token"}
USER_OAUTH = {"type": "oauth2", "flows": {"authorizationCode": _CODE_FLOW}}


def oauth(url="https://id.acme.io/token", secret="hush_hush", **request):
    return Credential("Authorization", "Bearer", secret, TokenRequest(url, "snow", **request))


def raw_card(**changes):
    """A sound 0.3 card. A change to None removes the key."""
    raw = {
        "name": "Desk",
        "description": "Books desks and meeting rooms.",
        "version": "1",
        "protocolVersion": "0.3.0",
        "url": URL,
        "capabilities": {},
        "defaultInputModes": ["text/plain"],
        "skills": [{"id": "book", "name": "Book", "description": "Books a desk.", "tags": ["office"]}],
        **changes,
    }
    return {key: value for key, value in raw.items() if value is not None}


def card(**changes):
    return read_card(raw_card(**changes))


def interface(version, binding="JSONRPC", url=URL):
    return {"url": url, "protocolBinding": binding, "protocolVersion": version}


def card_1_0(*interfaces):
    return card(url=None, protocolVersion=None, supportedInterfaces=list(interfaces))


def secured(**schemes):
    return card(securitySchemes=schemes, security=[{name: []} for name in schemes])


def levels(findings):
    """Also holds every finding to the house style."""
    for finding in findings:
        assert finding.message[0].islower() and finding.message.endswith(".")
        assert finding.hint.endswith(".") and not finding.address
        assert finding.message.isprintable() and len(finding.message) < 500
    return [f"{finding.level} {finding.code}" for finding in findings]


_WORDS = st.sampled_from(
    [
        *raw_card(),
        *(
            "supportedInterfaces",
            "additionalInterfaces",
            "preferredTransport",
            "protocolBinding",
            "extensions",
        ),
        *("securitySchemes", "security", "securityRequirements", "authentication", "schemes", "list", "type"),
        *(
            "apiKey",
            "http",
            "oauth2",
            "flows",
            "scheme",
            "in",
            "required",
            "id",
            "tags",
            "1.0",
            URL,
            "http://[",
        ),
    ]
)
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(0, 2) | st.text(max_size=8) | _WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_WORDS, inner, max_size=4),
    max_leaves=10,
)
any_object = st.dictionaries(_WORDS, _VALUES, max_size=8)
