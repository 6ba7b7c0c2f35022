import pytest

from a2a_iac.cards.checks import inspect_card
from a2a_iac.cards.fetch import fetch_card
from a2a_iac.cards.jsonrpc import METHOD_NOT_FOUND
from a2a_iac.cards.rpc import probe, send
from a2a_iac.findings import Refusal
from tests.agents.launch import real_agent
from tests.cards.samples import levels

BOTH = ("0.3", "1.0")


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
        probed = probe(http, card.endpoint, {}, authenticated=True, card=card)
        outcome = send(http, card.endpoint, {}, "hi", "ECHO: hi")
        assert probe(http, card.endpoint, {}, authenticated=True, card=card, versions=BOTH) == []
        assert send(http, card.endpoint, {}, "hi", "echo: hi", card=card, versions=BOTH).passed
        unblocked = send(http, card.endpoint, {}, "hi", wait=True, card=card, versions=BOTH)
        assert unblocked.text == "echo: hi"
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


def test_agno(http):
    with real_agent("agno") as base:
        card = fetch_card(http, f"{base}/a2a/workflows/echo/.well-known/agent-card.json")
        assert inspect_card(card, probed=True, local=True) == []
        for versions in (("0.3",), ("1.0",)):
            assert probe(http, card.endpoint, {}, authenticated=True, card=card, versions=versions) == []
            assert send(http, card.endpoint, {}, "hi", "echo: hi", versions=versions).passed
        assert "no push notifications" in send(http, card.endpoint, {}, "hi", wait=True).detail


def test_fasta2a_knows_the_0_3_methods_but_answers_only_in_1_0(http):
    with real_agent("fasta2a") as base:
        card = fetch_card(http, f"{base}/.well-known/agent-card.json")
        assert levels(probe(http, card.endpoint, {}, authenticated=True, card=card)) == [
            "error protocol-version"
        ]
        assert not send(http, card.endpoint, {}, "hi").passed
        assert probe(http, card.endpoint, {}, authenticated=True, card=card, versions=BOTH) == []
        assert send(http, card.endpoint, {}, "hi", "echo: hi", wait=True, card=card, versions=BOTH).passed


def test_an_mcp_server_is_refused(http):
    with real_agent("mcp") as base:
        found = probe(http, f"{base}/mcp", {}, authenticated=True)
    assert levels(found) == ["error transport"] and "MCP" in found[0].message
