"""Nothing is lost between instances: `extra`, and what export, diff and doctor say of the rest."""

import shutil

import pytest
import yaml

from a2a_iac.sandbox import Sandbox
from tests.support.records import (
    EXTERNAL,
    TABLES,
    agent_row,
    config_row,
    connection_row,
    key_row,
    only,
    record_writes,
)
from tests.support.wizard import wizard

EXECUTOR = "de4aa3e60bd02210175740976877b262"
CANARY = "canary-hand-typed-91b2"


def customised(sb):
    """Columns and records that every instance of a company has, each under an id of its own."""
    sb.add_column("sn_aia_agent", "u_cost_center")
    sb.add_column("sn_aia_agent", "u_owner", "reference >sys_user_group")
    sb.add_column("sn_aia_agent", "u_pin", "password2")
    sb.add_column("sn_aia_agent", "u_api_token")
    sb.add_column(EXTERNAL + "skill", "u_tier")
    return {
        "group": sb.insert("sys_user_group", name="HR Platform")["sys_id"],
        "mid": sb.insert("ecc_agent", name="mid-east-1")["sys_id"],
        "retry": sb.insert("sys_retry_policy", name="Patient")["sys_id"],
        "user": sb.insert("sys_user", user_name="ai.user", name="AI User")["sys_id"],
    }


def acl_row(sb, name="advisor"):
    return only(sb.rows("sys_security_acl", name=agent_row(sb, name)["internal_name"]))


def unusual(sb, agents):
    ids = customised(sb)
    entity = sb.insert(
        "oauth_entity",
        name="billing A2A",
        type="oauth_provider",
        client_id="snow",
        client_secret=CANARY,
        token_url=f"{agents.url}/token",
        default_grant_type="client_credentials",
        send_client_credentials_as="basic_authorization_header",
        access_token_lifespan=600,
    )
    profile = only(sb.rows("oauth_entity_profile", oauth_entity=entity["sys_id"]))["sys_id"]
    credential = sb.insert("oauth_2_0_credentials", name="billing A2A", oauth_entity_profile=profile)
    wizard(sb, agents, "billing", credential=credential["sys_id"], strategy=EXECUTOR, skills=True)
    wizard(
        sb,
        agents,
        "advisor",
        u_cost_center="{{ 4711 }}",
        u_owner=ids["group"],
        role="An adviser,\nand polite",
        channel="nap_and_va",
        context_processing_script="(function(task, context) { return lookUp(task); })(task, context);",
        applicability_script="(function(inputs) { return inputs.ready; })(inputs);",
        skills=True,
        assistants=["Now Assist panel"],
    )
    for skill in sb.rows(EXTERNAL + "skill"):
        sb.update(EXTERNAL + "skill", skill["sys_id"], u_tier="gold")
    sb.insert(
        "sys_gen_ai_skill_config",
        skill_id=sb.rows("sys_gen_ai_skill")[-1]["sys_id"],
        active=True,
        hint="advisor",
    )
    connection = connection_row(sb)
    reach = {"use_mid": True, "mid_selection": "specific_mid_server", "mid_server": ids["mid"]}
    sb.update(
        "http_connection", connection["sys_id"], connection_timeout=30000, connection_retries=2, **reach
    )
    sb.update("sys_alias", connection["connection_alias"], retry_policy=ids["retry"])
    sb.update("sn_aia_agent_config", config_row(sb)["sys_id"], run_as_user=ids["user"], agent_learning=True)
    sb.update(
        EXTERNAL + "configuration", agent_row(sb)["external_agent_configuration"], analyse_response=True
    )
    sb.update("sys_security_acl", acl_row(sb)["sys_id"], condition="active=true^EQ", admin_overrides=False)


def text_of(folder):
    return "\n".join(path.read_text() for path in sorted(folder.rglob("*.yaml")))


def portable(sb):
    """By table, every record with its references by name. Without labels, secrets and card details."""
    names = {
        row["sys_id"]: row.get("user_name") or row["name"]
        for table in ("sys_user", "sys_user_group", "ecc_agent", "sys_retry_policy")
        for row in sb.rows(table)
    }
    names |= {row["sys_id"]: table for table in TABLES for row in sb.rows(table)}
    skipped = ("sys_", "name", "api_key", "client_secret", "details")
    return {
        table: [
            {k: names.get(v, v) for k, v in row.items() if not k.startswith(skipped)}
            for row in sorted(sb.rows(table), key=lambda row: sorted(names.get(v, "") for v in row.values()))
        ]
        for table in TABLES
        if table != "sn_aia_version"
    }


def test_hand_made_agents_with_unusual_columns_reach_an_empty_instance_whole(site, sb, prod, agents):
    unusual(sb, agents)
    customised(prod)
    result = site.run("export", "out", "--json")
    out = site.directory / "out"
    assert "not carried" not in result.text
    assert CANARY not in result.text + text_of(out)
    before = len(sb.writes)
    site.apply("-f", "out")
    assert not record_writes(sb, before)
    for path in out.rglob("*.yaml"):
        path.write_text(
            path.read_text()
            .replace("{keep: true}", "{env: OAUTH_SECRET}")
            .replace("keep: true", "env: OAUTH_SECRET")
        )
    site.environment("prod", prod)
    shutil.copy(site.root / "environments/prod.yaml", out / "environments")
    assert "sn_aia_agent.u_owner: HR Platform" in site.apply("-f", "out", "-e", "prod").out
    assert site.converged("-f", "out", "-e", "prod")

    theirs, ours = portable(sb), portable(prod)
    # Where the wizard left a column unset, export says that a2a-iac fills it.
    filled = only([each["message"] for each in result.json["findings"] if "own version" in each["message"]])
    for table in theirs:
        assert len(theirs[table]) == len(ours[table]), table
        for row in theirs[table]:
            chosen = {k: v for k, v in row.items() if f"{table}.{k}" not in filled}
            assert any(chosen.items() <= other.items() for other in ours[table]), (table, chosen, ours[table])
    assert agent_row(prod)["channel"] == "nap_and_va"
    assert "inputs.ready" in agent_row(prod)["applicability_script"]
    assert prod.rows("sys_gen_ai_skill_config")[-1]["visible"] == "false"
    assert site.run("diff", "dev", "prod", "-f", "out", "--json").changes == {}

    prod.update("sn_aia_agent", agent_row(prod)["sys_id"], u_owner="", instructions="Be brief")
    prod.insert("sys_agent_access_role_configuration", name="x", agent=agent_row(prod)["sys_id"])
    lines = site.run("diff", "dev", "prod", "-f", "out").out
    assert "sn_aia_agent.u_owner: HR Platform -> (none)" in lines
    assert "sn_aia_agent.instructions: (none) -> Be brief" in lines
    assert "sys_agent_access_role_configuration that point to it in `agent`: 0 -> 1" in lines


@pytest.mark.parametrize("switch", [None, "dictionary_defaults", "dictionary_readable", "later_release"])
def test_what_a2a_iac_wrote_needs_no_extra(site, sb, switch):
    if switch:
        setattr(sb.behaviour, switch, False)
    site.declare(**site.everything())
    site.apply()
    result = site.run("export", "out")
    assert "extra" not in text_of(site.directory / "out")
    assert ("not carried" in result.err) == (switch == "dictionary_readable")
    if not switch:
        assert site.run("doctor", "--compare", "advisor", "--json").json["differences"] == []


@pytest.mark.parametrize("readable", [True, False])
def test_what_cannot_be_carried_is_named_and_no_secret_shows(site, sb, agents, readable):
    ids = customised(sb)
    sb.insert("sys_user_group", name="HR Platform")
    agent = wizard(sb, agents, "advisor", u_pin=CANARY, u_api_token=CANARY, u_owner=ids["group"])
    sb.update("sn_aia_agent", agent["sys_id"], instructions=f'Send "Authorization": "Bearer {CANARY}"')
    sb.update("api_key_credentials", key_row(sb)["sys_id"], api_key=CANARY)
    sb.insert("sn_aia_external_agent_card", agent=agent["sys_id"], name="a second card")
    sb.behaviour.dictionary_readable = readable
    exported = site.run("export", "out", "--json")
    compared = site.run("doctor", "--compare", "advisor", "--json")
    ciphertext = only(
        [row for row in sb.dump()["sn_aia_agent"] if "u_pin" in str(row) and "advisor" in str(row)]
    )
    everything = exported.text + compared.text + text_of(site.directory / "out")
    assert CANARY not in everything
    assert (
        yaml.safe_load(ciphertext[-1] if isinstance(ciphertext, tuple) else ciphertext)["u_pin"]
        not in everything
    )
    assert "sys_created" not in everything
    for name in ("u_pin", "u_api_token", "u_owner", "instructions"):
        assert f"sn_aia_agent.{name}" in exported.err
        assert name not in text_of(site.directory / "out")
    assert "a record in sn_aia_external_agent_card" in exported.err


def test_rows_of_one_table_that_differ_are_not_made_equal(site, sb, agents):
    agents.cards["advisor"] = {"skills": [{"id": n, "name": n, "description": n, "tags": []} for n in "ab"]}
    sb.add_column(EXTERNAL + "skill", "u_rank")
    wizard(sb, agents, "advisor", skills=True)
    sb.update(EXTERNAL + "skill", sb.rows(EXTERNAL + "skill")[0]["sys_id"], u_rank="1")
    assert f"not carried: {EXTERNAL}skill.u_rank" in site.run("export", "out").err
    assert "u_rank" not in text_of(site.directory / "out")


def test_an_acl_whose_condition_cannot_be_carried_is_not_exported_without_it(site, sb, agents):
    wizard(sb, agents, "advisor")
    sb.update(
        "sys_security_acl", acl_row(sb)["sys_id"], script=f"answer = token == 'x'; password = '{CANARY}'"
    )
    assert "not carried: sys_security_acl.script" in site.run("export", "out").err
    assert "`acl` is missing" in site.run("validate", "-f", "out", code=1).err


def test_a_reference_in_extra_is_a_name_or_a_sys_id(site, sb):
    ids = customised(sb)
    for value in ("HR Platform", ids["group"]):
        site.one(extra={"sn_aia_agent": {"u_owner": value}})
        site.apply()
        assert agent_row(sb)["u_owner"] == ids["group"]
        assert site.converged()
    site.one(extra={"sn_aia_agent": {"u_owner": "HR Platfrom"}})
    assert 'Did you mean "HR Platform"?' in site.plan(code=1).err


def test_compare_gives_the_differences_the_extra_and_the_other_rows(site, sb, agents):
    unusual(sb, agents)
    sb.insert("sys_agent_access_role_configuration", name="x", agent=agent_row(sb)["sys_id"])
    before = len(sb.writes)
    report = site.run("doctor", "--compare", "Advisor", "--json").json
    found = {
        (each["table"], each["column"]): (each["theirs"], each["ours"]) for each in report["differences"]
    }
    assert found["sn_aia_agent", "u_owner"] == ("HR Platform", "")
    assert found["sn_aia_agent", "strategy"] == ("ReAct", "External Agent Executor")
    assert found["sys_security_acl", "admin_overrides"] == ("false", "true")
    assert ("sn_aia_agent", "proficiency") not in found
    assert report["extra"]["alias.advisor-a2a"]["sys_alias"] == {"retry_policy": "Patient"}
    assert [each["table"] for each in report["rows"]] == ["sys_agent_access_role_configuration"]
    assert "u_owner: HR Platform" in site.run("doctor", "--compare", "advisor").out
    assert 'Did you mean "advisor"?' in site.run("doctor", "--compare", "advisr", code=1).err
    assert len(sb.writes) == before


def test_two_instances_with_the_same_manifests_do_not_differ(site, sb, prod):
    site.environment("prod", prod)
    site.declare(**site.everything())
    for env in ("dev", "prod"):
        site.apply("-e", env)
    result = site.run("diff", "dev", "prod", "--json")
    assert (result.changes, result.codes()) == ({}, set())
    assert "own agents" in site.run("doctor", "-e", "dev", "--compare", "Incident Triage", code=1).err
    prod.hide_column("sn_aia_agent", "role")
    assert "could not be compared: sn_aia_agent.role" in site.run("diff", "dev", "prod").err


def test_reads_do_not_grow_with_the_agents(site, agents):
    counts = []
    for number in (1, 4):
        with Sandbox() as sb:
            site.environment("dev", sb)
            for each in range(number):
                wizard(sb, agents, f"agent{each}")
            site.run("export", f"out{number}")
            counts.append(len(sb.requests))
    assert counts[1] <= counts[0] + 2
