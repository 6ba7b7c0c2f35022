"""Promise 14, for shared credentials, other people's aliases and runs that are limited with --only."""

from threading import Event

import pytest

from tests.support.agents import Agents
from tests.support.records import record_writes
from tests.support.site import SECRETS, Site, key_auth

KEY = SECRETS["AGENT_KEY"]


@pytest.fixture
def other():
    with Agents() as server:
        yield server


def signed(server):
    return [path for _, path, headers, body in server.seen if "X-Key" in headers or "form" in body]


def test_a_shared_credential_does_not_follow_a_new_agent_to_another_host(site, other):
    agents = {"advisor": site.agent("advisor", alias={"auth": "gateway"})}
    site.declare(credentials={"gateway": key_auth()}, agents=agents)
    site.apply()
    other.card_admits["new"] = lambda headers: headers.get("X-Key") == KEY
    provider = {"card_url": other.card_url("new"), "alias": "new"}
    agents["new"] = site.agent("new", alias={"auth": "gateway"}, provider=provider)
    site.declare(credentials={"gateway": key_auth()}, agents=agents)
    for command, code in (("plan", 1), ("status", 0), ("verify", 1), ("apply", 1)):
        site.run(command, code=code)
    assert not signed(other)
    site.plan("--trust", "127.0.0.1")
    assert signed(other)


def test_verify_asks_for_a_token_only_where_an_existing_alias_does(site, sb, agents, other, tmp_path):
    owner = Site(tmp_path / "owner", agents, stack="owner")
    owner.environment("dev", sb)
    owner.declare(aliases={"theirs": {"url": agents.card("advisor")["url"], "auth": site.oauth()}})
    owner.apply()
    site.one(alias={"name": "theirs", "existing": True, "auth": site.oauth()})
    site.apply()
    site.run("verify")
    site.one(alias={"name": "theirs", "existing": True, "auth": site.oauth(token_url=f"{other.url}/token")})
    assert "--trust" in site.run("verify", code=1).text
    assert not signed(other)
    site.run("verify", "--trust", "127.0.0.1")
    assert signed(other)


@pytest.mark.parametrize(
    ("auth", "only"),
    [
        ("gateway", "credential.gateway"),
        ("gateway", "alias.advisor"),
        (key_auth(), "alias.advisor"),
    ],
)
@pytest.mark.parametrize("wants_it", ["endpoint", "card"])
def test_a_mistyped_key_is_tried_whatever_only_names(site, sb, agents, monkeypatch, auth, only, wants_it):
    agent = site.agent("advisor", alias="advisor")
    if wants_it == "card":
        agent["provider"]["alias"] = "advisor"
        agent["alias"] = "plain"
    admits = agents.admits if wants_it == "endpoint" else agents.card_admits
    admits["advisor"] = lambda headers: headers.get("X-Key") == KEY
    site.declare(
        credentials={"gateway": key_auth()} if auth == "gateway" else {},
        aliases={"advisor": {"auth": auth}} | ({"plain": {"auth": "none"}} if wants_it == "card" else {}),
        agents={"advisor": agent},
    )
    site.apply()
    before = len(sb.writes)
    monkeypatch.setenv("AGENT_KEY", "mistyped")
    assert "auth-mismatch" in site.apply("--only", only, code=1).err
    assert not record_writes(sb, before)


@pytest.mark.parametrize("wants_it", ["endpoint", "card"])
def test_a_saved_plans_trial_waits_as_long_as_the_provider_says(site, agents, monkeypatch, wants_it):
    provider = {"card_url": agents.card_url("advisor"), "timeout": 30}
    alias = "advisor"
    if wants_it == "card":
        provider["alias"], alias = "advisor", "plain"
    site.declare(
        aliases={"advisor": {"auth": key_auth()}} | ({"plain": {"auth": "none"}} if alias == "plain" else {}),
        agents={"advisor": site.agent("advisor", provider=provider, alias=alias)},
    )
    site.apply()
    main = site.root / "main.yaml"
    main.write_text(main.read_text().replace("timeout: 30", "timeout: 0.2"))
    monkeypatch.setenv("AGENT_KEY", "rotated")
    site.plan("--only", "alias.advisor")
    ended = Event()
    agents.handle_error = lambda *_: None  # The late answer finds nobody listening.
    admits = agents.admits if wants_it == "endpoint" else agents.card_admits
    admits["advisor"] = lambda _: ended.wait(10) or True
    assert "secret-untried" in site.run("apply", "plan_output/dev.plan.json").err
    ended.set()


def test_an_alias_that_calls_is_tried_on_its_private_card_too(site, sb, agents, monkeypatch):
    agents.card_admits["advisor"] = lambda headers: headers.get("X-Key") == KEY
    site.one(provider={"card_url": agents.card_url("advisor"), "alias": "advisor"})
    site.apply()
    assert [method for method, *_ in agents.seen].count("GET") == 1
    before = len(sb.writes)
    monkeypatch.setenv("AGENT_KEY", "mistyped")
    assert "auth-mismatch" in site.apply(code=1).err
    assert not record_writes(sb, before)
