"""inventory, and who changed what has drifted."""

import csv
import json

import pytest

from tests.support.records import agent_row, connection_row
from tests.support.wizard import wizard


def listed(site, *arguments, code=0):
    found = site.run("inventory", "--json", *arguments, code=code).json
    items = [*found["agents"], *found["clients"], *found["callbacks"]]
    return {item["name"]: item for item in items}, found["findings"]


def imposed(site, text):
    (site.directory / "policy.yaml").write_text(text)
    return "--policy", "policy.yaml"


def test_it_lists_every_kind_from_an_environment_file_and_writes_nothing(site, sb, agents):
    sections = site.everything()
    sections["agents"]["advisor"]["labels"] = {"owner": "hr"}
    site.declare(**sections)
    site.apply()
    (site.root / "main.yaml").unlink()
    before = len(sb.writes), len(agents.seen)
    items, findings = listed(site)
    assert (findings, (len(sb.writes), len(agents.seen))) == ([], before)
    assert items.keys() == {"advisor", "billing", "Incident Triage", "copilot", "bot", f"{agents.url}/hook/"}
    assert {item["stack"] for item in items.values()} == {"team"}
    expected = {
        "direction": "outbound",
        "active": True,
        "attention": [],
        "endpoint": f"{agents.url}/advisor/",
        "auth": "api_key",
        "access": "roles: itil",
        "channels": ["panel"],
        "labels": {"owner": "hr"},
    }
    assert expected.items() <= items["advisor"].items()
    assert (items["Incident Triage"]["direction"], items["billing"]["auth"]) == ("inbound", "oauth")
    assert "canary" not in json.dumps(items)


def test_what_needs_attention_comes_first(site, sb):
    keys = ("a-fine", "b-off", "c-disabled", "d-declared", "e-public", "f-gone")
    declared = {key: site.agent(key) for key in keys}
    declared["d-declared"]["active"] = False
    declared["e-public"]["acl"] = {"access": "public"}
    site.declare(agents=declared, exposed_agents={"triage": {"name": "Incident Triage"}})
    site.apply()
    [config] = sb.rows("sn_aia_agent_config", agent=agent_row(sb, "b-off")["sys_id"])
    sb.advance(5)
    sb.update("sn_aia_agent_config", config["sys_id"], active=False)
    site.run("disable", "c-disabled", "--reason", "leak")
    site.run("disable", "Incident Triage")
    sb.delete("sn_aia_agent", agent_row(sb, "f-gone")["sys_id"])
    sb.insert("sn_aia_agent", name="g-bare", agent_type="external")
    items, _ = listed(site)
    assert "held" in items.pop("Incident Triage")["attention"]
    assert [(name, item["attention"]) for name, item in items.items()] == [
        ("e-public", ["public"]),
        ("g-bare", ["no ACL", "half built", "unmanaged"]),
        ("f-gone", ["half built"]),
        ("b-off", ["held"]),
        ("c-disabled", ["held"]),
        ("a-fine", []),
        ("d-declared", []),
    ]
    assert (items["b-off"]["changed_by"], items["g-bare"]["stack"]) == ("hand", None)
    assert "(leak)" in site.run("inventory").out


def test_a_replaced_inbound_secret_is_held(site, sb):
    site.declare(**site.everything())
    site.apply()
    [client] = sb.rows("oauth_entity", name="copilot")
    sb.update("oauth_entity", client["sys_id"], client_secret="replaced-after-a-leak")
    assert listed(site)[0]["copilot"]["attention"] == ["held"]


def test_a_ledger_entry_of_any_kind_outlives_its_records(site, sb):
    site.declare(**site.everything())
    site.apply()
    for table in ("sn_aia_agent", "oauth_entity", "api_key", "sn_aia_external_agent_callback_registry"):
        for row in sb.rows(table):
            sb.delete(table, row["sys_id"])
    items, _ = listed(site)
    assert ["half built" in item["attention"] for item in items.values()] == [True] * 6


def test_a_policy_covers_what_nobody_manages(site, sb, agents):
    wizard(sb, agents, "advisor")
    assert listed(site, *imposed(site, "hosts: [127.0.0.1]"))[1] == []
    for policy, code in (
        ("hosts: [acme.io]", "host-not-allowed"),
        ("require_labels: [owner]", "label-missing"),
    ):
        items, findings = listed(site, *imposed(site, policy), code=1)
        assert {finding["code"] for finding in findings} == {code}
        assert all("against policy" in item["attention"] for item in items.values())
    [finding] = listed(site, *imposed(site, "forbid: [acl-public, card-changed]"))[1]
    assert "card-changed, which an inventory cannot check" in finding["message"]


@pytest.mark.parametrize(
    "url",
    [
        "https://evil.io/",
        "https://me:canary@evil.io/",
        "https://[oops",
        "evil.io",
        "https://evil.io\\@127.0.0.1/",
    ],
)
def test_a_second_connection_is_held_against_the_policy_whatever_its_url(site, sb, url):
    site.one()
    site.apply()
    sb.copy("http_connection", connection_row(sb)["sys_id"], connection_url=url)
    result = site.run("inventory", "--json", *imposed(site, "hosts: [127.0.0.1]"), code=1)
    assert (result.codes(), "canary" in result.text) == ({"host-not-allowed"}, False)


@pytest.mark.parametrize(
    "hide",
    [
        lambda sb: sb.deny_table("sys_security_acl"),
        lambda sb: sb.deny_table("sys_user_preference"),
        lambda sb: sb.hide_row("http_connection", connection_row(sb)["sys_id"]),
        lambda sb: sb.hide_column("http_connection", "connection_url"),
    ],
)
def test_what_cannot_be_read_is_named_and_not_guessed(site, sb, hide):
    site.one()
    site.apply()
    hide(sb)
    items, findings = listed(site, "--csv", "a.csv", "--html", "a.html", code=1)
    assert ({each["code"] for each in findings}, items["advisor"]["attention"]) == (
        {"unreadable"},
        ["not readable"],
    )
    assert all("error" in (site.directory / name).read_text() for name in ("a.csv", "a.html"))


def test_text_from_the_instance_stays_text(site, sb):
    names = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "a;=1", "<script>alert(1)</script>", "\x1b[2J"]
    for name in names:
        sb.insert("sn_aia_agent", name=name, agent_type="external")
    assert "\x1b" not in site.run("inventory", "--csv", "a.csv", "--html", "a.html").text
    rows = list(csv.reader((site.directory / "a.csv").read_text().splitlines()))
    pieces = [piece.strip() for row in rows for cell in row for piece in cell.split(";")]
    assert (len(rows), [piece for piece in pieces if piece.startswith(tuple("=+-@"))]) == (len(names) + 1, [])
    assert "<script>alert" not in (site.directory / "a.html").read_text()


def test_its_requests_do_not_grow_with_the_agents(site, sb):
    counts = []
    for size in (2, 20):
        site.declare(agents={f"a{n}": site.agent(f"a{n}") for n in range(size)})
        site.apply()
        sb.requests.clear()
        assert len(listed(site)[0]) == size
        counts.append(len(sb.requests))
    assert counts[0] == counts[1]


def test_drift_names_its_writer_and_a_manifest_edit_does_not(site, sb):
    site.one()
    site.apply()
    site.one(description="Explains the rules for leave.", acl={"roles": ["admin"]})
    assert [change["changed_by"] for change in site.plan().json["changes"]] == [None]
    site.apply()
    sb.person = "beth"
    row = sb.update(
        "http_connection", connection_row(sb)["sys_id"], connection_url=f"{site.agents.url}/other/"
    )
    said = f"last changed by beth at {row['sys_updated_on']} UTC"
    assert said in site.run("plan").out
    assert all(said in (site.out / f"dev.plan.{suffix}").read_text() for suffix in ("md", "html"))
    assert said in site.run("status").out
    assert site.run("status", "--json").json["agents"][0]["changed_by"] == "beth"
    sb.person = "carl"
    sb.advance(5)
    sb.update("http_connection", row["sys_id"], name="Renamed")
    site.apply("plan_output/dev.plan.json")


def test_the_deploying_account_is_named_for_an_edit_after_the_last_apply(site, sb):
    site.one()
    site.apply()
    sb.advance(5)
    sb.person = agent_row(sb)["sys_updated_by"]
    sb.update("sn_aia_agent", agent_row(sb)["sys_id"], description="Edited")
    assert [change["changed_by"] for change in site.plan().json["changes"]] == [sb.person]


def test_a_callback_is_listed_whatever_was_typed_as_its_url(site, sb):
    urls = ("", "hooks.acme.io/x", " https://acme.io", "ftp://ann:canary@acme.io")
    ids = {sb.insert("sn_aia_external_agent_callback_registry", url=url)["sys_id"] for url in urls}
    result = site.run("inventory", "--json")
    assert {each["sys_id"] for each in result.json["callbacks"]} == ids
    assert "canary" not in result.text


def test_an_exposure_is_listed_whatever_its_agent_is(site, sb):
    site.one()
    site.apply()
    [config] = sb.rows("sn_aia_agent_config", agent=agent_row(sb, "advisor")["sys_id"])
    sb.update("sn_aia_agent_config", config["sys_id"], public=True)
    sb.insert("sn_aia_agent_config", agent="f" * 32, public=True)
    found = site.run("inventory", "--json").json["agents"]
    assert {each["name"]: each["attention"] for each in found if each["direction"] == "inbound"} == {
        "advisor": ["unmanaged"],
        "f" * 32: ["no ACL", "half built", "unmanaged"],
    }


def test_a_workflow_of_internal_agents_breaks_no_policy(site, sb):
    site.declare(exposed_agents={"triage": {"name": "Incident Triage", "labels": {"owner": "it"}}})
    site.apply()
    found = site.run("inventory", "--json", *imposed(site, "require_labels: [owner]")).json
    assert (found["workflows"], found["agents"][0]["workflows"]) == ([], ["Incident Handling"])


def test_a_client_that_was_opened_up_says_so(site, sb):
    site.declare(**site.everything())
    site.apply()
    [client] = sb.rows("oauth_entity", name="copilot")
    sb.update("oauth_entity", client["sys_id"], public_client=True, scope_restriction_status="unrestricted")
    assert listed(site)[0]["copilot"]["access"] == "an outside caller as svc_a2a, with no secret, on any API"
