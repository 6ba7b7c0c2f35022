"""verify, status and doctor."""

from xml.etree import ElementTree

import pytest
import yaml

from tests.support.records import agent_row, config_row, contents, key_row
from tests.support.site import SECRETS, key_auth
from tests.support.wizard import wizard

TESTS = [{"send": "the password rules", "expect": "PASSWORD"}]


def task(state, **more):
    return {"result": {"kind": "task", "id": "1", "status": {"state": state}, **more}}


def test_verify_calls_with_the_instances_header_and_says_where_from(site, agents):
    entries = {
        "advisor": site.agent("advisor", tests=TESTS),
        "billing": site.agent("billing", alias={"auth": site.oauth()}, tests=TESTS),
        "quiet": site.agent("quiet"),
    }
    site.declare(agents=entries)
    site.apply()
    result = site.run("verify")
    assert "3 passed" in result.out
    assert "not from the instance" in result.out
    sent = dict(agents.calls("message/send"))
    assert (sent["/advisor/"]["X-Key"], sent["/billing/"]["Authorization"]) == (
        SECRETS["AGENT_KEY"],
        "Bearer issued-token",
    )
    assert "/quiet/" not in sent


@pytest.mark.parametrize(
    "answer",
    [
        {"error": {"code": -32603, "message": "<boom>\x00"}},
        task("failed"),
        task("working"),
        task(
            "completed",
            history=[{"role": "user", "parts": [{"kind": "text", "text": "password"}]}],
            artifacts=[{"parts": [{"kind": "text", "text": "no"}]}],
        ),
    ],
)
def test_verify_fails_on_what_hides_in_a_200(site, agents, answer):
    site.one(tests=TESTS)
    site.apply()
    agents.answers["advisor"] = answer
    site.run("verify", "--junit", "reports/verify.xml", code=1)
    suite = ElementTree.parse(site.directory / "reports/verify.xml").find("testsuite")
    assert (suite.get("tests"), len(suite.findall("testcase/failure"))) == ("1", 1)


def test_verify_does_not_vouch_for_rows_that_would_fail(site, sb):
    site.one(tests=TESTS)
    assert "not deployed" in site.run("verify", code=1).out
    site.apply()
    sb.update("api_key_credentials", key_row(sb)["sys_id"], api_key="edited")
    assert "another secret" in site.run("verify", code=1).out
    sb.update("sn_aia_agent_config", config_row(sb)["sys_id"], active=False)
    assert "inactive" in site.run("verify", code=1).out


def test_status_shows_drift_and_how_runs_ended(site, sb):
    site.declare(agents={name: site.agent(name) for name in ("advisor", "other")})
    site.apply()
    agent = agent_row(sb)["sys_id"]
    workflow = sb.insert("sn_aia_execution_plan", state="completed")
    sb.insert(
        "sn_aia_execution_task", execution_plan=workflow["sys_id"], target_document_id=agent, status="error"
    )
    sb.advance(5)
    sb.insert("sn_aia_execution_plan", agent=agent, state="terminated", state_reason="security_violation")
    sb.update("sn_aia_agent_config", config_row(sb, "other")["sys_id"], active=False)
    site.declare(agents={name: site.agent(name) for name in ("advisor", "other", "planned")})
    advisor, other, planned = site.run("status", "--json").json["agents"]
    assert (
        advisor.items()
        >= {
            "active": True,
            "mode": "sync",
            "access": "roles: itil",
            "card_version": "1.0.0",
            "drift": "in sync",
        }.items()
    )
    assert [run["ending"] for run in advisor["runs"]] == [
        "terminated (security_violation)",
        "completed (error)",
    ]
    assert (other["active"], other["drift"], planned["drift"]) == (False, "held", "not deployed")
    assert f"{sb.url}/sn_aia_agent.do?sys_id={agent}" in site.run("status").out


def checks(result):
    return {check["name"]: (check["result"], check["detail"]) for check in result.json["checks"]}


def test_doctor_writes_nothing_and_reports_no_record(site, sb, agents):
    wizard(sb, agents, "confidential")
    sb.behaviour.batch = False
    sb.remove_column("http_connection", "connection_url")
    sb.deny_table("api_key")
    result = site.run("doctor", "--json", code=1)
    found = checks(result)
    assert [
        found[name][0] for name in ("sign-in", "release", "plugin", "roles", "elevation", "batch", "api_key")
    ] == ["ok"] * 5 + ["warning"] * 2
    assert found["http_connection"] == ("error", "no column connection_url")
    assert "confidential" not in result.out
    assert not sb.writes


def test_doctor_explains_a_refused_sign_in(site, sb):
    sb.behaviour.client_credentials = False
    assert "grant_type.enabled" in site.run("doctor", code=1).out
    sb.behaviour.basic_auth_restricted = True
    site.environment("dev", sb, auth={"type": "basic", "username": "admin", "password": {"env": "SN_SECRET"}})
    assert "snc_basic_auth_api_access" in site.run("doctor", code=1).out


def test_an_instance_without_the_plugin_is_named_as_such(site, sb):
    sb.behaviour.agents_installed = False
    site.one(alias={"auth": key_auth()})
    assert "no table sn_aia_agent." in site.plan(code=1).err
    assert checks(site.run("doctor", "--json", code=1))["sn_aia_agent"] == ("error", "no such table")


@pytest.mark.parametrize("on", [True, False])
def test_the_write_test_reports_the_platforms_answers_and_leaves_nothing(site, sb, on):
    sb.behaviour.rename_changes_internal_name = sb.behaviour.discard_acl_ids = (
        sb.behaviour.secret_needs_display_flag
    ) = on
    empty = contents(sb)
    site.run("doctor", "--write-test", code=1)
    assert not sb.writes
    found = checks(site.run("doctor", "--write-test", "--yes", "--json"))
    questions = (
        "a rename changes internal_name",
        "an ACL keeps a supplied sys_id",
        "a secret is stored without the display-value flag",
    )
    assert [found[question][1] == "yes" for question in questions] == [on, not on, not on]
    assert contents(sb) == empty


def test_validate_shows_the_settings_that_an_environment_extends(site, sb):
    (site.directory / "common.yaml").write_text("policy: {forbid: [acl-public]}\n")
    site.environment("dev", sb, extends="../../common.yaml")
    shown = site.run("validate", "--show").out
    assert "#   forbid: [acl-public]\n" in shown
    assert yaml.safe_load(shown)["stack"] == site.stack
