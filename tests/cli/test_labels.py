"""Labels, and a policy's `require_labels`."""

import json

import yaml

from tests.support.records import LEDGER, record_writes


def held(sb):
    entries = [json.loads(row["value"]) for row in sb.rows(LEDGER)]
    return {entry["address"]: entry["labels"] for entry in entries if "labels" in entry}


def test_every_kind_with_records_keeps_its_labels(site, sb):
    sections, labels = site.everything(), {"owner": "hr"}
    sections["aliases"] = {"spare": {}}
    sections["providers"] = {"spare": {"card_url": site.agents.card_url("spare")}}
    labelled = [
        entry for name in sections.keys() - {"settings", "channels"} for entry in sections[name].values()
    ]
    for entry in labelled:
        entry["labels"] = labels
    site.declare(**sections)
    assert site.run("plan").out.count("labels.owner: hr") == len(labelled)
    site.run("apply", "plan_output/dev.plan.json")
    assert list(held(sb).values()) == [labels] * len(labelled)
    assert site.converged()


def test_a_change_of_labels_shows_and_writes_only_the_ledger(site, sb):
    site.one(labels={"owner": "hr", "tier": 2})
    site.apply()
    before = len(sb.writes)
    site.one(labels={"owner": "it", "cost": "7"})
    [change] = site.apply("--json").json["changes"]
    assert change["details"] == [
        "labels.cost: (none) -> 7",
        "labels.owner: hr -> it",
        "labels.tier: 2 -> (none)",
    ]
    assert (held(sb), record_writes(sb, before)) == ({"agent.advisor": {"owner": "it", "cost": "7"}}, [])
    site.run("export", "copy")
    exported = [yaml.safe_load(path.read_text()) for path in (site.directory / "copy").rglob("*.yaml")]
    [agents] = [each["agents"] for each in exported if "agents" in each]
    assert agents["advisor"]["labels"] == {"owner": "it", "cost": "7"}


def test_required_labels_are_checked_offline_and_again_at_apply(site, sb):
    sections = site.everything()
    sections["agents"]["advisor"]["labels"] = {"owner": "hr"}
    site.declare(**sections)
    site.plan()
    site.environment("dev", sb, policy={"require_labels": ["owner"]})
    lacking = {"agent.billing", "exposed_agent.triage", "inbound_client.copilot", "inbound_client.bot"}
    for command in (["validate"], ["apply", "plan_output/dev.plan.json"]):
        found = site.run(*command, "--json", code=1).json["findings"]
        assert {each["address"] for each in found if each["code"] == "label-missing"} == lacking
    assert not sb.writes


def test_what_has_no_records_takes_no_labels(site):
    site.one(acl={"roles": ["itil"], "labels": {"owner": "hr"}})
    assert "no records of its own" in site.run("validate", code=1).err
