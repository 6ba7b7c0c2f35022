"""Promise 6, and the lease."""

import json
import time
from types import SimpleNamespace

import pytest

from a2a_iac.engine.ids import lock_prefix
from a2a_iac.engine.ledger import lock
from a2a_iac.sandbox import Fault
from tests.support.records import LEDGER, agent_row, contents, is_active, record_writes
from tests.support.site import Site

PLAN = "plan_output/dev.plan.json"


def locks(sb):
    return [json.loads(row["value"]) for row in sb.rows(LEDGER) if '"holder"' in row["value"]]


def test_a_saved_plan_runs_as_reviewed_whatever_changed_in_the_files_or_cards(site, sb, agents):
    site.one(description="The reviewed description of this agent.")
    site.plan()
    site.one(description="Slipped in later.")
    agents.dead.add("advisor")
    site.run("apply", PLAN)
    assert agent_row(sb)["description"] == "The reviewed description of this agent."
    assert is_active(sb)


@pytest.mark.parametrize("meanwhile", ["hand edit", "new drift", "rotation", "applied"])
def test_a_plan_that_is_out_of_date_is_refused(site, sb, monkeypatch, meanwhile):
    site.one()
    site.apply()
    site.one(description="The reviewed description of this agent.")
    site.plan()
    if meanwhile == "rotation":
        monkeypatch.setenv("AGENT_KEY", "other")
    elif meanwhile == "applied":
        site.run("apply", PLAN)
    else:
        sb.update(
            "sn_aia_agent",
            agent_row(sb)["sys_id"],
            **{"description" if meanwhile == "hand edit" else "processing_message": "Edited"},
        )
    before = len(sb.writes)
    assert "out of date" in site.run("apply", PLAN, code=1).err
    assert not record_writes(sb, before)


def test_a_plan_is_refused_on_another_instance(site, prod):
    site.one()
    site.plan()
    site.environment("dev", prod)
    assert "was made for" in site.run("apply", PLAN, code=1).err
    assert not prod.writes


def test_a_saved_deletion_still_needs_consent(site, sb):
    site.one()
    site.apply()
    site.declare()
    site.plan()
    site.run("apply", PLAN, "--yes", code=1)
    assert is_active(sb)
    site.run("apply", PLAN, "--allow-delete")
    assert not sb.rows("sn_aia_agent", name="advisor")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not a whole"),
        ("[]", "not a whole"),
        ('{"format": 1}', "not a whole"),
        ('{"format": 2}', "not a whole"),
        ('{"format": 3}', "later release"),
    ],
)
def test_a_damaged_plan_is_explained(site, text, cause):
    (site.directory / "plan.json").write_text(text)
    assert cause in site.run("apply", "plan.json", code=1).err


def test_a_plan_that_fails_leaves_no_older_one(site):
    site.one()
    site.plan()
    site.one(acl={"roles": ["missing"]})
    site.plan(code=1)
    assert sorted(path.name for path in site.out.iterdir()) == ["dev.plan.md"]
    assert "missing" in (site.out / "dev.plan.md").read_text()


def test_without_a_terminal_nothing_is_asked_or_written(site, sb):
    site.one()
    assert "--yes" in site.run("apply", code=1).err
    assert not sb.writes


@pytest.mark.parametrize("timeout", ["0", "60"])
def test_of_several_applies_at_once_one_writes(site, sb, timeout):
    site.one()
    start = sb.dump()
    site.apply()
    clean, expected = contents(sb), len(record_writes(sb))
    sb.restore(start)
    sb.behaviour.write_ms, before = 40, len(sb.writes)
    processes = [site.start("apply", "--yes", "--lock-timeout", timeout) for _ in range(4)]
    outputs = [process.communicate(timeout=120)[0] for process in processes]
    assert (contents(sb), len(record_writes(sb, before))) == (clean, expected)
    assert sum("Apply complete" in output for output in outputs) == 1
    for process, output in zip(processes, outputs, strict=True):
        assert process.returncode == 0 or (timeout == "0" and "is locked by" in output), output


def test_the_lease_names_its_holder_and_ends_by_the_instances_clock(site, sb, tmp_path, agents):
    site.one()
    held = []
    sb.after_write = lambda write: held.append(sb.dump()) if write.table == "sys_alias" else None
    site.apply()
    sb.after_write = None
    sb.restore(held[0])
    sb.advance(170)
    assert locks(sb)[0]["holder"] in site.apply(code=1).err
    neighbour = Site(tmp_path / "other", agents, stack="other")
    neighbour.environment("dev", sb)
    neighbour.declare(settings={}, agents={"theirs": neighbour.agent("theirs")})
    neighbour.apply()
    sb.advance(15)
    site.apply()
    assert [lock["expires"] for lock in locks(sb)] == [0, 0, 0]


def test_a_long_run_renews_its_lease(site, sb):
    site.one()
    sb.after_write = lambda write: sb.advance(20) if write.table != LEDGER else None
    site.apply()
    renewals = [w for w in sb.writes if w.method == "PATCH" and '"holder"' in w.values.get("value", "")]
    assert len(renewals) > 4


def test_a_run_that_lost_its_lease_stops_writing(site, sb):
    def take_over(write):
        if write.table == "sn_aia_agent":
            sb.advance(200)
            [ours] = [row for row in sb.rows(LEDGER) if row["sys_id"].startswith(lock_prefix("team"))]
            value = json.dumps({"token": "x", "holder": "another", "expires": 4e9})
            sb.insert(LEDGER, sys_id=ours["sys_id"][:-1] + "9", name="a2a-iac.lock", value=value)
            sb.after_write = None

    site.one()
    sb.after_write = take_over
    assert "lock ran out" in site.apply(code=1).err
    assert not agent_row(sb)["external_agent_configuration"]


def test_a_ledger_that_another_account_cannot_see_stops_apply(site, sb):
    site.one()
    site.apply()
    sb.behaviour.preferences_private = True
    site.environment(
        "dev", sb, auth={"type": "basic", "username": "deployer", "password": {"env": "SN_SECRET"}}
    )
    assert "whole ledger" in site.apply(code=1).err


def test_the_loser_of_a_race_leaves_the_winners_lock_alone(site, sb):
    won = []

    def overtake(call):
        # The claim of the shared lock is sent at the same time, and may arrive first.
        if call.is_write and not won and call.json["sys_id"].startswith(lock_prefix(site.stack)):
            value = json.dumps({"token": "theirs", "holder": "the winner", "expires": time.time() + 180})
            won.append(sb.insert(call.table, **call.json | {"value": value}))

    site.one()
    sb.fault = overtake
    assert "is locked by the winner" in site.apply(code=1).err
    assert sb.rows("sys_user_preference", sys_id=won[0]["sys_id"]) == won
    assert not record_writes(sb)


def test_a_lock_that_could_not_be_read_back_is_given_up(site, sb):
    site.one()
    sb.fault = lambda call: Fault.status(403) if sb.writes and call.method == "GET" and call.table else None
    site.apply(code=1)
    sb.fault = None
    assert "Apply complete" in site.apply().out


def a_rival_claims_first(sb, name):
    """Just before our claim lands, another run's does. Gives a list that then holds that row's id."""
    taken = []

    def race(call):
        sys_id = call.json.get("sys_id", "") if call.is_write and isinstance(call.json, dict) else ""
        if sys_id.startswith(lock_prefix(name)) and not taken:
            value = json.dumps({"token": "theirs", "holder": "rival", "expires": time.time() + 180})
            taken.append(sb.insert(LEDGER, sys_id=sys_id, name="a2a-iac.rival", value=value)["sys_id"])

    sb.fault = race
    return taken


def test_a_run_that_loses_its_own_lock_lets_go_of_the_shared_one(site, sb):
    site.one()
    a_rival_claims_first(sb, site.stack)
    assert "is locked by rival" in site.apply(code=1).err
    assert not record_writes(sb)
    assert [lock["holder"] for lock in locks(sb) if lock["expires"]] == ["rival"]


def test_a_run_that_loses_the_shared_lock_keeps_its_own_and_waits(site, sb, monkeypatch):
    site.one()
    taken, while_waiting = a_rival_claims_first(sb, lock.ALL_STACKS), []

    def the_rival_ends(seconds):
        while_waiting.append((sum(bool(each["expires"]) for each in locks(sb)), len(record_writes(sb))))
        sb.update(LEDGER, taken[0], value=json.dumps({"token": "theirs", "holder": "rival", "expires": 0}))

    monkeypatch.setattr(lock, "time", SimpleNamespace(monotonic=time.monotonic, sleep=the_rival_ends))
    site.apply()
    assert while_waiting == [(2, 0)]
    assert is_active(sb)
    assert not any(each["expires"] for each in locks(sb))


def test_only_a_plan_that_is_accepted_signs_in_to_elevate(site, sb):
    site.one()
    site.plan()
    site.run("apply", code=1)
    site.one(acl={"roles": ["missing"]})
    site.apply(code=1)
    assert "/angular.do" not in [request.path for request in sb.requests]


def test_a_hidden_shared_lock_stops_only_a_run_that_needs_it(site, sb):
    site.one()
    site.apply()
    [shared] = [row for row in sb.rows(LEDGER) if row["sys_id"].startswith(lock_prefix(lock.ALL_STACKS))]
    sb.hide_row(LEDGER, shared["sys_id"])
    site.one(description="Changed.")
    site.apply()
    site.declare(settings={"communication_mode": "sync"}, agents={"advisor": site.agent("advisor")})
    assert "hidden" in site.apply(code=1).err
