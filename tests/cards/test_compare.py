import pytest

from a2a_iac.cards.compare import MAX_LINES, card_changes
from tests.cards.samples import BEARER, KEY, URL, card, secured


@pytest.mark.parametrize(
    ("new", "lines"),
    [
        (card(signatures=[{"signature": "x"}], discoveryProviderSysId="1"), []),
        (card(version="2", url=f"{URL}/2"), [f"endpoint: {URL} -> {URL}/2", "version: 1 -> 2"]),
        (card(skills=[{"id": "cancel"}]), ['skill "book" removed', 'skill "cancel" added']),
        (card(skills=[{"id": "book"}]), ['skill "book" changed']),
        (card(capabilities={"streaming": True}), ["capabilities.streaming added"]),
        (card(protocolVersion="1.0"), ['protocolVersion: "0.3.0" -> "1.0"']),
        (card(name="Desk "), ['name: "Desk" -> "Desk "']),
    ],
)
def test_changes(new, lines):
    assert card_changes(card(), new) == lines


def test_auth_changes():
    assert card_changes(secured(bearer=BEARER), secured(key=KEY)) == [
        'auth "bearer" removed',
        'auth "key" added',
        "auth required: bearer -> key",
    ]


def test_the_count_is_bounded():
    lines = card_changes(card(skills=[]), card(skills=[{"id": str(n)} for n in range(100)]))
    assert (len(lines), lines[-1]) == (MAX_LINES, "and 81 more changes")
