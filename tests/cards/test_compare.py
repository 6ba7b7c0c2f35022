import pytest
from hypothesis import given

from a2a_iac.cards.card import read_card
from a2a_iac.cards.compare import canonical, card_changes, card_lines
from tests.cards.samples import BEARER, KEY, URL, any_object, card, card_1_0, interface, secured


@pytest.mark.parametrize(
    ("new", "lines"),
    [
        (card(signatures=[{"signature": "x"}], discoveryProviderSysId="1"), []),
        (card(version="2", url=f"{URL}/2"), [f"endpoint: {URL} -> {URL}/2", "version: 1 -> 2"]),
        (
            card(skills=[{"id": "cancel", "examples": ["Drop it"]}]),
            ['skill "book" removed', 'skill "cancel" added', '  examples: ["Drop it"]'],
        ),
        (
            card(skills=[{"id": "book", "name": "Book", "description": "One.\nTwo."}]),
            [
                'skill "book" changed',
                "  name: Book",
                "  description: Books a desk. -> One.\\nTwo.",
                '  tags: ["office"] -> (none)',
            ],
        ),
        (card(capabilities={"streaming": True}), ["capabilities.streaming: true"]),
        (card(protocolVersion="1.0"), ["protocolVersion: 0.3.0 -> 1.0"]),
        (card(name="Desk "), ['name: Desk -> "Desk "']),
        (card(version=1), ['version: "1" -> 1']),
    ],
)
def test_changes(new, lines):
    assert card_changes(card(), new) == lines


def test_auth_changes():
    assert card_changes(secured(key=KEY), secured(bearer=BEARER)) == [
        'auth "key" removed',
        'auth "bearer" added',
        "  type: http",
        "  scheme: bearer",
        'security: [{"key": []}] -> [{"bearer": []}]',
    ]


def test_nothing_is_cut_or_dropped():
    text = "word " * 500 + "end"
    skills = [{"id": str(n // 2), "description": f"{n} {text}"} for n in range(100)]
    new = card(description=text, skills=skills)
    for lines in (card_changes(card(), new), card_lines(new)):
        assert sum(line.endswith(text) for line in lines) == 101


def test_order_counts_only_where_it_chooses_the_endpoint():
    one = card(skills=[{"id": "a", "tags": ["x", "y"]}, {"id": "b"}])
    other = card(skills=[{"id": "b"}, {"tags": ["y", "x"], "id": "a"}])
    assert canonical(one.raw) == canonical(other.raw) and card_changes(one, other) == []
    first, second = interface("0.3"), interface("0.3", url=f"{URL}/2")
    assert card_changes(card_1_0(first, second), card_1_0(second, first)) == [f"endpoint: {URL} -> {URL}/2"]


@given(any_object, any_object)
def test_lines_appear_exactly_when_cards_differ(base, changes):
    new = {**base, **changes}
    assert bool(card_changes(read_card(base), read_card(new))) == (canonical(base) != canonical(new))
