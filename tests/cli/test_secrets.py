"""Promise 7."""

import json
from base64 import b64encode

import pytest

from a2a_iac.sandbox import Fault
from a2a_iac.sandbox.wire import json_reply
from tests.support.records import LEDGER, connection_row, contents, key_row, lose_ledger, record_writes
from tests.support.site import SECRETS, key_auth


def test_no_secret_shows_anywhere(site, sb, prod, agents, monkeypatch, caplog):
    sections = site.everything()
    sections["agents"]["advisor"]["tests"] = [{"send": "hi"}]
    agents.answers["advisor"] = {"error": {"code": -32603, "message": f"bad key {SECRETS['AGENT_KEY']}"}}
    site.declare(**sections)
    site.environment("prod", prod, elevation=False)
    echo = json_reply(400, {"error": {"message": f"Invalid value {SECRETS['AGENT_KEY']}", "detail": None}})
    sb.fault = lambda call: (
        Fault(False, lambda _: echo)
        if call.method == "PATCH" and call.table == "api_key_credentials"
        else None
    )
    texts = [site.apply("-e", "dev", "-v", code=1).text]
    sb.fault = None
    for flags in (["-v"], ["--json"]):
        for command in (
            "validate --show",
            "plan",
            "apply --yes",
            "verify --junit out.xml",
            "status",
            "doctor",
            f"export out{flags[0]}",
        ):
            texts.append(site.run(*command.split(), "-e", "dev", *flags, code=None).text)
        texts += [site.run(command, "dev", "prod", *flags, code=None).text for command in ("diff", "promote")]
    texts.append(site.plan("-e", "prod").text)
    monkeypatch.setenv("AGENT_KEY", "canary-rotated")
    texts.append(site.apply("-e", "dev", "-v").text)
    monkeypatch.setenv("SN_SECRET", "canary-wrong")
    texts.append(site.plan("-e", "dev", "-v", code=1).text)

    texts += [path.read_text() for path in site.directory.rglob("*") if path.is_file()]
    everything = "\n".join([*texts, caplog.text, json.dumps(sb.rows(LEDGER))])
    assert "canary-" not in everything
    assert b64encode(SECRETS["AGENT_KEY"].encode()).decode()[:16] not in everything


def test_a_rotation_is_noticed_and_costs_one_write(site, sb, monkeypatch):
    site.one()
    site.apply()
    before = len(sb.writes)
    monkeypatch.setenv("AGENT_KEY", "second")
    assert "key: (rotated)" in site.apply().out
    assert [write.values for write in record_writes(sb, before)] == [{"api_key": "second"}]
    assert site.converged()


def test_plan_works_without_secrets_and_apply_needs_only_those_it_writes(site, sb, monkeypatch):
    site.one()
    monkeypatch.setenv("AGENT_KEY", "")
    assert "secret-unchecked" in site.plan().codes("warning")
    assert "$AGENT_KEY" in site.apply(code=1).err
    assert not sb.writes
    monkeypatch.setenv("AGENT_KEY", "first")
    site.run("apply", "plan_output/dev.plan.json")
    monkeypatch.delenv("AGENT_KEY")
    site.one(description="Explains the rules for passwords.")
    site.apply()
    assert site.converged()
    site.one(alias={"auth": key_auth(scheme="Bearer")})
    assert site.plan().changes["alias.advisor"] == "update"


def test_a_secret_file_may_end_in_a_newline(site, sb):
    (site.root / "key.txt").write_bytes(b"\xef\xbb\xbffrom-a-file\r\n")
    site.one(alias={"auth": key_auth(key={"file": "key.txt"})})
    site.apply()
    assert key_row(sb)["api_key"] == "from-a-file"


def test_keep_leaves_the_instances_value_alone(site, sb):
    site.one()
    site.apply()
    sb.update("api_key_credentials", key_row(sb)["sys_id"], api_key="rotated by hand")
    site.one(alias={"auth": key_auth(key={"keep": True}, header="X-Other")})
    site.apply()
    assert (key_row(sb)["api_key"], key_row(sb)["api_key_header_name"]) == ("rotated by hand", "X-Other")
    assert site.converged()


def test_a_card_cannot_steer_a_credential(site, sb, agents):
    elsewhere = agents.url.replace("127.0.0.1", "localhost") + "/elsewhere/"
    site.one(ignore=["endpoint-origin"])
    agents.cards["advisor"] = {"url": elsewhere}
    assert site.plan(code=1).codes("error") == {"endpoint-origin"}
    del agents.cards["advisor"]
    site.one()
    site.apply()
    agents.cards["advisor"] = {"url": elsewhere}
    assert "endpoint-origin" in site.plan().codes("warning")
    assert site.converged()
    sb.update("http_connection", connection_row(sb)["sys_id"], connection_url=elsewhere)
    assert "no call was made" in site.run("verify", code=1).out
    assert not [path for _, path, _, _ in agents.seen if "elsewhere" in path]
    site.one(alias={"url": elsewhere, "auth": key_auth()})
    site.apply()
    assert connection_row(sb)["connection_url"] == elsewhere


def cloned(site, sb, prod, keep_ledger, auth=None):
    """Prod, with its own endpoint and secret, has been cloned over dev."""
    provider = {"card_url": site.agents.url + "/{{ env }}/card.json"}
    site.declare(agents={"advisor": site.agent("advisor", name="advisor", provider=provider)})
    site.environment("prod", prod, overrides={"aliases": {"advisor": {"auth": {"key": {"env": "PROD_KEY"}}}}})
    prod.advance(5)
    site.agents.cards |= {"dev": {"name": "advisor"}, "prod": {"name": "advisor"}}
    for name in ("dev", "prod"):
        site.apply("-e", name)
    if auth:
        site.declare(
            agents={"advisor": site.agent("advisor", name="advisor", provider=provider, alias={"auth": auth})}
        )
    clean = contents(sb)
    sb.clone_from(prod, preserve_preferences=keep_ledger)
    return clean


@pytest.mark.parametrize("keep_ledger", [True, False])
def test_after_a_clone_no_secret_meets_the_other_instances_endpoint(site, sb, prod, keep_ledger, monkeypatch):
    clean, pairs = cloned(site, sb, prod, keep_ledger), set()

    def look(_write):
        for connection in sb.rows("http_connection"):
            for key in sb.rows("api_key_credentials", sys_id=connection["credential"]):
                pairs.add((connection["connection_url"].split("/")[-2], key["api_key"]))

    sb.after_write = look
    monkeypatch.delenv("AGENT_KEY")
    site.apply("-e", "dev", code=1)
    monkeypatch.setenv("AGENT_KEY", SECRETS["AGENT_KEY"])
    site.apply("-e", "dev")
    assert pairs == {("prod", SECRETS["PROD_KEY"]), ("dev", SECRETS["AGENT_KEY"])}
    assert contents(sb) == clean
    assert site.converged("-e", "dev")


@pytest.mark.parametrize("keep_ledger", [True, False])
def test_after_a_clone_a_kept_secret_is_not_moved_to_this_endpoint(site, sb, prod, keep_ledger):
    cloned(site, sb, prod, keep_ledger, key_auth(key={"keep": True}))
    for _ in range(2):
        assert "came from a clone" in site.apply("-e", "dev", code=3).out
        [connection] = sb.rows("http_connection")
        assert (connection["active"], connection["credential"]) == ("false", "")
    provider = {"card_url": site.agents.url + "/{{ env }}/card.json"}
    site.declare(agents={"advisor": site.agent("advisor", name="advisor", provider=provider)})
    site.apply("-e", "dev")
    assert key_row(sb)["api_key"] == SECRETS["AGENT_KEY"]


def test_a_clone_shows_even_where_both_credentials_bear_one_stamp(site, sb):
    site.one()
    site.apply()
    # All that a clone then changes in sight of a2a-iac is the endpoint.
    sb.update("http_connection", connection_row(sb)["sys_id"], connection_url="https://prod.acme.io/")
    assert "key: (sent again)" in site.apply().out


def test_a_declared_move_needs_no_secret(site, agents, monkeypatch):
    site.one()
    site.apply()
    monkeypatch.delenv("AGENT_KEY")
    agents.cards["advisor"] = {"url": f"{agents.url}/moved/"}
    site.apply()
    assert site.converged()


@pytest.mark.parametrize("dropped", [True, False])
def test_a_secret_that_may_have_been_dropped_does_not_meet_a_new_endpoint(site, sb, agents, dropped):
    site.one()
    site.apply()
    lose_ledger(sb)
    site.one(alias={"auth": key_auth("PROD_KEY" if dropped else "AGENT_KEY"), "url": f"{agents.url}/prod/"})
    if dropped:
        sb.drop_writes("api_key_credentials", "api_key")
    site.apply(code=int(dropped))
    [connection], [key] = sb.rows("http_connection"), sb.rows("api_key_credentials")
    assert (bool(connection["credential"]), key["api_key"]) == (not dropped, SECRETS["AGENT_KEY"])


def test_a_short_secret_masks_no_other_text(site, monkeypatch):
    monkeypatch.setenv("AGENT_KEY", "advisor")
    site.one()
    assert "advisor 1.0.0, 2 skills" in site.apply().out


@pytest.mark.parametrize("kind", ["api_key", "oauth"])
def test_a_new_endpoint_with_a_new_source_needs_the_secret(site, sb, agents, kind):
    site.one(alias={"auth": key_auth() if kind == "api_key" else site.oauth()})
    site.apply()
    before = contents(sb)
    oauth = site.oauth(token_url=f"{agents.url}/token/prod", client_secret={"env": "UNSET"})
    site.one(
        alias={"auth": key_auth("UNSET"), "url": f"{agents.url}/prod/"}
        if kind == "api_key"
        else {"auth": oauth}
    )
    assert "has to send $UNSET" in site.apply(code=1).err
    assert contents(sb) == before
