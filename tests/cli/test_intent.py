"""Many new resources share one record of intent, which means the same as an entry for each."""

from a2a_iac.engine.ids import is_intent
from a2a_iac.sandbox import Fault
from tests.support.records import LEDGER, contents, is_active, ledger_rows

NAMES = ["a", "b", "c", "d", "e"]


def declare(site, names=NAMES):
    site.declare(agents={name: site.agent(name) for name in names})


def intents(sb):
    return [row for row in sb.rows(LEDGER) if is_intent(row["sys_id"])]


def kill_once_an_agent_is_inserted(site, sb):
    moments = []
    sb.after_write = lambda write: write.table == "sn_aia_agent" and moments.append(sb.dump())
    site.apply()
    sb.after_write = None
    sb.restore(moments[len(NAMES) - 1])
    sb.advance(200)
    assert len(intents(sb)) == len(ledger_rows(sb)) == 1


def test_each_entry_is_written_once(site, sb):
    declare(site)
    site.apply()
    written = [write.sys_id for write in sb.writes if write.table == LEDGER]
    entries = [row["sys_id"] for row in ledger_rows(sb)]
    assert len(entries) >= 2 * len(NAMES)
    assert {written.count(each) for each in entries} == {1}
    assert not intents(sb)
    assert site.converged()


def test_what_a_killed_run_began_is_removed_with_its_declaration(site, sb):
    empty = contents(sb)
    declare(site)
    kill_once_an_agent_is_inserted(site, sb)
    site.declare()
    site.apply("--allow-delete")
    assert (contents(sb), ledger_rows(sb)) == (empty, [])


def test_an_entry_that_is_deleted_alone_does_not_come_back(site, sb):
    declare(site)
    kill_once_an_agent_is_inserted(site, sb)
    declare(site, NAMES[1:])
    site.apply("--allow-delete", "--only", "agent.a")
    assert not any('"agent.a"' in row["value"] for row in ledger_rows(sb))
    site.apply("--allow-delete")
    assert all(is_active(sb, name) for name in NAMES[1:])


def test_an_agent_that_is_only_in_an_intent_can_be_held(site, sb):
    declare(site)
    kill_once_an_agent_is_inserted(site, sb)
    assert "agent.a" in site.run("disable", "a", "--json").out
    site.apply(code=3)
    assert [name for name in NAMES if not is_active(sb, name)] == ["a"]


def test_without_an_answer_for_the_intent_each_entry_is_written(site, sb):
    declare(site)
    sb.fault = lambda call: Fault.lose_reply() if call.is_write and b"\\nend" in call.body else None
    site.apply()
    assert not intents(sb)
    assert site.converged()
