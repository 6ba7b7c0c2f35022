"""An update set may be imported at any time, in any order, and again."""

import re
from itertools import permutations

import pytest

from tests.support.records import agent_row, audience, is_active


@pytest.fixture
def handed(site, sb):
    """Apply without elevation, and keep the set instead of importing it."""
    site.one(acl={"roles": ["itil", "catalog"]})
    site.apply()
    site.environment("dev", sb, elevation=False)
    sb.behaviour.import_ties_reversed = True

    def hand_over():
        site.apply("--allow-delete", code=3)
        return (site.out / "dev.acls.xml").read_bytes()

    return hand_over


@pytest.mark.parametrize("elevation", [True, False])
@pytest.mark.parametrize("imported_before", [True, False])
def test_a_removal_does_not_reach_the_agent_that_came_back(site, sb, handed, elevation, imported_before):
    site.declare()
    removal = handed()
    if imported_before:
        sb.import_update_set(removal)
        site.apply("--allow-delete")
    site.environment("dev", sb, elevation=elevation)
    site.one()
    if not elevation:
        sb.import_update_set(handed())
    site.apply()
    sb.import_update_set(removal)
    assert (is_active(sb), audience(sb, agent_row(sb))) == (True, {"itil"})
    assert site.converged()


def test_a_plan_alone_hands_over_no_removal(site, sb, handed):
    site.one(acl={"roles": ["itil", "catalog"]}, active=False)
    site.apply()
    site.declare()
    site.plan()
    assert not (site.out / "dev.acls.xml").exists()


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_role_changes_in_any_order_admit_only_declared_roles(site, sb, handed, order):
    sets = []
    for role in ("itil", "catalog", "knowledge"):
        site.one(acl={"roles": [role]})
        sets.append(handed())
    for number in order:
        sb.import_update_set(sets[number])
        assert set() < audience(sb, agent_row(sb)) <= {"itil", "catalog", "knowledge"}


def test_a_rename_that_was_taken_back_does_not_take_the_acl_along(site, sb, handed):
    sb.behaviour.rename_changes_internal_name, sb.behaviour.rename_moves_acl = True, False
    site.one(name="helper")
    rename = handed()
    site.one(name="advisor")
    sb.import_update_set(handed())
    site.apply()
    sb.import_update_set(rename)
    assert (is_active(sb), audience(sb, agent_row(sb))) == (True, {"itil"})


def test_a_set_tells_its_stack_its_time_and_its_order(site, handed):
    site.one(acl={"roles": ["knowledge"]})
    xml = handed().decode()
    assert re.search(r"<name>a2a-iac team \d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC</name>", xml)
    times = re.findall("<sys_recorded_at>(.*)<", xml)
    assert times == sorted(set(times))
    assert len(times) == 3
