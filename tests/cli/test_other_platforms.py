"""Behaviour that the evidence leaves open, and that no sandbox switch stands for."""

import json
from dataclasses import replace
from itertools import count

import pytest

from a2a_iac.sandbox import Fault
from a2a_iac.servicenow import backoff, dictionary
from tests.support.records import agent_row, audience, contents, is_active, key_row, only, record_writes
from tests.support.site import SECRETS
from tests.support.wizard import wizard

CHAT = "e13840cf77d53110569156391e5a99ba"


@pytest.mark.parametrize("fault", [Fault.status(401), Fault.status(400), Fault.html()])
def test_the_current_user_call_is_not_needed(site, sb, fault):
    site.one()
    sb.fault = lambda call: fault if "current_user" in call.path else None
    site.apply()
    assert is_active(sb)


@pytest.mark.parametrize("elevation", [True, False])
def test_deleting_an_agent_may_take_its_acl(site, sb, elevation):
    def cascade(write):
        if (write.method, write.table) == ("DELETE", "sn_aia_agent"):
            sb.delete(
                "sys_security_acl", only(sb.rows("sys_security_acl", name="global.global.advisor"))["sys_id"]
            )

    site.one()
    site.apply()
    site.environment("dev", sb, elevation=elevation)
    sb.after_write = cascade
    assert "3 done" in site.run("destroy", "--yes").out


def test_stock_records_are_found_under_another_name_or_by_id_alone(site, sb):
    sb.delete("sys_cs_context_profile", CHAT)
    chat = sb.insert("sys_cs_context_profile", name="Virtual Agent")
    sb.deny_table("sys_security_type")
    channels = {"chat": {"type": "chat", "assistant": "Now Assist in Virtual Agent"}}
    site.declare(channels=channels, agents={"advisor": site.agent("advisor", channels=["chat"])})
    site.apply()
    assert sb.rows("sys_cs_context_profile_skill", context_profile=chat["sys_id"])
    assert site.converged()


def test_a_session_may_not_reach_the_items_of_a_batch(site, sb):
    site.declare(agents={f"a{n}": site.agent(f"a{n}", acl={"roles": ["itil", "catalog"]}) for n in range(5)})
    sb.fault = lambda call: (
        Fault.status(401) if call.in_batch and call.is_write and "security" in call.table else None
    )
    site.apply()
    assert audience(sb, agent_row(sb, "a4")) == {"itil", "catalog"}


def test_a_full_queue_is_waited_out(site, sb, monkeypatch):
    monkeypatch.setattr(backoff, "FIRST_WAIT", 0)
    site.one()
    calls = count()
    sb.fault = lambda call: (
        Fault.status(429) if call.table == "sn_aia_agent" and call.is_write and next(calls) < 7 else None
    )
    site.apply()
    assert is_active(sb)


def test_a_secret_may_read_back_as_empty(site, sb):
    def blank(response):
        return replace(
            response,
            body=json.dumps({"result": json.loads(response.body)["result"] | {"api_key": ""}}).encode(),
        )

    site.one()
    sb.fault = lambda call: (
        Fault(True, blank) if (call.method, call.table) == ("PATCH", "api_key_credentials") else None
    )
    site.apply()
    assert key_row(sb)["api_key"] == SECRETS["AGENT_KEY"]


def test_a_hidden_dictionary_entry_casts_doubt_on_its_own_table_alone(site, sb):
    site.one()
    sb.hide_row(
        "sys_dictionary", only(sb.rows("sys_dictionary", name="sn_aia_agent", element="name"))["sys_id"]
    )
    assert site.plan().codes() == {"dictionary"}
    sb.remove_column("sn_aia_external_agent_configuration", "synchronous")
    assert "no column sn_aia_external_agent_configuration.synchronous" in site.apply(code=1).err
    assert not sb.writes


def test_hidden_parent_tables_do_not_make_columns_seem_missing(site, sb):
    sb.hide_column("sys_db_object", "super_class")
    site.one()
    assert site.apply("--json").codes() == {"dictionary"}


def test_a_promoted_skill_is_exported_as_a_channel_and_needs_no_write(site, sb, agents):
    agent = wizard(sb, agents, "advisor", channel="nap_and_va")
    metadata = sb.insert("sn_aia_skill_metadata", document_table="sn_aia_agent", document_id=agent["sys_id"])
    skill = sb.insert(
        "sys_gen_ai_skill", skill_table="sn_aia_skill_metadata", skill_document=metadata["sys_id"]
    )
    sb.insert("sys_cs_context_profile_promoted_skill", skill_id=skill["sys_id"], context_profile=CHAT)
    site.run("export", "out")
    assert "Virtual Agent" in (site.directory / "out/shared.yaml").read_text()
    site.apply("-f", "out")
    assert not record_writes(sb)
    assert site.converged("-f", "out")


def test_a_hidden_role_keeps_only_its_agent_out_of_an_export(site, sb, agents):
    wizard(sb, agents, "advisor")
    wizard(sb, agents, "other", roles=("itil", "maint"))
    assert '"other" is left out' in site.run("export", "out").err
    assert [path.name for path in site.directory.glob("out/agents/*")] == ["advisor.yaml"]


def test_an_acls_role_rows_may_refuse_updates(site, sb):
    site.one()
    sb.fault = lambda call: (
        Fault.status(403) if (call.method, call.table) == ("PATCH", "sys_security_acl_role") else None
    )
    assert not site.apply("--json").codes()
    assert audience(sb, agent_row(sb)) == {"itil"}


def test_an_instance_that_ignores_every_filter_loses_nothing(site, sb, agents):
    wizard(sb, agents, "theirs")
    before = contents(sb)
    sb.fault = lambda call: (
        call.params.update(sysparm_query="ORDERBYsys_id") if call.table and call.method == "GET" else None
    )
    site.one()
    site.apply()
    assert site.converged()
    site.run("destroy", "--yes")
    assert contents(sb) == before


def test_a_wholly_hidden_parent_does_not_make_columns_seem_missing(site, sb, monkeypatch):
    # So that this parent is only found, and asked about, in a round of its own.
    usual = tuple(name for name in dictionary._USUAL_PARENTS if name != "sys_connection")
    monkeypatch.setattr(dictionary, "_USUAL_PARENTS", usual)
    for row in sb.rows("sys_dictionary", name="sys_connection"):
        sb.hide_row("sys_dictionary", row["sys_id"])
    site.one()
    assert site.apply("--json").codes() == {"dictionary"}
