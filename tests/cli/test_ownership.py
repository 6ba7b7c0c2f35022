"""Promises 2 and 8: only our own records are written, and deleting them is deliberate."""

import pytest

from tests.support.records import (
    EXTERNAL,
    agent_row,
    audience,
    connection_row,
    contents,
    is_active,
    key_row,
    lose_ledger,
    only,
    record_writes,
)
from tests.support.site import Site, key_auth
from tests.support.wizard import wizard


@pytest.fixture
def other(tmp_path, sb, agents):
    site = Site(tmp_path / "other", agents, stack="other-team")
    site.environment("dev", sb)
    return site


def test_two_stacks_and_a_person_share_an_instance(site, other, sb, agents):
    wizard(sb, agents, "by-hand")
    other.declare(agents={"theirs": other.agent("theirs")})
    other.apply()
    before = contents(sb)
    site.declare(**site.everything())
    site.apply()
    site.run("destroy", "--yes")
    assert contents(sb) == before
    assert other.converged()


def test_a_name_clash_suggests_adopt_and_writes_nothing(site, sb, agents):
    wizard(sb, agents, "advisor", name="ADVISOR")
    site.one()
    assert "adopt: true" in site.apply(code=1).err
    assert not sb.writes


def test_aliases_whose_platform_ids_collide_clash(site, sb):
    sb.insert("sys_alias", name="the gateway")
    site.one(alias={"name": "the-gateway"})
    assert site.plan(code=1).codes("error") == {"clash"}


def test_two_cards_with_one_name_clash(site, agents):
    agents.cards["two"] = {"name": "one"}
    site.declare(agents={name: site.agent(name) for name in ("one", "two")})
    assert "both mean" in site.plan(code=1).err


def test_another_stacks_records_cannot_be_adopted_until_released(site, other, sb):
    other.one()
    other.apply()
    site.one(adopt=True)
    assert 'of the stack "other-team"' in site.apply(code=1).err
    before, agent = len(sb.writes), agent_row(sb)
    other.one(release=True)
    other.apply()
    assert not record_writes(sb, before)
    site.apply()
    assert agent_row(sb)["sys_id"] == agent["sys_id"]

    other.one()
    assert 'of the stack "team"' in other.apply(code=1).err
    other.run("destroy", "--yes", code=1)
    other.declare()
    assert other.plan().json["findings"] == []
    assert other.converged()
    assert site.converged()


def test_an_adopted_agent_is_brought_to_the_manifests_and_can_be_destroyed(site, sb, agents):
    empty = contents(sb)
    made = wizard(sb, agents, "advisor", roles=["catalog"], assistants=["HR Assistant"], skills=True)
    site.one(adopt=True, alias={"name": "advisor A2A", "auth": key_auth()})
    site.apply()
    assert agent_row(sb)["sys_id"] == made["sys_id"]
    assert audience(sb, made) == {"itil"}
    assert not sb.rows("sys_cs_context_profile_skill")
    site.one(alias={"name": "advisor A2A", "auth": key_auth()})
    site.apply()
    assert site.converged()
    site.run("destroy", "--yes")
    assert contents(sb) == empty


def test_several_matches_are_listed_and_one_is_chosen(site, sb, agents):
    first, second = (
        sb.insert(EXTERNAL + "provider", name="adk", agent_card_url=agents.card_url(name)) for name in "ab"
    )
    entry = {"card_url": agents.card_url("a"), "adopt": True}
    site.declare(providers={"adk": entry})
    refusal = site.apply(code=1).err
    assert all(text in refusal for text in (first["sys_id"], second["sys_id"], "adopt: SYS_ID"))
    site.declare(providers={"adk": entry | {"adopt": second["sys_id"]}})
    site.apply()
    assert only(sb.rows(EXTERNAL + "discovery"))["provider"] == second["sys_id"]


def test_an_internal_agent_cannot_be_adopted(site, sb):
    site.one(name="Incident Triage", adopt=True)
    assert "instance's own agents" in site.apply(code=1).err
    assert not sb.writes


def test_a_credential_that_others_use_is_relied_on_and_never_written(site, sb, agents):
    wizard(sb, agents, "advisor")
    shared = key_row(sb)
    wizard(sb, agents, "neighbour", credential=shared["sys_id"])
    site.one(adopt=True, alias={"name": "advisor A2A", "auth": key_auth(key={"keep": True})})
    site.apply()
    site.one(adopt=True, alias={"name": "advisor A2A", "auth": key_auth()})
    assert site.plan(code=1).codes("error") == {"shared"}
    site.run("destroy", "--yes")
    assert key_row(sb, "neighbour") == shared


def test_an_existing_alias_is_never_touched(site, sb, agents):
    wizard(sb, agents, "gateway")
    before = contents(sb)
    site.declare(
        agents={
            "advisor": site.agent(
                "gateway",
                name="advisor",
                provider={"card_url": agents.card_url("gateway"), "name": "p"},
                alias={"name": "gateway A2A", "existing": True},
            )
        }
    )
    site.apply()
    assert connection_row(sb) == connection_row(sb, "gateway")
    site.run("destroy", "--yes")
    assert contents(sb) == before


def test_turning_our_alias_into_an_existing_one_does_not_delete_it(site, sb):
    site.one()
    site.apply()
    site.one(alias={"existing": True})
    assert "release: true" in site.apply("--allow-delete", code=1).err


@pytest.mark.parametrize(
    ("table", "column", "target"),
    [
        (EXTERNAL + "provider", "connection_credential_alias", "sys_alias"),
        ("http_connection", "credential", "api_key_credentials"),
        ("sn_aia_agent", "source_id", "sn_aia_agent"),
    ],
)
def test_a_record_that_someone_points_to_is_not_deleted(site, sb, table, column, target):
    site.one()
    site.apply()
    theirs = sb.insert(
        table,
        name="theirs",
        **{column: only(r for r in sb.rows(target) if r["sys_id"].startswith("a2a1"))["sys_id"]},
    )
    before = len(sb.writes)
    assert theirs["sys_id"] in site.run("destroy", "--yes", code=1).err
    assert len(sb.writes) == before


def test_a_new_key_needs_moved_from_and_then_keeps_every_id(site, sb):
    site.one()
    site.apply()
    ids = agent_row(sb)["sys_id"], connection_row(sb)["sys_id"]
    site.declare(agents={"helper": site.agent("advisor")})
    assert "moved_from: advisor" in site.apply("--allow-delete", code=1).err
    site.declare(agents={"helper": site.agent("advisor", moved_from="advisor")})
    assert set(site.plan().changes.values()) == {"update"}
    site.apply()
    assert (agent_row(sb)["sys_id"], connection_row(sb)["sys_id"]) == ids
    assert site.converged()


def test_empty_manifests_trip_the_guard_for_the_whole_plan(site, sb):
    site.one()
    site.apply()
    before = len(sb.writes)
    site.declare(agents={"new": site.agent("new")})
    result = site.apply(code=1)
    assert "--allow-delete" in result.err
    assert "run history" in result.out
    site.declare()
    site.apply(code=1)
    site.run("destroy", code=1)
    assert len(sb.writes) == before
    site.apply("--allow-delete")
    assert not sb.rows("sn_aia_agent", agent_type="external")


def test_protection_outlives_the_entry_until_it_is_applied_as_false(site, sb):
    site.one(protect=True)
    site.apply()
    site.declare()
    assert "protected" in site.apply("--allow-delete", code=1).err
    site.one(protect=False)
    site.run("destroy", "--yes", code=1)
    assert "protect: true -> false" in site.apply().out
    site.run("destroy", "--yes")
    assert not sb.rows("sn_aia_agent", agent_type="external")


def test_an_agent_that_leaves_an_environment_takes_what_only_it_used(site, sb, prod):
    site.environment("prod", prod)
    site.one()
    site.apply("-e", "dev")
    site.one(environments=["prod"])
    assert site.plan("-e", "dev").changes == dict.fromkeys(
        ("agent.advisor", "alias.advisor", "provider.advisor"), "delete"
    )


def test_a_lost_ledger_costs_a_secret_and_no_record(site, sb):
    sections = site.everything()
    site.declare(**sections)
    site.apply()
    clean, before = contents(sb), len(sb.writes)
    lose_ledger(sb)
    del sections["agents"]["billing"]
    site.declare(**sections)
    assert "unclaimed" in site.apply("--json", "--allow-delete").codes("warning")
    written = {column for write in record_writes(sb, before) for column in write.values}
    assert (written, is_active(sb, "billing")) == ({"api_key", "client_secret", "active"}, False)
    site.run("enable", "billing")
    assert contents(sb) == clean


def test_settings_are_never_reverted(site, sb):
    site.apply()
    site.run("destroy", "--yes")
    site.declare(settings={})
    assert site.converged()
    assert only(sb.rows("sys_properties", name="sn_aia.external_agents.enabled"))["value"] == "true"


@pytest.mark.parametrize(
    "table",
    [
        "sn_aia_agent",
        "sn_aia_agent_config",
        "sys_security_acl",
        "sys_security_acl_role",
        "http_connection",
        "sys_user_preference",
    ],
)
def test_a_hidden_row_is_not_taken_for_an_absent_one(site, sb, table):
    before = {row["sys_id"] for row in sb.rows(table)}
    site.one()
    site.apply()
    written = len(sb.writes)
    for row in sb.rows(table):
        if row["sys_id"] not in before:
            sb.hide_row(table, row["sys_id"])
    assert "hidden" in site.apply(code=1).err
    site.run("destroy", "--yes", code=1)
    assert len(sb.writes) == written


def test_a_hidden_namesake_or_column_stops_the_plan(site, sb):
    theirs = sb.insert("sys_alias", name="advisor")
    sb.hide_row("sys_alias", theirs["sys_id"])
    site.one()
    assert site.plan(code=1).codes("error") == {"unreadable"}
    sb.delete("sys_alias", theirs["sys_id"])
    site.apply()
    sb.hide_column("http_connection", "connection_url")
    assert "http_connection.connection_url" in site.plan(code=1).err


@pytest.mark.parametrize("referrer", ["hidden", "of the parent table"])
def test_a_referrer_that_is_easy_to_miss_holds_up_a_deletion(site, sb, referrer):
    site.one()
    site.apply()
    if referrer == "hidden":
        copy = sb.insert("sn_aia_agent", name="copy", description="A copy", source_id=agent_row(sb)["sys_id"])
        sb.hide_row("sn_aia_agent", copy["sys_id"])
    else:
        sb.insert("sys_connection", name="theirs", credential=only(sb.rows("api_key_credentials"))["sys_id"])
    before = contents(sb)
    site.run("destroy", "--yes", code=1)
    assert contents(sb) == before


@pytest.mark.parametrize(("protect", "refusal"), [(True, "protected"), (False, "confirm")])
def test_naming_anothers_alias_instead_is_a_deletion_of_ours(site, sb, protect, refusal):
    sb.insert("sys_alias", name="Gateway")
    site.declare(aliases={"way": {"url": f"{site.agents.url}/way/", "protect": protect}})
    site.apply()
    site.declare(aliases={"way": {"name": "Gateway", "existing": True}})
    assert site.apply("--json", code=1).codes() == {refusal}


def test_a_callback_is_not_destroyed_under_its_agent(site):
    site.declare(**site.everything())
    site.apply()
    assert "agent.billing needs it" in site.run("destroy", "--yes", "--only", "callback.results", code=1).err


def test_adopt_is_not_suggested_for_one_of_the_instances_own_agents(site):
    site.one(name="Incident Triage")
    message = site.plan(code=1).err
    assert "cannot be adopted" in message
    assert "adopt: true" not in message
