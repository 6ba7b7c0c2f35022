"""Card checks at plan time, promise 9, and the `card` and `init` commands."""

import json

import pytest

from tests.agents.launch import real_agent
from tests.support.agents import skill
from tests.support.records import EXTERNAL, connection_row, is_active, key_row, only
from tests.support.site import SECRETS, command, key_auth

BEARER = {"securitySchemes": {"b": {"type": "http", "scheme": "bearer"}}, "security": [{"b": []}]}
WELL_KNOWN = "/.well-known/agent-card.json"


@pytest.mark.parametrize(
    ("card", "keys", "code"),
    [
        ({"url": "http://localhost:8000/"}, {}, "endpoint-origin"),
        ({"url": None}, {}, "card-invalid"),
        ({"preferredTransport": "GRPC"}, {}, "transport"),
        ({"capabilities": {"extensions": [{"uri": "x", "required": True}]}}, {}, "extension-required"),
        (BEARER, {}, "auth-mismatch"),
        (BEARER, {"alias": {"auth": key_auth(header="Authorization")}}, "auth-mismatch"),
        (
            {"capabilities": {}},
            {"mode": "async", "callback": {"url": "http://127.0.0.1:1/"}},
            "async-unsupported",
        ),
        ({}, {"mode": "async"}, "async-no-callback"),
        ({"description": "javascript:gs.log(1)"}, {}, "schema"),
    ],
)
def test_a_set_up_that_would_do_nothing_is_refused(site, sb, agents, card, keys, code):
    agents.cards["advisor"] = card
    site.one(**keys)
    [finding] = [f for f in site.apply("--json", code=1).json["findings"] if f["level"] == "error"]
    assert (finding["code"], finding["address"]) == (code, "agent.advisor")
    assert finding["hint"]
    assert not sb.writes


def test_a_base_url_gets_the_url_that_works(site, sb):
    site.one(provider={"card_url": f"{sb.url}/demo/"})
    assert f"{sb.url}/demo{WELL_KNOWN}" in site.plan(code=1).err


def test_ignore_drops_a_warning_and_policy_raises_it(site, sb, agents):
    agents.cards["advisor"] = {"defaultInputModes": ["application/json"], "description": "An agent"}
    site.declare(settings={}, agents={"advisor": site.agent("advisor")})
    assert site.plan().codes("warning") == {"input-mode", "description-weak", "settings-disabled"}
    site.one(
        ignore=["input-mode"],
        provider={"card_url": agents.card_url("advisor"), "ignore": ["description-weak"]},
    )
    assert site.plan().codes() == set()
    site.environment("dev", sb, policy={"forbid": ["input-mode"]})
    assert site.plan(code=1).codes("error") == {"input-mode"}


def test_the_probe_goes_out_only_for_what_is_new_or_changed_and_never_runs_the_agent(site, agents):
    site.one()
    site.apply()
    site.plan()
    assert [headers["X-Key"] for _, headers in agents.calls("tasks/get")] == [SECRETS["AGENT_KEY"]]
    agents.cards["advisor"] = {"version": "2.0.0"}
    site.plan()
    assert (len(agents.calls("tasks/get")), agents.calls("message/send")) == (2, [])


def test_a_changed_card_reads_as_skills_endpoint_and_auth(site, sb, agents):
    site.one()
    site.apply()
    schemes = {"k": {"type": "apiKey", "in": "header", "name": "X-Key"}}
    agents.cards["advisor"] = {
        "skills": [skill("ask"), skill("reset")],
        "url": f"{agents.url}/v2/",
        "securitySchemes": schemes,
    }
    result = site.apply()
    for line in (
        'card: skill "reset" added',
        'card: skill "search" removed',
        "card: endpoint:",
        'card: auth "k" added',
        "[card-changed]",
    ):
        assert line in result.text
    assert sorted(row["name"] for row in sb.rows(EXTERNAL + "skill")) == ["Ask", "Reset"]
    assert connection_row(sb)["connection_url"] == f"{agents.url}/v2/"


@pytest.mark.parametrize(
    "card",
    [None, {"preferredTransport": "GRPC"}, {"url": None}, BEARER, {"description": "javascript:run()"}],
    ids=range(5),
)
def test_one_dead_agent_blocks_nothing(site, sb, agents, card):
    site.one()
    site.apply()
    stored = only(sb.rows(EXTERNAL + "card"))
    agents.dead.add("advisor") if card is None else agents.cards.update(advisor=card)
    site.declare(agents={"advisor": site.agent("advisor", active=False), "new": site.agent("new")})
    assert site.apply("--json").codes("warning")
    assert (is_active(sb), is_active(sb, "new")) == (False, True)
    assert (
        only(sb.rows(EXTERNAL + "card", sys_id=stored["sys_id"])),
        connection_row(sb)["connection_url"],
    ) == (stored, stored["url"])
    assert site.converged()


def test_a_new_card_url_needs_its_card(site, agents):
    site.one()
    site.apply()
    agents.dead.add("tunnel")
    site.one(provider={"card_url": agents.card_url("tunnel")})
    assert site.plan(code=1).codes("error") == {"card-unreachable"}


def test_a_card_file_is_used_and_nothing_is_fetched(site, sb, agents):
    (site.root / "card.json").write_text(json.dumps(agents.card("advisor") | {"version": "9"}))
    site.one(provider={"card_url": agents.card_url("advisor"), "card_file": "card.json"})
    site.plan()
    assert not agents.seen
    site.apply()
    assert only(sb.rows(EXTERNAL + "card"))["version"] == "9"
    assert [body.get("method") for *_, body in agents.seen] == ["tasks/get"]  # Apply tries the key.


def test_agents_that_share_an_alias_must_share_an_endpoint(site, agents):
    site.declare(
        aliases={"both": {}}, agents={name: site.agent(name, alias="both") for name in ("one", "two")}
    )
    assert "different endpoints" in site.plan(code=1).err
    agents.cards["two"] = {"url": f"{agents.url}/one/"}
    site.apply()
    agents.cards["two"] = {}
    assert site.converged()


@pytest.mark.parametrize(
    ("kind", "deploys", "warned"),
    [
        ("sdk1-dual", True, False),
        ("sdk03", True, False),
        ("adk", True, True),
        ("sdk1-pure", False, True),
        ("sdk1-noversion", False, True),
    ],
)
def test_real_agents_deploy_and_verify_only_if_they_serve_0_3(site, sb, kind, deploys, warned):
    with real_agent(kind) as url:
        site.one(
            name="advisor",
            provider={"card_url": url + WELL_KNOWN},
            tests=[{"send": "hi", "expect": "echo: hi"}],
        )
        result = site.apply("--json", code=0 if deploys else 1)
        assert ("protocol-version" in result.codes("warning" if deploys else "error")) == warned
        command(site.directory, "card", url + WELL_KNOWN, code=0 if deploys else 1)
        if deploys:
            assert connection_row(sb)["connection_url"].startswith(url)
            assert "1 passed" in site.run("verify").out


def test_card_judges_a_file(tmp_path, agents):
    path = tmp_path / "card.json"
    for change, code, found in (
        ({"url": "https://agent.acme.io/"}, 0, set()),
        ({}, 1, {"endpoint-private", "endpoint-insecure"}),
    ):
        path.write_text(json.dumps(agents.card("advisor") | change))
        assert command(tmp_path, "card", path, "--json", code=code).codes() == found
    assert agents.seen == []


def test_init_then_apply_works_and_nothing_is_overwritten(tmp_path):
    command(tmp_path, "init")
    command(tmp_path, "apply", "--yes")
    command(tmp_path, "plan", "--detailed-exitcode")
    assert "You said: Hello" in command(tmp_path, "verify").out
    assert "already holds a stack" in command(tmp_path, "init", code=1).err
    assert "$schema=manifest.schema.json" in (tmp_path / "manifests/stack.yaml").read_text()
    assert (
        json.loads((tmp_path / "manifests/manifest.schema.json").read_text())
        == command(tmp_path, "schema").json
    )


def test_init_writes_a_working_entry_from_a_card(site, sb, agents, monkeypatch):
    agents.cards["x"] = {"name": "Help {{ 7 * 7 }} Desk", **BEARER}
    assert "HELP_7_7_DESK_SECRET" in site.run("init", "--card", agents.card_url("x")).err
    monkeypatch.setenv("HELP_7_7_DESK_SECRET", "abc")
    site.apply()
    assert key_row(sb, "Help {{ 7 * 7 }} Desk")["api_key"] == "Bearer abc"


def test_a_card_may_add_a_skill_of_the_same_name(site, sb, agents):
    site.one()
    for ids in ("a", "ba"):
        agents.cards["advisor"] = {
            "skills": [{"id": each, "name": "Same", "description": each} for each in ids]
        }
        site.apply()
    assert sorted(row["description"] for row in sb.rows("sn_aia_external_agent_skill")) == ["a", "b"]
