"""`hosts` covers the columns that have no key, whether `extra` or a person sets them."""

import pytest

from tests.support.records import only

AWAY = "http://127.0.0.2:9/"
POLICY = {"hosts": ["127.0.0.1"]}
BUILDER = {"url_builder": True, "protocol": "http", "host": "127.0.0.1"}


def declare(site, extra):
    site.one(alias={"auth": site.oauth(), "extra": extra})


@pytest.mark.parametrize(
    "extra",
    [
        {"oauth_entity": {"refresh_token_url": AWAY}},
        {"oauth_entity": {"revoke_token_url": AWAY}},
        {"oauth_entity": {"auth_url": AWAY}},
        {"http_connection": BUILDER | {"host": "127.0.0.2"}},
        {"http_connection": BUILDER | {"base_path": "@127.0.0.2/"}},
        {"http_connection": BUILDER | {"base_path": "0/"}},
        {"http_connection": BUILDER | {"protocol": "http://127.0.0.2/"}},
        {"http_connection": {"url_builder": True, "base_path": "0/"}},
    ],
)
def test_extra_leads_to_no_other_host(site, sb, extra):
    site.environment("dev", sb, policy=POLICY)
    declare(site, extra)
    assert site.run("validate", "--json", code=1).codes() == {"host-not-allowed"}


def test_extra_may_lead_to_a_listed_host(site, sb):
    site.environment("dev", sb, policy=POLICY)
    connection = BUILDER | {"protocol": "mtls", "port": 8443, "base_path": "/a2a"}
    declare(site, {"http_connection": connection, "oauth_entity": {"auth_url": f"{site.agents.url}/in"}})
    assert site.run("validate", "--json").codes() == set()


def test_a_saved_plan_s_extra_is_held_against_a_later_policy(site, sb):
    declare(site, {"oauth_entity": {"refresh_token_url": AWAY}})
    site.plan()
    site.environment("dev", sb, policy=POLICY)
    assert site.apply("plan_output/dev.plan.json", "--json", code=1).codes("error") == {"host-not-allowed"}
    assert sb.writes == []


@pytest.mark.parametrize(
    ("grant", "column"), [("client_credentials", "refresh_token_url"), ("password", "token_url")]
)
def test_the_inventory_finds_every_url_of_an_issuer(site, sb, grant, column):
    site.environment("dev", sb, policy=POLICY)
    declare(site, {})
    site.apply()
    entity = only(sb.rows("oauth_entity", name="advisor"))["sys_id"]
    profile = only(sb.rows("oauth_entity_profile", oauth_entity=entity))["sys_id"]
    sb.update("oauth_entity_profile", profile, grant_type=grant)
    sb.update("oauth_entity", entity, **{column: AWAY})
    [agent] = site.run("inventory", "--json", code=1).json["agents"]
    assert (agent["attention"], agent["hosts"].count("127.0.0.2:9")) == (["against policy"], 1)
