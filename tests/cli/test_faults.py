"""Promise 3, and an instance that misbehaves."""

import json
from collections import defaultdict
from itertools import count, product

import pytest

from a2a_iac.sandbox import Fault
from a2a_iac.servicenow import backoff, queries, reading
from tests.support.records import (
    LEDGER,
    agent_row,
    closed_until_ready,
    config_row,
    contents,
    is_active,
    key_row,
    only,
    record_writes,
)
from tests.support.site import SECRETS

FAULTS = {
    "429": lambda: Fault.status(429),
    "500 after the write": lambda: Fault.status(500, applied=True),
    "503": lambda: Fault.status(503),
    "HTML 200": Fault.html,
    "error in a 200": lambda: Fault.error_in_200(applied=True),
    "cut-off JSON": Fault.cut_off_json,
    "202": Fault.dropped_202,
    "unserviced": Fault.unserviced,
    "unserviced but applied": lambda: Fault.unserviced(applied=True),
}


@pytest.fixture
def no_waiting(monkeypatch):
    monkeypatch.setattr(backoff, "FIRST_WAIT", 0)


@pytest.mark.parametrize(("fault", "level"), list(product(FAULTS, ["request", "item"])))
def test_passing_faults_change_nothing_in_the_result(site, sb, fault, level, no_waiting):
    site.declare(**site.everything())
    start = sb.dump()
    site.apply()
    clean, calls = contents(sb), defaultdict(count)
    sb.restore(start)

    def now_and_then(call):
        """The first call of each kind, and every fifth, so that none is unlucky twice running."""
        due = (
            call.in_batch == (level == "item") and next(calls[call.method, call.table or call.path]) % 5 == 0
        )
        return FAULTS[fault]() if due else None

    sb.fault = now_and_then
    with closed_until_ready(sb, {"advisor": {"itil"}, "billing": {"authenticated"}}):
        site.apply()
    assert contents(sb) == clean
    assert site.converged()


@pytest.mark.parametrize(
    ("fault", "cause"), [("HTML 200", "hibernating"), ("503", "HTTP 503"), ("error in a 200", "HTTP 200")]
)
def test_a_lasting_fault_is_an_error_and_no_empty_instance(site, sb, fault, cause, no_waiting):
    site.one()
    sb.fault = lambda call: FAULTS[fault]() if "oauth" not in call.path else None
    assert cause in site.apply(code=1).err
    assert not sb.writes


def test_retry_after_is_honoured_and_a_long_one_is_reported(site, sb, monkeypatch):
    slept, calls = [], count()
    monkeypatch.setattr(reading, "pause", lambda attempt, wait, check: slept.append(wait))
    sb.fault = lambda call: Fault.status(429, retry_after=7) if call.is_batch and next(calls) == 0 else None
    site.plan()
    assert slept == [7]
    monkeypatch.setattr(reading, "pause", backoff.pause)
    sb.fault = lambda call: Fault.status(429, retry_after=3000) if call.is_batch else None
    assert "3000 seconds" in site.plan(code=1).err


@pytest.mark.parametrize("status", [400, 401, 404, 405, 500])
def test_batch_that_is_refused_falls_back_to_single_requests(site, sb, status, no_waiting):
    site.one()
    sb.fault = lambda call: Fault.status(status) if call.is_batch else None
    site.apply()
    assert is_active(sb)


@pytest.mark.parametrize("expire", ["expire_tokens", "expire_elevation", "expire_sessions"])
def test_what_expires_in_mid_run_is_renewed(site, sb, expire):
    site.declare(**site.everything())
    sb.after_write = lambda write: getattr(sb, expire)() if write.table == "sys_security_acl" else None
    site.apply()
    assert is_active(sb)


def test_pages_are_read_past_short_ones(site, sb, monkeypatch):
    for module in (queries, reading):
        monkeypatch.setattr(module, "PAGE", 4)
    site.declare(agents={f"a{n}": site.agent(f"a{n}") for n in range(7)})
    for row in sb.rows("sys_dictionary", name="sn_aia_agent")[:9]:
        sb.hide_row("sys_dictionary", row["sys_id"])
    site.apply()
    assert site.converged()
    assert len(sb.rows("sn_aia_agent", agent_type="external")) == 7


@pytest.mark.parametrize(
    ("table", "column"),
    [
        ("sn_aia_agent", "description"),
        ("sn_aia_agent_config", "active"),
        ("http_connection", "connection_url"),
        ("api_key_credentials", "api_key"),
        ("sys_security_acl", "active"),
    ],
)
def test_a_dropped_write_fails_naming_the_column(site, sb, table, column):
    site.one()
    sb.drop_writes(table, column)
    with closed_until_ready(sb, {"advisor": {"itil"}}):
        assert f"{table}.{column}" in site.apply(code=1).err
    sb.lift_restrictions()
    site.apply()
    assert is_active(sb)


def test_a_dropped_rotation_is_not_recorded_as_done(site, sb, monkeypatch):
    site.one()
    site.apply()
    sb.drop_writes("api_key_credentials", "api_key")
    monkeypatch.setenv("AGENT_KEY", "new-key")
    for _ in range(2):
        assert "api_key_credentials.api_key" in site.apply(code=1).err
    assert key_row(sb)["api_key"] == SECRETS["AGENT_KEY"]


def test_a_truncated_write_fails_where_the_dictionary_cannot_warn(site, sb):
    sb.behaviour.dictionary_readable = False
    site.one(name="n" * 5000)
    refusal = site.apply(code=1).err
    assert "dictionary cannot be read" in refusal
    assert "sn_aia_agent.name: it was cut" in refusal


def test_one_failure_skips_its_dependants_and_the_rest_finish(site, sb):
    site.declare(
        agents={"good": site.agent("good", alias={"auth": {"type": "none"}}), "bad": site.agent("bad")}
    )
    sb.fault = lambda call: (
        Fault.status(403) if call.is_write and call.table == "api_key_credentials" else None
    )
    result = site.apply("--json", code=1).json
    assert (result["failed"], result["skipped"]) == (["alias.bad"], {"agent.bad": "alias.bad"})
    assert {"agent.good", "provider.bad"} <= set(result["done"])
    assert is_active(sb, "good")
    assert not is_active(sb, "bad")
    assert only(sb.rows("sn_aia_agent", name="bad"))["external_agent_configuration"] == ""
    assert "Skipped: agent.bad, which depends on alias.bad" in site.apply(code=1).out
    sb.fault = None
    site.apply()
    assert is_active(sb, "bad")


@pytest.mark.parametrize(
    "table",
    [
        "sys_security_acl",
        "sys_alias",
        "http_connection",
        "sn_aia_external_agent_provider",
        "sn_aia_skill_metadata",
        "sn_aia_external_agent_card",
        "sys_security_acl_role",
    ],
)
def test_whichever_row_is_refused_a_half_built_agent_is_left_off(site, sb, table):
    site.declare(
        channels={"panel": {"type": "panel"}}, agents={"advisor": site.agent("advisor", channels=["panel"])}
    )
    sb.fault = lambda call: Fault.status(403) if call.is_write and call.table == table else None
    site.apply(code=1)
    assert not is_active(sb)
    sb.fault = None
    site.apply()
    assert is_active(sb)
    assert site.converged()


def test_the_journal_holds_who_what_and_each_outcome(site, sb):
    site.one()
    site.apply()
    start, *writes, end = map(json.loads, only(site.out.glob("dev.*.journal.jsonl")).read_text().splitlines())
    assert (start["account"], start["instance"]) == ("admin", sb.url)
    assert {"operator", "commit", "time"} <= start.keys()
    sent = [w for w in sb.writes if "ffffffffff" not in w.sys_id]
    assert sorted((w["method"], w["table"]) for w in writes) == sorted((w.method, w.table) for w in sent)
    assert {write["outcome"] for write in writes} == {"done"}
    assert "agent.advisor" in end["done"]


@pytest.mark.parametrize(
    "name", ["a^ORname!=x", "one, two", "x^NQactive=true^javascript:gs.log(1)", "^", "100% & <b>", "名前"]
)
def test_a_name_never_changes_a_query(site, sb, name):
    theirs = sb.insert("sys_alias", name="bystander")
    site.one(
        name=name, alias={"name": name}, provider={"card_url": site.agents.card_url("advisor"), "name": name}
    )
    site.apply()
    assert site.converged()
    assert agent_row(sb, name)
    site.run("destroy", "--yes")
    assert (sb.rows("sys_alias"), sb.scripts_seen) == ([theirs], [])
    sb.insert("sn_aia_agent", name=name, description="Theirs")
    assert site.plan(code=1).codes("error") == {"clash"}


@pytest.mark.parametrize(
    "auth",
    [
        {"type": "basic", "username": "admin", "password": {"env": "SN_SECRET"}},
        {"type": "api_key", "key": {"env": "SN_SECRET"}},
        {"type": "token", "token": {"env": "SN_SECRET"}},
        {"type": "oauth", "client_id": "a2a-iac", "client_secret": {"env": "SN_SECRET"}},
    ],
)
def test_each_way_to_sign_in_works_and_a_wrong_secret_is_not_tried_over_and_over(site, sb, auth, monkeypatch):
    site.environment("dev", sb, auth=auth)
    site.apply()
    monkeypatch.setenv("SN_SECRET", "wrong")
    before = len(sb.requests)
    assert site.plan(code=1).codes() == {"sign-in"}
    assert auth["type"] != "basic" or len(sb.requests) - before <= 2


def test_a_skipped_agent_goes_whole_when_its_entry_is_removed(site, sb):
    site.declare()
    site.apply()
    empty = contents(sb)
    site.one()
    sb.fault = lambda call: Fault.status(403) if call.is_write and call.table == "http_connection" else None
    assert site.apply("--json", code=1).json["skipped"] == {"agent.advisor": "alias.advisor"}
    sb.fault = None
    site.declare()
    site.apply("--allow-delete")
    assert contents(sb) == empty


@pytest.mark.parametrize("number", [4, 1, 2, 3, 5, 6])
def test_one_refused_ledger_entry_fails_cleanly(site, sb, number):
    seen = count(1)

    def refuse(call):
        is_entry = call.is_write and call.table == LEDGER and b"first_address" in call.body
        if is_entry and next(seen) == number:
            return Fault.status(403)
        return None

    site.one()
    sb.fault = refuse
    assert "refused its ledger entry" in site.apply(code=1).err
    site.apply()
    assert is_active(sb)
    assert site.converged()


def test_a_write_that_the_platform_may_decline_is_not_given_up_for_want_of_an_answer(site, sb, no_waiting):
    site.one(alias={"auth": site.oauth()})
    sb.fault = lambda call: Fault.status(500) if call.is_write and b"current_version" in call.body else None
    site.apply(code=1)
    sb.fault = None
    site.apply()
    assert config_row(sb)["current_version"]


@pytest.mark.parametrize("work", ["create", "delete"])
def test_an_acl_is_not_forgotten_when_its_table_closes_during_an_apply(site, sb, work):
    site.declare()
    site.apply()
    empty = contents(sb)
    site.one()
    if work == "delete":
        site.apply()
        site.declare()
    start = len(sb.writes)

    def close(call):
        closed = call.table == "sys_security_acl" and not call.is_write and record_writes(sb, start)
        return Fault.status(403) if closed else None

    sb.fault = close
    site.apply("--allow-delete", code=None)
    sb.fault = None
    site.apply("--allow-delete")
    assert site.converged()
    site.declare()
    site.apply("--allow-delete")
    assert contents(sb) == empty
