"""Promise 5: stopped at any write, or left without its answer, apply ends as a clean run does."""

import signal
import threading
from itertools import count, product

import pytest

from a2a_iac.engine.ledger import intent
from a2a_iac.sandbox import Fault
from tests.support.records import closed_until_ready, contents, ledger_rows
from tests.support.site import key_auth
from tests.support.workflows import never_unguarded, onboarding

ACCESS = {"advisor": {"itil", "catalog"}, "helper": {"catalog"}, "billing": {"authenticated", "knowledge"}}


def prepare(site, sb, work, ids, monkeypatch):
    """Leave the instance as it is before the work, and the manifests as they are for it."""
    sb.behaviour.discard_acl_ids, sb.behaviour.discard_all_ids = ids != "kept", ids == "all discarded"
    sb.behaviour.rename_changes_internal_name = True
    sections = site.everything()
    joined = {"name": "Incident Handling", "existing": True, "agents": ["billing"]}
    sections["workflows"] = {"onboarding": onboarding(channels=["panel"]), "joined": joined}
    site.declare(**sections)
    # The fewest resources that share one record of intent are set so that both ways are taken.
    monkeypatch.setattr(intent, "FEWEST", 1 if work == "create in one intent" else 1000)
    if work.startswith("create"):
        return
    site.apply()
    if work == "delete":
        site.declare()
        return
    monkeypatch.setenv("AGENT_KEY", "rotated-key")
    site.agents.cards["advisor"] = {
        "url": f"{site.agents.url}/moved/",
        "skills": [{"id": "new", "name": "New"}],
    }
    sections["agents"]["advisor"] |= {"name": "helper", "acl": {"roles": ["catalog"]}, "channels": ["hr"]}
    sections["agents"]["billing"] |= {"alias": {"auth": key_auth()}, "acl": {"roles": ["knowledge"]}}
    sections["callbacks"]["results"]["url"] += "new/"
    sb.behaviour.workflow_rename_changes_name = True
    catalog = {"roles": ["catalog"]}
    sections["workflows"]["onboarding"] |= {"name": "Welcome", "steps": "Ask helper.", "agents": ["advisor"]}
    sections["workflows"]["onboarding"] |= {"acl": catalog, "run_as": catalog}
    del sections["workflows"]["joined"]
    site.declare(**sections)


# `step` 1 takes each write in turn. The quick sample takes every 17th.
SAMPLE = ("create", "ACL ids discarded", 17)
WHOLE = product(
    ["create", "create in one intent", "update", "delete"],
    ["kept", "ACL ids discarded", "all discarded"],
    [1],
)
CASES = pytest.mark.parametrize(("work", "ids", "step"), [SAMPLE, *WHOLE])


@CASES
def test_killed_after_each_write(site, sb, work, ids, step, monkeypatch):
    prepare(site, sb, work, ids, monkeypatch)
    # The instance as it is after a write is all that a run killed at that write leaves behind.
    moments = []
    sb.after_write = lambda write: moments.append((f"{write.method} {write.table}", sb.dump()))
    site.apply("--allow-delete")
    sb.after_write = None
    clean, entries = contents(sb), len(ledger_rows(sb))
    assert len(moments) > 30
    for write, moment in moments[step // 2 :: step]:
        sb.restore(moment)
        sb.advance(200)
        with closed_until_ready(sb, ACCESS), never_unguarded(sb):
            site.apply("--allow-delete")
        assert (contents(sb), len(ledger_rows(sb))) == (clean, entries), write
        assert site.converged(), write


@CASES
def test_the_reply_to_each_write_is_lost(site, sb, work, ids, step, monkeypatch):
    prepare(site, sb, work, ids, monkeypatch)
    start, before = sb.dump(), len(sb.writes)
    site.apply("--allow-delete")
    clean, total = contents(sb), len(sb.writes) - before
    for lost in range(step // 2, total, step):
        sb.restore(start)
        numbers = count()
        sb.fault = lambda call, n=numbers, lost=lost: (
            Fault.lose_reply() if call.is_write and next(n) == lost else None
        )
        with closed_until_ready(sb, ACCESS), never_unguarded(sb):
            site.apply("--allow-delete")
        sb.fault = None
        assert contents(sb) == clean, lost
        assert site.converged(), lost


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_real_process_is_stopped_in_mid_run(site, sb, number):
    site.declare(**site.everything())
    start = sb.dump()
    site.apply()
    clean = contents(sb)
    sb.restore(start)
    started = threading.Event()

    def stop(write):
        if write.table == "sn_aia_agent" and write.method == "POST" and started.wait(10):
            process.send_signal(number)

    sb.after_write = stop
    process = site.start("apply", "--yes")
    started.set()
    output, _ = process.communicate(timeout=60)
    sb.after_write = None
    if number == signal.SIGKILL:
        assert "is locked by" in site.apply(code=1).err
        sb.advance(181)
    else:
        assert (process.returncode, "interrupted" in output, "Traceback" in output) == (1, True, False)
    site.apply()
    assert contents(sb) == clean


@pytest.mark.sweep
def test_a_deletion_that_is_killed_and_then_withdrawn_leaves_every_record(site, sb):
    site.one()
    site.apply()
    clean, moments = contents(sb), []
    site.declare()
    sb.after_write = lambda _: moments.append(sb.dump())
    site.apply("--allow-delete")
    sb.after_write = None
    site.one()
    for number, moment in enumerate(moments):
        sb.restore(moment)
        sb.advance(200)
        site.apply()
        assert contents(sb) == clean, number
