"""Promise 1: a second apply writes nothing, and a hand edit to what is managed is repaired."""

import pytest

from a2a_iac.sandbox import Behaviour
from tests.support.records import (
    EXTERNAL,
    TABLES,
    agent_row,
    closed_until_ready,
    contents,
    ledger_rows,
    role_id,
)

SWITCHES = [
    "batch=false",
    "batch_reversed=true",
    "discard_acl_ids=false",
    "discard_all_ids=true",
    "snc_internal=false",
    "snc_internal_with_attribute=true",
    "empty_acl_refused=true",
    "unknown_query_column=no_rows",
    "unknown_query_column=forbid",
    "secret_needs_display_flag=true",
    "ciphertext_stable=false",
    "agent_config_created=false",
    "agent_config_active=false",
    "version_readable=false",
    "version_writable=false",
    "script_writer=false",
    "query_range_denied=all",
    "long_columns_cut=true",
    "dictionary_readable=false",
    "later_release=false",
    "elevation_in_batch=false",
    "callback_link_column=none",
    "callback_link_column=sys_alias",
    "callback_cascades=true",
    "callback_state_on_insert=unverified",
    "agent_delete_cascades_card=true",
    "virtual_agent_short_name=true",
    "case_sensitive=true",
    "strict_headers=true",
    "invalid_choice=blank",
    "dangling_references=false",
    "mandatory_enforced=true",
    "unknown_body_column=forbid",
    "crlf_normalised=true",
    "trims=true",
    "second_connection=refuse",
    "client_profile_created=true",
    "api_key_scope_column=none",
    "transaction_scope_in_batch=false",
]
ACCESS = {"advisor": {"itil"}, "billing": {"authenticated"}}


@pytest.mark.parametrize("switch", ["batch=true", *SWITCHES])
def test_whole_life_on_every_plausible_platform(site, sb, switch):
    sb.behaviour = Behaviour.parse([switch])
    empty, sections = contents(sb), site.everything()
    sections["agents"]["advisor"]["description"] = "Knows the password rules.\r\nAnd laptops.\n"
    if not (sb.behaviour.script_writer and sb.behaviour.version_writable):
        for agent in sections["agents"].values():
            agent["ignore"] = ["declined"]
    site.declare(**sections)
    with closed_until_ready(sb, ACCESS):
        site.apply()
        written = len(sb.writes)
        site.plan("--detailed-exitcode")
        site.apply()
        assert len(sb.writes) == written
        site.run("destroy", "--yes")
    assert contents(sb) == empty
    assert not ledger_rows(sb)


def ours(sb, before):
    return [
        (table, row["sys_id"]) for table in TABLES for row in sb.rows(table) if row["sys_id"] not in before
    ]


@pytest.mark.parametrize("step", [9, 1])
def test_each_deleted_row_is_made_again(site, sb, step):
    before = {sys_id for _, sys_id in ours(sb, ())}
    site.declare(**site.everything())
    site.apply()
    clean, saved = contents(sb), sb.dump()
    # What the platform makes by itself, it alone can make again.
    made = (
        "sn_aia_version",
        "sn_aia_agent_config",
        "sys_wdf_external_connection_mapping",
        EXTERNAL + "callback_registry",
    )
    for table, sys_id in ours(sb, before)[::step]:
        sb.restore(saved)
        if table in made or (
            table in ("sys_alias", "http_connection", "oauth_entity_profile")
            and not sys_id.startswith("a2a1")
        ):
            continue
        sb.delete(table, sys_id)
        site.plan("--detailed-exitcode", code=2)
        with closed_until_ready(sb, ACCESS):
            site.apply()
        assert contents(sb) == clean, table
        assert site.converged(), table


EDITS = [
    ("sn_aia_agent", {"description": "Edited"}),
    ("sn_aia_agent", {"external_agent_configuration": ""}),
    ("sn_aia_agent", {"post_processing_message": "Edited"}),
    ("sn_aia_agent_config", {"public": True}),
    ("sys_alias", {"name": "Edited"}),
    ("http_connection", {"connection_url": "https://elsewhere.acme.io/"}),
    ("http_connection", {"active": False}),
    ("http_connection", {"credential": ""}),
    ("api_key_credentials", {"api_key": "edited"}),
    ("api_key_credentials", {"api_key_header_name": "Edited"}),
    (EXTERNAL + "configuration", {"synchronous": False}),
    (EXTERNAL + "provider", {"api": ""}),
    (EXTERNAL + "card", {"details": "{}", "url": "https://elsewhere.acme.io/"}),
    (EXTERNAL + "skill", {"description": "Edited"}),
    (EXTERNAL + "discovery", {"active": False}),
    ("sys_security_acl", {"active": False}),
    ("sys_security_acl", {"decision_type": "deny"}),
    ("sys_security_acl", {"name": "global.global.other"}),
]


@pytest.mark.parametrize(("table", "values"), EDITS)
def test_a_hand_edit_is_seen_and_repaired(site, sb, table, values):
    before = {row["sys_id"] for row in sb.rows(table)}
    site.one()
    site.apply()
    clean = contents(sb)
    sb.update(table, next(row["sys_id"] for row in sb.rows(table) if row["sys_id"] not in before), **values)
    assert all(change["details"] for change in site.plan("--detailed-exitcode", code=2).json["changes"])
    with closed_until_ready(sb, ACCESS):
        site.apply()
    assert contents(sb) == clean


def test_a_role_added_by_hand_is_taken_away(site, sb):
    site.one()
    site.apply()
    clean, [acl] = contents(sb), sb.rows("sys_security_acl", name="global.global.advisor")
    sb.insert("sys_security_acl_role", sys_security_acl=acl["sys_id"], sys_user_role=role_id(sb, "catalog"))
    assert "acl: roles: catalog, itil -> roles: itil" in site.run("plan").out
    site.apply()
    assert contents(sb) == clean


def test_other_columns_are_left_alone(site, sb):
    site.one()
    site.apply()
    sb.update("sn_aia_agent", agent_row(sb)["sys_id"], instructions="Be brief", proficiency="Generated")
    sb.update("http_connection", sb.rows("http_connection")[0]["sys_id"], connection_timeout=5000, order=7)
    assert site.converged()


@pytest.mark.parametrize("count", [1, 100])
def test_a_plan_with_no_changes_costs_a_few_requests(site, sb, count):
    channels = {"panel": {"type": "panel"}}
    site.declare(
        channels=channels, agents={f"a{n}": site.agent(f"a{n}", channels=["panel"]) for n in range(count)}
    )
    site.apply()
    assert sb.peak_concurrency <= 4
    before, written = len(sb.requests), len(sb.writes)
    assert site.converged()
    assert len(sb.requests) - before <= 8
    assert not any(request.had_cookies for request in sb.requests[before:])
    assert len(sb.writes) == written


def test_taking_a_name_out_brings_the_cards_back_and_then_it_stays(site, sb):
    site.one()
    site.apply()
    site.one(name="Policy Advisor")
    site.apply()
    site.one()
    assert "name: Policy Advisor -> advisor" in site.apply().out
    assert [row["name"] for row in sb.rows("sys_security_acl") if "dvisor" in row["name"]] == [
        "global.global.advisor"
    ]
    site.agents.cards["advisor"] = {"name": "renamed"}
    site.apply()
    assert [row["name"] for row in sb.rows("sn_aia_agent", agent_type="external")] == ["advisor"]
    assert site.converged()
