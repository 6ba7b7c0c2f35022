"""Aliases and credentials that are someone else's, or have become so."""

import pytest

from tests.support.records import connection_row, contents, is_active
from tests.support.site import Site, key_auth


@pytest.fixture
def owners(tmp_path, sb, agents):
    """Another stack on the same instance."""
    other = Site(tmp_path / "owners", agents, "owners")
    other.environment("dev", sb)
    return other


def declare(site, credential, alias=None, **more):
    agent = site.agent("advisor", alias=alias or {"auth": "gateway"})
    site.declare(credentials={"gateway": credential}, agents={"advisor": agent, **more})


@pytest.mark.parametrize("handed_over", ["credential", "alias"])
def test_what_was_released_can_be_used_as_existing_under_the_same_key(site, sb, handed_over):
    declare(site, key_auth(), billing=site.agent("billing"))
    site.apply()
    before, existing = contents(sb), {"existing": True}
    if handed_over == "credential":
        released, used = (key_auth(release=True),), (existing,)
    else:
        released, used = (key_auth(), {"auth": "gateway", "release": True}), (key_auth(), existing)
    declare(site, *used, billing=site.agent("billing"))
    assert "apply `release: true` first" in site.apply("--allow-delete", code=1).err
    provider = {"card_url": site.agents.card_url("billing"), "release": True}
    alias = {"auth": key_auth(), "release": True}
    released_agent = site.agent("billing", provider=provider, alias=alias, release=True)
    declare(site, *released, billing=released_agent)
    site.apply()
    declare(site, *used, billing=released_agent)
    site.apply()
    assert site.converged()
    assert contents(sb) == before

    # Its records must not be taken for the sign of a lost ledger, after which strays are switched off.
    declare(site, *used)
    site.apply()
    assert is_active(sb, "billing")


def test_a_credential_that_another_stack_uses_is_not_deleted(site, owners):
    owners.declare(credentials={"gateway": key_auth()})
    owners.apply()
    declare(site, {"existing": True})
    site.apply()
    owners.declare()
    refusal = owners.apply("--allow-delete", "--json", code=1).json["findings"]
    assert [finding["code"] for finding in refusal] == ["in-use"]


def test_a_name_that_others_look_up_is_not_taken_by_another_type(site, owners):
    owners.declare(credentials={"gateway": key_auth()})
    owners.apply()
    declare(site, site.oauth())
    assert site.plan(code=1).codes("error") == {"clash"}


@pytest.mark.parametrize("used", ["credential", "alias"])
def test_someone_elses_credential_without_a_token_warns_and_holds_nothing_up(site, sb, owners, used):
    consented = site.oauth(grant="authorization_code", auth_url="https://id.acme.io/authorize")
    alias = {"url": f"{site.agents.url}/advisor/", "auth": "gateway"}
    owners.declare(credentials={"gateway": consented}, aliases={"theirs": alias})
    owners.apply(code=3)
    if used == "credential":
        declare(site, {"existing": True})
    else:
        site.one(alias={"name": "theirs", "existing": True})
    assert "token-missing" in site.apply("--json").codes("warning")
    sb.get_oauth_token("gateway")
    assert "token-missing" not in site.plan().codes()


@pytest.mark.parametrize("edit", ["moved", "copied"])
def test_an_alias_that_its_owner_aims_at_another_agent_fails_plan_and_verify(site, sb, owners, edit):
    owners.declare(aliases={"theirs": {"url": f"{site.agents.url}/advisor/", "auth": key_auth()}})
    owners.apply()
    entry = {"alias": {"name": "theirs", "existing": True}, "tests": [{"send": "hi"}]}
    site.one(**entry)
    site.apply()
    assert "the instance's own cannot be tried from here" in site.run("verify").out

    sb.advance(5)
    change = sb.update if edit == "moved" else sb.copy
    change("http_connection", connection_row(sb)["sys_id"], connection_url=f"{site.agents.url}/billing/")
    assert site.plan(code=1).codes("error") == {"endpoint-origin"}
    assert "the existing alias leads to" in site.run("verify", code=1).out
    assert not [path for path, _ in site.agents.calls("message/send") if "billing" in path]
    site.one(**entry, ignore=["endpoint-origin"])
    site.run("verify")


@pytest.mark.parametrize("used", ["credential", "alias"])
def test_a_team_needs_no_access_to_the_oauth_records_that_it_uses(site, sb, owners, used):
    alias = {"url": f"{site.agents.url}/advisor/", "auth": "gateway"}
    owners.declare(credentials={"gateway": site.oauth()}, aliases={"theirs": alias})
    owners.apply()
    for table in ("oauth_entity", "oauth_entity_profile", "oauth_credential"):
        sb.deny_table(table)
    if used == "credential":
        declare(site, {"existing": True})
    else:
        site.one(alias={"name": "theirs", "existing": True})
    site.apply()
    assert site.run("verify", "--json").json["summary"]["passed"] == 1
    assert [line["drift"] for line in site.run("status", "--json").json["agents"]] == ["in sync"]
