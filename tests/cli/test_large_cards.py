"""Large cards are read, written and held in pieces, and nothing of them is lost on the way."""

import json
from dataclasses import asdict, replace

import pytest

import a2a_iac
from a2a_iac.servicenow import reading, writing
from tests.support.agents import skill
from tests.support.records import is_active, only

NAMES = [f"agent{number}" for number in range(7)]


def examples(name):
    return [f"What does {name} say in section {number} of the policy, é?" for number in range(500)]


def declare_large(site, agents, names):
    for name in names:
        agents.cards[name] = {"skills": [skill("ask") | {"examples": examples(name)}]}
    site.declare(agents={name: site.agent(name) for name in names})


@pytest.mark.parametrize("page_characters", [60_000, 10**7])
@pytest.mark.parametrize("counted", [True, False])
def test_no_card_is_missed_between_pages_or_batches(site, sb, agents, monkeypatch, page_characters, counted):
    monkeypatch.setattr(reading, "_FIRST_BULKY_PAGE", 2)
    monkeypatch.setattr(reading, "_CHARACTERS_IN_A_PAGE", page_characters)
    monkeypatch.setattr(writing, "_CHARACTERS_IN_A_BATCH", 30_000)
    if not counted:
        whole = reading.Query.page
        monkeypatch.setattr(
            reading.Query,
            "page",
            lambda *given: replace(call := whole(*given), url=f"{call.url}&sysparm_no_count=true"),
        )
    declare_large(site, agents, NAMES)
    site.apply()
    assert all(is_active(sb, name) for name in NAMES)
    assert site.converged()
    for card in sb.rows("sn_aia_external_agent_card"):
        sb.update("sn_aia_external_agent_card", card["sys_id"], version="edited")
    assert site.plan().changes == {f"agent.{name}": "update" for name in NAMES}


def test_a_large_card_is_whole_in_every_report_and_on_the_instance(site, sb, agents):
    declare_large(site, agents, ["advisor"])
    listed = json.dumps(examples("advisor"), ensure_ascii=False)
    [details] = [
        each["details"] for each in site.plan().json["changes"] if each["address"] == "agent.advisor"
    ]
    assert any(listed in line for line in details)
    saved = json.loads((site.out / "dev.plan.json").read_bytes())
    assert details in [each["details"] for each in saved["changes"]]
    for report in ("dev.plan.md", "dev.plan.html"):
        page = (site.out / report).read_text(encoding="utf-8")
        assert all(example in page for example in examples("advisor"))
    with a2a_iac.connect(site.root, out_dir=site.out) as stack:
        assert tuple(details) in [asdict(change)["details"] for change in stack.plan().changes]
    assert listed in site.run("apply", site.out / "dev.plan.json").out
    start = json.loads(only(site.out.glob("*.journal.jsonl")).read_text().splitlines()[0])
    assert details in [each["details"] for each in start["changes"]]
    stored = json.loads(only(sb.rows("sn_aia_external_agent_card"))["details"])
    assert stored["skills"][0]["examples"] == examples("advisor")
