import pytest

from a2a_iac.cards.checks import inspect_card
from a2a_iac.cards.fetch import fetch_card
from a2a_iac.cards.rpc import METHOD_NOT_FOUND, probe, send
from a2a_iac.findings import Refusal
from tests.agents.launch import real_agent
from tests.cards.samples import levels


@pytest.mark.parametrize(
    ("kind", "card_says_0_3", "serves_0_3"),
    [
        ("sdk1-pure", False, False),
        ("sdk1-dual", True, True),
        ("sdk1-noversion", True, False),
        ("sdk03", True, True),
        ("adk", False, True),
    ],
)
def test_fetch_probe_and_send(http, kind, card_says_0_3, serves_0_3):
    with real_agent(kind) as base:
        with pytest.raises(Refusal, match=f"Use {base}/.well-known/agent-card.json"):
            fetch_card(http, base)
        card = fetch_card(http, f"{base}/.well-known/agent-card.json")
        probed = probe(http, card.endpoint, {}, authenticated=True)
        outcome = send(http, card.endpoint, {}, "hi", "ECHO: hi")
    doubts = [] if card_says_0_3 else ["warning protocol-version"]
    assert levels(inspect_card(card, probed=True, local=True)) == doubts
    assert levels(probed) == ([] if serves_0_3 else ["error protocol-version"])
    expected = (True, "echo: hi", None) if serves_0_3 else (False, "", METHOD_NOT_FOUND)
    assert (outcome.passed, outcome.text, outcome.rpc_code) == expected
    assert bool(outcome.warnings) == (kind == "sdk03")


def test_an_agent_that_wants_a_header(http):
    good = {"Authorization": "Bearer open-sesame"}
    with real_agent("sdk1-dual", require_header=("Authorization", "Bearer open-sesame")) as base:
        assert probe(http, base, good, authenticated=True) == []
        assert send(http, base, good, "hi").passed
        assert levels(probe(http, base, {}, authenticated=True)) == ["error auth-mismatch"]
        assert levels(probe(http, base, {}, authenticated=False)) == ["warning auth-mismatch"]
        assert send(http, base, {"Authorization": "open-sesame"}, "hi").status == 401
