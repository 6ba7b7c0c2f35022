"""An account whose writes land in a named update set is told so before it writes."""

import pytest

from tests.support.records import only


def choose(sb, name, user="admin", state="in progress", preference="sys_update_set"):
    chosen = sb.insert("sys_update_set", name=name, state=state)["sys_id"]
    account = only(sb.rows("sys_user", user_name=user))["sys_id"]
    sb.insert("sys_user_preference", name=preference, value=chosen, user=account)


@pytest.mark.parametrize("preference", ["sys_update_set", "updateSetForScopeglobal"])
def test_a_named_set_is_named_by_doctor_and_by_a_plan_that_writes(site, sb, preference):
    choose(sb, "Story 7", preference=preference)
    site.one()
    assert 'update set "Story 7"' in site.run("doctor").out
    assert site.plan().codes() == {"update-set"}
    assert 'update set "Story 7"' in site.apply().err
    assert site.plan().codes() == set()


def test_other_sets_are_no_concern(site, sb):
    choose(sb, "Default")
    choose(sb, "Story 6", state="complete", preference="updateSetForScopeglobal")
    choose(sb, "Story 7", user="svc_a2a")
    site.one()
    assert "update set" not in site.run("doctor").out
    assert site.plan().codes() == set()
    sb.deny_table("sys_update_set")
    assert site.plan().codes() == set()
