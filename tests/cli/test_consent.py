"""Promise 14: a secret goes only where it belongs, and is tried before it is stored."""

import pytest

import a2a_iac
from a2a_iac.dialog import Dialog
from tests.support.agents import Agents
from tests.support.records import connection_row, record_writes
from tests.support.site import SECRETS, key_auth

KEY = SECRETS["AGENT_KEY"]


@pytest.fixture
def other():
    with Agents() as server:
        yield server


def got(server, text="canary-"):
    return any(text in f"{headers}{body}" for _, _, headers, body in server.seen)


def wants(key):
    return lambda headers: headers.get("X-Key") == key


def private(site, server, auth=None, **keys):
    """Declare an agent whose card takes a key, through an alias that serves nothing else."""
    server.card_admits["advisor"] = wants(KEY)
    provider = {"card_url": server.card_url("advisor"), "alias": "reader"}
    agent = site.agent("advisor", provider=provider, alias={"auth": "none"}, **keys)
    site.declare(aliases={"reader": {"auth": auth or key_auth()}}, agents={"advisor": agent})


class Person(Dialog):
    def __init__(self, *yes):
        self.yes, self.questions = yes, []

    def confirm(self, question, word, otherwise):
        self.questions.append(question)
        if not question.startswith(self.yes):
            super().confirm(question, word, otherwise)
        return True


@pytest.mark.parametrize("command", ["plan", "status", "verify", "apply"])
def test_nothing_is_sent_to_a_new_origin_without_consent(site, agents, command):
    site.declare(**site.everything())
    site.run(command, code=None)
    assert not got(agents)


def test_a_plan_says_what_it_could_not_check(site, agents):
    agents.admits["advisor"] = wants(KEY)
    site.one()
    assert site.plan().codes() == {"secret-unchecked"}
    assert site.plan("--trust", "127.0.0.1").codes() == set()


@pytest.mark.parametrize("change", ["host", "secret", "token-url", "type"])
def test_a_deployed_secret_does_not_follow_an_edit(site, prod, agents, other, change):
    site.one(alias={"auth": site.oauth()})
    site.environment("prod", prod)
    site.apply("-e", "dev")
    site.apply("-e", "prod")
    agents.cards["advisor"] = {"version": "2.0.0"}
    site.apply("-e", "dev")
    edit = {
        "host": {"provider": {"card_url": other.card_url("advisor")}},
        "secret": {"alias": {"auth": {"client_secret": {"env": "PROD_KEY"}}}},
        "token-url": {"alias": {"auth": {"token_url": f"{other.url}/token"}}},
        "type": {"alias": {"url": f"{other.url}/advisor/", "auth": key_auth("OAUTH_SECRET")}},
    }[change]
    site.environment("prod", prod, overrides={"agents": {"advisor": edit}})
    site.plan("-e", "prod")
    site.run("promote", "dev", "prod")
    assert not got(other) and not got(other, "issued-token") and not got(agents, SECRETS["PROD_KEY"])


def test_a_secret_goes_where_the_instance_sends_it(site, agents):
    site.one()
    site.apply()
    agents.admits["second"] = wants(KEY)
    site.declare(agents={name: site.agent(name) for name in ("advisor", "second")})
    assert site.plan().codes() == set()


def test_a_private_card_takes_consent_once(site, agents):
    private(site, agents)
    assert f"--trust {agents.url.removeprefix('http://')}" in site.run("plan", code=1).err
    site.run("apply", code=1)
    assert not got(agents)
    site.apply()
    assert site.plan().codes() == set()


def test_only_the_imposed_policy_stands_for_consent(site, sb, agents):
    private(site, agents)
    site.environment("dev", sb, policy={"hosts": ["127.0.0.1"]})
    site.plan(code=1)
    site.plan("--trust", "127.0.0.1:1", code=1)
    assert not got(agents)
    (site.directory / "policy.yaml").write_text("hosts: [127.0.0.1]")
    site.plan("--policy", "policy.yaml")
    site.run("apply", "plan_output/dev.plan.json")


def test_a_person_is_asked_once_for_a_private_card(site, agents):
    private(site, agents)
    person = Person("Send")
    with a2a_iac.connect(site.root, out_dir=site.out, dialog=person) as stack:
        assert stack.plan().changes
    assert person.questions == [f"Send $AGENT_KEY to {agents.url}? The instance does not send it there yet."]


def test_promote_yes_is_consent(site, prod, agents):
    private(site, agents)
    site.environment("prod", prod)
    site.apply("-e", "dev")
    site.run("promote", "dev", "prod", code=1)
    site.run("promote", "dev", "prod", "--yes")


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize("what", ["alias", "oauth", "card", "callback"])
def test_a_mistyped_secret_does_not_replace_one_that_works(site, sb, agents, monkeypatch, what, saved):
    if what == "card":
        private(site, agents)
    elif what == "callback":
        site.declare(
            callbacks={"hook": {"url": f"{agents.url}/hook/", "auth": key_auth(), "verify": "probe"}}
        )
    else:
        site.one(
            alias={"auth": site.oauth(client_secret={"env": "AGENT_KEY"}) if what == "oauth" else key_auth()}
        )
    if what == "oauth":
        agents.client_secret = KEY
    elif what != "card":
        agents.admits["advisor"] = agents.admits["hook"] = wants(KEY)
    site.apply()
    before = len(sb.writes)
    monkeypatch.setenv("AGENT_KEY", "mistyped")
    site.plan()
    assert not got(agents, "mistyped")
    plan = ["plan_output/dev.plan.json"] if saved else []
    assert site.apply("--json", *plan, code=1).codes("error") == {"auth-mismatch"}
    assert record_writes(sb, before) == []


def test_a_refused_client_secret_stops_a_first_apply(site, sb, agents):
    agents.client_secret = "another"
    site.one(alias={"auth": site.oauth()})
    assert site.apply("--json", code=1).codes("error") == {"auth-mismatch"}
    assert not sb.writes


def test_no_answer_is_a_warning(site, sb, agents, monkeypatch):
    site.one()
    site.apply()
    agents.dead.add("advisor")
    monkeypatch.setenv("AGENT_KEY", "second")
    assert "secret-untried" in site.apply("--json").codes("warning")
    assert site.converged()


@pytest.mark.parametrize("value", ["{}", "Bearer {}"])
@pytest.mark.parametrize("account", ["auth", "elevation"])
@pytest.mark.parametrize("section", ["aliases", "callbacks"])
def test_no_environments_sign_in_secret_is_accepted(
    site, sb, prod, agents, monkeypatch, section, account, value
):
    sign_in = {"username": "deployer", "password": {"env": "PROD_KEY"}}
    (site.root / "environments/prod.yaml").write_text(
        f"instance: {prod.url}\nmistake: here\n{account}: {sign_in}"
    )
    site.declare(**{section: {"it": {"url": f"{agents.url}/it/", "auth": key_auth("PROD_KEY")}}})
    assert "$PROD_KEY signs in to prod" in site.run("validate", "-e", "dev", code=1).err
    site.declare(**{section: {"it": {"url": f"{agents.url}/it/", "auth": key_auth()}}})
    site.plan("-e", "dev")
    monkeypatch.setenv("AGENT_KEY", value.format(SECRETS["PROD_KEY"]))
    for arguments in (["apply", "plan_output/dev.plan.json"], ["apply", "--yes"], ["plan"], ["verify"]):
        assert "holds the secret that signs in to prod" in site.run(*arguments, "-e", "dev", code=1).err
    assert not sb.writes and not got(agents)


@pytest.mark.parametrize("in_steps", [False, True])
def test_a_new_key_does_not_reach_a_copy_on_the_old_url(site, sb, agents, monkeypatch, in_steps):
    site.one()
    site.apply()
    copied = sb.copy("http_connection", connection_row(sb)["sys_id"], name="Copy")
    site.one(alias={"url": f"{agents.url}/moved/", "auth": key_auth()})
    if in_steps:
        site.apply(code=3)
    held = sb.rows("api_key_credentials")
    monkeypatch.setenv("AGENT_KEY", "second")
    assert f"http_connection/{copied['sys_id']}" in site.apply(code=1).err
    assert sb.rows("api_key_credentials") == held
    sb.update("http_connection", copied["sys_id"], active="false")
    site.apply()


def test_a_file_in_nobodys_home_is_just_missing(site):
    site.one(alias={"auth": key_auth() | {"key": {"file": "~nobody-here/key"}}})
    assert "file ~nobody-here/key, which is missing" in site.apply(code=1).err


def test_verify_sends_no_other_secret_through_a_released_alias(site, agents):
    site.one()
    site.apply()
    site.one(alias={"auth": key_auth("PROD_KEY"), "release": True})
    site.run("verify", code=1)
    assert not got(agents, SECRETS["PROD_KEY"])
