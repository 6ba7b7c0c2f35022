"""Hand-made agents that share records, or point to each other."""

import shutil

import pytest

from a2a_iac.sandbox import Fault
from tests.support.records import agent_row, connection_row, only, record_writes
from tests.support.wizard import hand_made_acl, wizard


def key(sb, **columns):
    values = {"name": "Gateway", "api_key": "typed", "api_key_header_name": "X-Key", **columns}
    return sb.insert("api_key_credentials", **values)["sys_id"]


def profile(sb, agents, **columns):
    entity = sb.insert(
        "oauth_entity",
        name="Issuer",
        type="oauth_provider",
        client_id="snow",
        client_secret="typed",
        token_url=f"{agents.url}/token",
        default_grant_type="client_credentials",
        **columns,
    )
    return only(sb.rows("oauth_entity_profile", oauth_entity=entity["sys_id"]))["sys_id"]


def oauth(sb, profile, **columns):
    return sb.insert("oauth_2_0_credentials", name="Gateway", oauth_entity_profile=profile, **columns)[
        "sys_id"
    ]


def with_secrets_and_prod(site, prod):
    out = site.directory / "out"
    for path in out.rglob("*.yaml"):
        path.write_text(path.read_text().replace("keep: true", "env: AGENT_KEY"))
    site.environment("prod", prod)
    shutil.copy(site.root / "environments/prod.yaml", out / "environments")


def differences(site):
    return site.run("diff", "dev", "prod", "-f", "out", "--json").changes


@pytest.mark.parametrize("table", ["api_key_credentials", "oauth_2_0_credentials"])
def test_one_credential_behind_two_agents_stays_one_and_can_be_rotated(site, sb, prod, agents, table):
    credential = key(sb, order=5) if "key" in table else oauth(sb, profile(sb, agents), order=5)
    for name in "ab":
        wizard(sb, agents, name, credential=credential)
    site.run("export", "out")
    before = len(sb.writes)
    site.apply("-f", "out")
    assert not record_writes(sb, before)

    with_secrets_and_prod(site, prod)
    for env in ("dev", "prod"):
        site.apply("-f", "out", "-e", env)
        assert site.converged("-f", "out", "-e", env)
    made = only(prod.rows(table))
    assert (made["name"], made["order"]) == ("Gateway", "5")
    assert {connection_row(prod, name)["credential"] for name in "ab"} == {made["sys_id"]}
    assert only(sb.rows(table))["sys_id"] == credential
    assert differences(site) == {}


def test_a_record_that_stays_shared_with_others_is_named(site, sb, agents):
    credential, issuer = key(sb), profile(sb, agents)
    for name in "ab":
        wizard(sb, agents, name, credential=credential)
        wizard(sb, agents, f"{name}2", credential=oauth(sb, issuer))
    for name in "ab":
        assert "its records in api_key_credentials too" in site.run("export", "out", "--agent", name).err
    assert "its records in oauth_entity, oauth_entity_profile too" in site.run("export", "out").err
    assert "credentials:" not in "".join(p.read_text() for p in (site.directory / "out").rglob("*.yaml"))
    assert "api_key_credentials.*" in site.run("doctor", "--compare", "a").out


@pytest.mark.parametrize("off", ["key", "issuer"])
def test_adopting_an_export_switches_no_credential_on(site, sb, agents, off):
    credential = key(sb, active=False) if off == "key" else oauth(sb, profile(sb, agents, active=False))
    wizard(sb, agents, "advisor", credential=credential)
    assert "its credential is switched off" in site.run("export", "out").err
    before = len(sb.writes)
    site.apply("-f", "out")
    assert not record_writes(sb, before)


def test_a_link_between_agents_and_a_version_of_its_own_are_named(site, sb, agents):
    first = wizard(sb, agents, "a")["sys_id"]
    wizard(sb, agents, "b", parent=first)
    sb.update("sn_aia_version", only(sb.rows("sn_aia_version", target_id=first))["sys_id"], condition="x=1")
    said = site.run("export", "out").err
    assert "agent.b: not carried: sn_aia_agent.parent" in said
    assert "agent.a: not carried: sn_aia_version.condition" in said


def test_diff_compares_what_is_not_adopted_yet(site, sb, prod, agents):
    wizard(sb, agents, "advisor")
    site.run("export", "out")
    with_secrets_and_prod(site, prod)
    assert set(differences(site).values()) == {"delete"}
    site.apply("-f", "out", "-e", "prod")
    assert differences(site) == {}
    sb.update("sn_aia_agent", agent_row(sb)["sys_id"], role="An adviser")
    assert differences(site) == {"agent.advisor": "update"}


def test_an_existing_credential_is_the_same_behind_an_adopted_alias_and_a_new_one(site, sb, prod, agents):
    wizard(sb, agents, "advisor", credential=key(sb, order=5))
    key(prod, order=5)
    site.declare(credentials={"gw": {"name": "Gateway", "existing": True}})
    site.run("export", "manifests")
    assert "auth: gw" in (site.root / "agents/advisor.yaml").read_text()
    site.environment("prod", prod)
    for env in ("dev", "prod"):
        site.apply("-e", env)
    assert site.run("diff", "dev", "prod", "--json").changes == {}


def test_compare_shows_a_second_acl(site, sb, agents):
    hand_made_acl(sb, wizard(sb, agents, "advisor")["internal_name"], ["catalog"])
    report = site.run("doctor", "--compare", "advisor", "--json")
    assert ("sys_security_acl", "name") in [(row["table"], row["column"]) for row in report.json["rows"]]
    assert "exactly one active ACL" in report.text


def test_the_stock_oauth_script_is_no_difference(site, sb, prod, agents):
    issuer = profile(
        sb, agents, oauth_api_script=only(sb.rows("sys_script_include", name="OAuthUtil"))["sys_id"]
    )
    wizard(sb, agents, "advisor", credential=oauth(sb, issuer))
    site.run("export", "out")
    with_secrets_and_prod(site, prod)
    site.apply("-f", "out", "-e", "prod")
    assert differences(site) == {}


def test_a_dictionary_that_cannot_be_searched_is_not_taken_for_no_references(site, sb, agents):
    wizard(sb, agents, "advisor")
    sb.fault = lambda call: (
        Fault.status(400) if "sys_dictionary" in call.path and "STARTSWITH" in str(call) else None
    )
    assert "search of sys_dictionary" in site.run("export", "out").err
