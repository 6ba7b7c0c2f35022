"""Promise 4: closed until ready, checked after every single write."""

from itertools import permutations

import pytest

from tests.support.records import (
    agent_row,
    audience,
    closed_until_ready,
    contents,
    declared_audience,
    is_active,
    ledger_rows,
    only,
    record_writes,
)
from tests.support.wizard import hand_made_acl

RULES = [
    {"roles": ["itil"]},
    {"roles": ["catalog", "knowledge"]},
    {"access": "authenticated"},
    {"access": "public"},
]


def import_acls(site, sb):
    assert sb.import_update_set((site.out / "dev.acls.xml").read_bytes())


@pytest.mark.parametrize("elevation", [True, False])
@pytest.mark.parametrize(("old", "new"), list(permutations(RULES, 2)))
def test_every_change_of_access_passes_through_nothing_wider(site, sb, old, new, elevation):
    site.environment("dev", sb, elevation=elevation)
    for rule in (old, new):
        site.one(acl=rule)
        with closed_until_ready(sb, {"advisor": declared_audience(rule)}):
            if not elevation:
                waiting = site.apply(code=3).out
                assert is_active(sb) == (rule is new)
                assert ("old access is still in effect" in waiting) == (rule is new)
                import_acls(site, sb)
            before = len(sb.writes)
            site.apply()
        assert audience(sb, agent_row(sb)) == declared_audience(rule)
        assert is_active(sb)
    assert not [write for write in record_writes(sb, before) if write.table == "sn_aia_agent_config"]
    assert site.converged()
    assert not (site.out / "dev.acls.xml").exists()


def test_the_update_set_of_a_plan_can_be_imported_before_apply(site, sb):
    site.environment("dev", sb, elevation=False)
    site.one()
    site.run("plan")
    import_acls(site, sb)
    with closed_until_ready(sb, {"advisor": {"itil"}}):
        site.apply()
    assert is_active(sb)
    assert not [write for write in sb.writes if write.table.startswith("sys_security")]


def test_the_update_set_removes_the_acl_of_a_deleted_agent(site, sb):
    empty = contents(sb)
    site.one()
    site.apply()
    site.environment("dev", sb, elevation=False)
    with closed_until_ready(sb, {}):
        site.run("destroy", "--yes", code=3)
    assert not sb.rows("sn_aia_agent", agent_type="external")
    import_acls(site, sb)
    site.run("destroy", "--yes")
    assert contents(sb) == empty
    assert not ledger_rows(sb)


@pytest.mark.parametrize(("roles", "code"), [(["itil"], 0), (["public"], 1)])
def test_an_acl_made_by_hand_instead_of_the_import_counts_only_if_it_is_as_declared(site, sb, roles, code):
    site.environment("dev", sb, elevation=False)
    site.one()
    site.apply(code=3)
    hand_made_acl(sb, "global.global.advisor", roles)
    site.apply(code=code)
    assert is_active(sb) == (code == 0)


def test_an_undeclared_acl_keeps_the_agent_closed_and_is_not_touched(site, sb):
    site.one(active=False)
    site.apply()
    theirs = hand_made_acl(sb, "global.global.advisor", ["public"])
    site.one()
    assert theirs["sys_id"] in site.apply(code=3).out
    assert not is_active(sb)
    assert only(sb.rows("sys_security_acl", sys_id=theirs["sys_id"])) == theirs
    sb.update("sys_security_acl", theirs["sys_id"], active=False)
    site.apply()
    assert is_active(sb)


def add_an_acl_after(sb, table, values):
    def meddle(write):
        if write.table == table and values.items() <= write.values.items():
            sb.after_write = None
            hand_made_acl(sb, "global.global.advisor", ["public"])

    sb.after_write = meddle


def test_an_acl_added_while_apply_runs_is_seen_before_opening(site, sb):
    site.one()
    add_an_acl_after(sb, "sys_security_acl", {"active": "true"})
    site.apply(code=3)
    assert [w for w in sb.writes if w.table == "sn_aia_agent_config" and w.values["active"] == "true"] == []


def test_an_acl_added_in_the_last_moment_leaves_the_agent_off_until_it_is_gone(site, sb):
    site.one()
    add_an_acl_after(sb, "sn_aia_agent_config", {"active": "true"})
    site.apply(code=3)
    assert not is_active(sb)
    theirs = sb.rows("sys_security_acl", name="global.global.advisor")[-1]
    sb.delete("sys_security_acl", theirs["sys_id"])
    site.apply()
    assert is_active(sb)


def test_an_acl_left_on_the_name_is_a_clash(site, sb):
    hand_made_acl(sb, "global.global.advisor", ["public"])
    site.one()
    assert site.plan(code=1).codes("error") == {"clash"}


def test_an_agent_whose_acl_is_gone_is_closed_even_without_elevation(site, sb):
    site.one()
    site.apply()
    sb.delete("sys_security_acl", only(sb.rows("sys_security_acl", name="global.global.advisor"))["sys_id"])
    site.environment("dev", sb, elevation=False)
    site.apply(code=3)
    assert not is_active(sb)


@pytest.mark.parametrize("elevation", [True, False])
@pytest.mark.parametrize(("changes", "moves"), [(False, False), (True, False), (True, True)])
def test_a_rename_is_an_update_that_never_loses_the_acl(site, sb, changes, moves, elevation):
    sb.behaviour.rename_changes_internal_name, sb.behaviour.rename_moves_acl = changes, moves
    site.one()
    site.apply()
    sys_id = agent_row(sb)["sys_id"]
    site.environment("dev", sb, elevation=elevation)
    site.one(name="helper")
    with closed_until_ready(sb, {"helper": {"itil"}}):
        if changes and not moves and not elevation:
            site.apply(code=3)
            import_acls(site, sb)
        site.apply()
    agent = agent_row(sb, "helper")
    assert (agent["sys_id"], audience(sb, agent), is_active(sb, "helper")) == (sys_id, {"itil"}, True)
    assert site.converged()


def test_a_new_async_agent_waits_for_its_callback(site, sb, agents):
    url = f"{agents.url}/hook/"
    site.declare(
        callbacks={"results": {"url": url}},
        agents={"advisor": site.agent("advisor", mode="async", callback="results")},
    )
    for _ in range(2):
        assert "Verify URL" in site.apply(code=3).out
        assert not is_active(sb)
    sb.verify_callback(url)
    site.apply()
    assert is_active(sb)


@pytest.mark.parametrize(("outcome", "cause"), [("mfa", "MFA"), ("refused", "security_admin")])
def test_elevation_that_fails_does_so_before_any_write(site, sb, outcome, cause):
    sb.behaviour.elevation = outcome
    site.one()
    assert cause in site.apply(code=1).err
    assert not record_writes(sb)
    assert not ledger_rows(sb)


def test_no_update_set_removes_the_acl_of_an_agent_that_is_open(site, sb):
    site.one()
    site.apply()
    site.environment("dev", sb, elevation=False)
    site.declare()
    site.plan()
    assert not (site.out / "dev.acls.xml").exists()


@pytest.mark.parametrize("active", [True, False])
@pytest.mark.parametrize("role", ["itil", "snc_internal"])
def test_no_role_is_left_to_narrow_an_authenticated_acl(site, sb, role, active):
    site.one(acl={"roles": [role]})
    site.apply()
    sb.update(
        "sys_security_acl",
        only(sb.rows("sys_security_acl", name="global.global.advisor"))["sys_id"],
        active=active,
    )
    site.one(acl={"access": "authenticated"})
    site.apply()
    assert audience(sb, agent_row(sb)) == {"authenticated"}
