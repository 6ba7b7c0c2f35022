"""Where a real instance differs from a plain model, the first command either works or says why not."""

import pytest

from a2a_iac.sandbox import Fault
from a2a_iac.servicenow import backoff, reading
from tests.support.records import agent_row, contents, is_active, only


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
    assert sb.requests[-1].path == "/logout.do"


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
