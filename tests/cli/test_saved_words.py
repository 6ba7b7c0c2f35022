"""Apply speaks for itself, whatever a saved plan says, and asks before it loses a secret."""

import json

import pytest

import a2a_iac
from tests.support.records import config_row, only, record_writes
from tests.support.site import key_auth

PLAN = "plan_output/dev.plan.json"


def blank(site, *keys):
    saved = json.loads((site.directory / PLAN).read_text())
    for change in saved["changes"]:
        for key in keys:
            change.pop(key, None)
    (site.directory / PLAN).write_text(json.dumps(saved))


def test_apply_shows_and_journals_what_it_writes(site):
    site.one()
    site.apply()
    site.one(messages={"completed": "Finished"})
    site.plan()
    blank(site, "details", "headline")
    line = "messages.completed: (none) -> Finished"
    applied = site.run("apply", PLAN, "--json").json
    assert only(applied["changes"])["details"] == [line]
    assert line in (site.directory / applied["journal"]).read_text()


def test_a_file_that_hides_a_widening_is_refused(site, sb):
    site.one()
    site.apply()
    site.one(acl={"access": "authenticated"})
    site.plan()
    blank(site, "wider_access")
    written = len(sb.writes)
    assert "does not say that it widens access" in site.run("apply", PLAN, code=1).err
    assert not record_writes(sb, written)


@pytest.mark.parametrize("known", [True, False])
def test_deleting_a_secret_that_was_never_known_needs_consent(site, sb, known):
    url = f"{site.agents.url}/advisor/"
    key = sb.insert("api_key_credentials", name="Theirs", api_key="theirs", active=True)
    alias = sb.insert("sys_alias", name="gateway", type="connection", connection_type="http_connection")
    values = {"connection_alias": alias["sys_id"], "credential": key["sys_id"], "connection_url": url}
    sb.insert("http_connection", name="gateway", active=True, **values)
    auth = key_auth() if known else {"type": "api_key", "key": {"keep": True}}
    site.declare(aliases={"gateway": {"url": url, "adopt": True, "auth": auth}})
    site.apply()
    site.declare(aliases={"gateway": {"url": url}})
    site.plan()
    assert ("loses a secret" in (site.out / "dev.plan.md").read_text()) != known
    if not known:
        blank(site, "loses_secret")
        for arguments in ("--yes", PLAN):
            assert "deletes the secret of alias.gateway" in site.run("apply", arguments, code=1).err
        assert sb.rows("api_key_credentials", name="Theirs")
    site.run("apply", PLAN, *([] if known else ["--allow-delete"]))
    assert not sb.rows("api_key_credentials", name="Theirs")


@pytest.mark.parametrize("keys", [{"acl": {"roles": ["no_such_role"]}}, {"protct": True}])
def test_a_refused_plan_names_its_stack(site, keys):
    site.one(**keys)
    assert site.plan(code=1).json["stack"] == "team"
    assert "refused (stack `team`)\n" in (site.out / "dev.plan.md").read_text()


def test_a_finding_that_refuses_a_saved_plan_is_printed_once(site, sb, agents):
    site.one()
    site.apply()
    agents.cards["advisor"] = {"description": "Does something else entirely."}
    site.plan()
    site.environment("dev", sb, policy={"forbid": ["card-changed"]})
    assert site.run("apply", PLAN, code=1).text.count("[card-changed]") == 1


def test_a_hold_is_printed_once(site, sb):
    site.one()
    site.apply()
    sb.update("sn_aia_agent_config", config_row(sb)["sys_id"], active=False)
    for result in (site.run("plan"), site.apply(code=3)):
        assert result.text.count("a2a-iac enable") == result.text.count("[held]") == 1


@pytest.mark.parametrize(
    ("given", "call", "code"),
    [
        ({}, lambda stack: stack.apply("nope.json"), "system"),
        ({}, lambda stack: stack.apply("."), "system"),
        ({"out_dir": "manifests/main.yaml"}, lambda stack: stack.plan(), "system"),
        ({"variables": {"a": 1}}, lambda stack: stack.plan(), "usage"),
        ({}, lambda stack: stack.apply(allow_delete="false"), "usage"),
        ({}, lambda stack: stack.plan(only="agent.x"), "usage"),
        ({}, lambda stack: stack.export("out", agents="x"), "usage"),
    ],
)
def test_the_python_interface_refuses_bad_arguments(site, sb, monkeypatch, given, call, code):
    monkeypatch.chdir(site.directory)
    with pytest.raises(a2a_iac.Refusal) as refusal, a2a_iac.connect(site.root, "dev", **given) as stack:
        call(stack)
    assert only(refusal.value.findings).code == code
    assert not sb.writes


def test_each_result_has_the_format_of_the_json(site, monkeypatch):
    monkeypatch.chdir(site.directory)
    site.one()
    with a2a_iac.connect(site.root, "dev") as stack:
        results = [stack.validate(), stack.plan(), stack.apply(), stack.status(), stack.export("out")]
    assert [result.as_json()["format"] for result in results] == [1] * 5


def test_apply_tells_a_finding_that_the_file_leaves_out(site):
    site.one(acl={"access": "public"})
    site.plan()
    saved = json.loads((site.directory / PLAN).read_text())
    (site.directory / PLAN).write_text(json.dumps(saved | {"findings": []}))
    assert site.run("apply", PLAN).err.count("anyone can use") == 1
