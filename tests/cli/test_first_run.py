"""Where a real instance differs from a plain model, the first command either works or says why not."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from a2a_iac.cards.shortening import shortened_card
from a2a_iac.sandbox import Fault
from a2a_iac.servicenow import backoff, reading
from tests.support.agents import skill
from tests.support.records import agent_row, contents, is_active, only, record_writes
from tests.support.wizard import wizard


def with_channel(site, **keys):
    agents = {"advisor": site.agent("advisor", channels=["panel"], **keys)}
    site.declare(channels={"panel": {"type": "panel"}}, agents=agents)


@pytest.mark.parametrize("command", ["plan", "status", "doctor"])
def test_a_client_that_is_limited_to_its_scopes_is_named(site, sb, command):
    sb.behaviour.deploy_client_restricted = True
    site.one()
    text = site.run(command, code=1).text
    assert text.count("useraccount") == 1
    assert "preferences" not in text


def test_mfa_is_named_with_its_exemption_before_any_write(site, sb):
    sb.behaviour.elevation = "mfa"
    site.one()
    assert "MFA Exempted User Group" in site.apply(code=1).err
    assert not sb.rows("sn_aia_agent", name="advisor")


def test_the_elevated_session_is_signed_out(site, sb):
    site.one()
    site.apply()
    assert [request.path for request in sb.requests].count("/logout.do") == 1


@pytest.mark.parametrize("denied", ["sn_aia", "all"])
def test_a_stack_lives_and_dies_without_range_queries(site, sb, denied):
    sb.behaviour.query_range_denied = denied
    sb.refuse_filters("sys_gen_ai_skill")
    empty = contents(sb)
    with_channel(site)
    site.apply()
    assert is_active(sb)
    assert site.converged()
    assert "in sync" in site.run("status").out
    site.one(name="Advisor, the second")
    site.apply()
    assert not sb.rows("sys_gen_ai_skill")
    site.run("destroy", "--yes")
    assert contents(sb) == empty


def test_without_range_queries_a_hidden_row_is_not_taken_for_an_absent_one(site, sb):
    sb.behaviour.query_range_denied = "sn_aia"
    sb.hide_row("sn_aia_agent", agent_row(sb, "Incident Triage")["sys_id"])
    site.one()
    site.apply()
    assert site.converged()
    assert "query_range" in site.run("destroy", "--yes", code=1).err
    sb.hide_row("sn_aia_agent", agent_row(sb)["sys_id"])
    written = len(sb.writes)
    assert "1 matching row is hidden" in site.apply(code=1).err
    assert len(sb.writes) == written


def test_a_table_too_large_to_read_whole_names_the_missing_acl(site, sb, monkeypatch):
    monkeypatch.setattr(reading, "_MOST_UNFILTERED", 0)
    sb.behaviour.query_range_denied = "sn_aia"
    site.one()
    assert "cannot read sn_aia_agent: the instance refuses the filter" in site.plan(code=1).err


def test_deleting_does_not_search_the_pseudo_tables(site, sb):
    empty = contents(sb)
    site.one()
    site.apply()
    sb.behaviour.large_dictionary = True
    asked = []
    sb.fault = lambda call: asked.append(call.table)
    site.run("destroy", "--yes")
    assert not [table for table in asked if table.startswith("var__m_")]
    assert contents(sb) == empty


@pytest.mark.parametrize("trouble", ["hidden", "refused", "failing"])
@pytest.mark.parametrize(("table", "blocks"), [("sn_aia_team_member", True), ("sys_journal_field", False)])
def test_an_unreadable_table_blocks_a_deletion_unless_it_is_a_log(
    site, sb, monkeypatch, trouble, table, blocks
):
    monkeypatch.setattr(backoff, "FIRST_WAIT", 0)
    site.one()
    site.apply()
    sb.add_column(table, "u_agent", "reference >sn_aia_agent")
    row = sb.insert(table, u_agent=agent_row(sb)["sys_id"])
    if trouble == "hidden":
        sb.hide_row(table, row["sys_id"])
    elif trouble == "refused":
        sb.deny_table(table)
    else:
        sb.fault = lambda call: Fault.status(500) if call.table == table else None
    result = site.run("destroy", "--yes", code=int(blocks))
    assert (table in result.err) == blocks
    assert bool(sb.rows("sn_aia_agent", name="advisor")) == blocks


def test_a_reference_column_that_does_not_exist_is_not_searched(site, sb):
    sb.remove_column("sn_aia_agent", "parent")
    site.one()
    site.apply()
    site.run("destroy", "--yes")
    assert not sb.rows("sn_aia_agent", name="advisor")


def test_an_agent_is_switched_off_before_it_is_deleted(site, sb):
    """AI Control Tower may otherwise go on listing it as deployed."""
    site.one()
    site.apply()
    since = len(sb.writes)
    site.run("destroy", "--yes")
    writes = [(write.method, write.table, write.values.get("active")) for write in sb.writes[since:]]
    closed = writes.index(("PATCH", "sn_aia_agent_config", "false"))
    assert closed < writes.index(("DELETE", "sn_aia_agent", None))


def test_an_acl_keeps_its_security_attribute(site, sb):
    site.one(acl={"access": "authenticated"})
    site.apply()
    acl = only(sb.rows("sys_security_acl", name="global.global.advisor"))
    assert (acl["local_or_existing"], bool(acl["security_attribute"])) == ("Existing", True)


def scripts(sb):
    agent = agent_row(sb)
    version = only(sb.rows("sn_aia_version", target_id=agent["sys_id"]))
    return [agent["applicability_script"], version["applicability_script"]]


def test_a_script_template_waits_and_is_tried_until_it_is_cleared(site, sb):
    sb.behaviour.script_writer = False
    site.one()
    for _ in range(2):
        assert "snc_required_script_writer_permission" in site.apply(code=3).out
    assert "return false" in site.run("plan", "--detailed-exitcode", code=2).out
    sb.behaviour.script_writer = True
    site.apply()
    assert scripts(sb) == ["", ""]
    assert site.converged()


def test_a_script_template_can_be_accepted_and_taken_up_again(site, sb):
    sb.behaviour.script_writer = False
    site.one(ignore=["declined"])
    assert not site.apply("--json").codes()
    sb.behaviour.script_writer = True
    assert site.converged()
    site.one()
    site.apply()
    assert scripts(sb) == ["", ""]


@pytest.mark.parametrize("cleared", [True, False])
@pytest.mark.parametrize("script", ["return false; // Not until Monday.", "return inputs.context.vip;"])
def test_a_persons_script_is_never_erased(site, sb, cleared, script):
    sb.behaviour.script_writer = cleared
    site.one()
    site.apply(code=0 if cleared else 3)
    sb.behaviour.script_writer = True
    sb.update("sn_aia_agent", agent_row(sb)["sys_id"], applicability_script=script)
    site.one(description="Knows the password rules, and more besides.")
    site.apply()
    assert scripts(sb) == [script, ""]


def test_an_adopted_agent_keeps_its_script_and_gets_no_skill_config(site, sb, agents):
    wizard(sb, agents, "advisor", assistants=["Now Assist panel"])
    site.run("export", "out")
    site.apply("-f", "out")
    assert site.converged("-f", "out")
    assert not record_writes(sb)


def long_card(site):
    words = "Answers questions about passwords. "
    site.agents.cards["advisor"] = {
        "name": "Advisor " * 40,
        "description": words * 200,
        "version": "1." * 100,
        "skills": [
            skill(f"s{n}") | {"name": "n" * 300, "description": words * 150, "tags": ["t" * 90] * (50 - n)}
            for n in range(5)
        ],
    }
    agents = {"advisor": site.agent("advisor", channels=["panel"])}
    site.declare(channels={"panel": {"type": "panel"}}, agents=agents)
    return site.agents.cards["advisor"]


@pytest.mark.parametrize("cuts", [False, True])
def test_a_long_card_neither_blocks_its_agent_nor_drifts(site, sb, cuts):
    sb.behaviour.long_columns_cut = cuts
    sb.set_length("sys_security_acl", "name", 100)
    card = long_card(site)
    plan = site.run("plan").out
    assert "sn_aia_external_agent_card.version: shortened from 200 characters, to fit its 100" in plan
    assert "if the instance keeps only its declared 4000, a shortened copy is stored" in plan
    site.apply()
    assert is_active(sb, card["name"][:86])
    details = json.loads(only(sb.rows("sn_aia_external_agent_card"))["details"])
    assert (details["skills"] == card["skills"]) != cuts
    assert details["protocolVersion"] == "0.3.0"
    card["skills"].reverse()
    plan = site.plan()
    assert (plan.changes, plan.codes()) == ({}, set())
    card["protocolVersion"] = "0.3.1"
    site.apply()
    assert site.converged()
    site.agents.dead.add("advisor")
    assert site.converged()


@given(st.lists(st.text(max_size=600), max_size=12), st.integers(2, 2000))
def test_a_shortened_card_fits_and_is_json(texts, length):
    skills = [{"id": str(n), "description": text, "tags": [text]} for n, text in enumerate(texts)]
    short = shortened_card(json.dumps({"skills": skills, "other": texts}), length)
    assert len(short) <= length
    assert isinstance(json.loads(short), dict)


def test_properties_are_announced_and_written_alone_and_last(site, sb):
    site.declare(**site.everything())
    assert site.run("plan").out.count("warning: writing a property flushes") == 3
    batched = []
    sb.fault = lambda call: batched.append(call.table) if call.in_batch and call.is_write else None
    site.apply()
    tables = [write.table for write in record_writes(sb)]
    assert tables[-3:] == ["sys_properties"] * 3
    assert batched and "sys_properties" not in batched


def test_a_channel_gets_a_skill_config_and_no_team(site, sb):
    members = sb.rows("sn_aia_team_member")
    with_channel(site)
    site.apply()
    config = only(sb.rows("sys_gen_ai_skill_config"))
    columns = ("hint", "active", "visible", "discoverable", "use_knowledge_graph")
    assert [config[column] for column in columns] == ["advisor", "true", "true", "true", "false"]
    assert sb.rows("sn_aia_team_member") == members
    sb.update("sys_gen_ai_skill_config", config["sys_id"], visible=False)
    assert site.converged()
    sb.delete("sys_gen_ai_skill_config", config["sys_id"])
    sb.insert("sys_gen_ai_skill_config", skill_id=config["skill_id"], hint="A person's")
    assert site.converged()


def test_a_channel_does_without_a_skill_config_where_that_table_is_closed(site, sb):
    sb.deny_table("sys_gen_ai_skill_config")
    with_channel(site)
    site.apply()
    assert site.converged()


def test_an_adopted_connection_may_hold_the_card_url(site, sb, agents):
    wizard(sb, agents, "advisor")
    sb.update(
        "http_connection",
        only(sb.rows("http_connection"))["sys_id"],
        connection_url=agents.card_url("advisor"),
    )
    site.run("export", "out")
    site.apply("-f", "out")
    assert site.converged("-f", "out")
    assert not record_writes(sb)


def test_a_policy_can_forbid_accepting_a_template(site, sb):
    sb.behaviour.script_writer = False
    site.one(ignore=["declined"])
    site.apply()
    site.environment("dev", sb, policy={"forbid": ["declined"]})
    assert site.plan(code=1).codes("error") == {"declined"}


def test_a_script_from_the_manifests_is_not_taken_for_the_template(site, sb):
    site.one(extra={"sn_aia_agent": {"applicability_script": "return false;"}})
    site.apply()
    assert scripts(sb) == ["return false;", ""]
    assert site.converged()
