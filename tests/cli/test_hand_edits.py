"""Edits by hand that reach further than one column."""

import pytest

from tests.support.records import EXTERNAL, agent_row, audience, contents, only, role_id
from tests.support.wizard import hand_made_acl

REGISTRY = EXTERNAL + "callback_registry"
NAME = "global.global.advisor"


def applied_while_a_role_is_added(site, sb, **keys):
    def add_role(write):
        if write.table == "sn_aia_agent":
            acl = only(sb.rows("sys_security_acl", name=NAME))["sys_id"]
            sb.insert("sys_security_acl_role", sys_security_acl=acl, sys_user_role=role_id(sb, "catalog"))

    site.one()
    site.apply()
    site.one(description="Answers what staff ask about their laptops.", **keys)
    sb.after_write = add_role
    site.apply()
    sb.after_write = None


def test_a_role_added_during_an_apply_that_changes_access_is_taken_away(site, sb):
    applied_while_a_role_is_added(site, sb, acl={"roles": ["knowledge"]})
    assert audience(sb, agent_row(sb)) == {"knowledge"}


def test_a_role_added_during_any_other_apply_is_left_to_the_next_plan(site, sb):
    applied_while_a_role_is_added(site, sb)
    assert site.plan().changes == {"agent.advisor": "update"}
    site.apply()
    assert audience(sb, agent_row(sb)) == {"itil"}


@pytest.mark.parametrize("link", ["connection_alias", "none"])
@pytest.mark.parametrize("edit", ["deleted", "url", "connection_url"])
def test_a_callback_is_repaired_with_its_credential(site, sb, edit, link):
    sb.behaviour.callback_link_column = link
    site.declare(callbacks=site.everything()["callbacks"])
    site.apply()
    clean, table = contents(sb), "http_connection" if edit == "connection_url" else REGISTRY
    sys_id = only(sb.rows(table))["sys_id"]
    sb.advance(5)
    sb.delete(table, sys_id) if edit == "deleted" else sb.update(
        table, sys_id, **{edit: "https://other.acme.io/"}
    )
    site.apply()
    assert contents(sb) == clean
    assert site.converged()


def test_an_acl_made_in_place_of_ours_is_theirs(site, sb):
    site.one()
    site.apply()
    sb.delete("sys_security_acl", only(sb.rows("sys_security_acl", name=NAME))["sys_id"])
    theirs = hand_made_acl(sb, NAME, ["catalog"])
    assert site.apply("--json", code=1).codes() == {"clash"}
    site.run("destroy", "--yes")
    assert sb.rows("sys_security_acl", name=NAME) == [theirs]


def test_a_secret_is_not_sent_to_an_endpoint_that_nothing_declares(site, sb):
    alias = site.agent("advisor")["alias"]
    site.declare(aliases={"spare": alias | {"url": f"{site.agents.url}/spare/"}})
    site.apply()
    site.declare(aliases={"spare": alias})
    sb.update(
        "http_connection", only(sb.rows("http_connection"))["sys_id"], connection_url="https://prod.acme.io/"
    )
    assert "Set `url`" in site.apply(code=1).err
