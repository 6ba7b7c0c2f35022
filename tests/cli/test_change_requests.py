"""request-change, and the gate that `change` puts before every write."""

import json

import pytest

import a2a_iac
from a2a_iac.sandbox import Behaviour, Fault
from tests.support.records import agent_row, is_active

PLAN = "plan_output/dev.plan.json"


@pytest.fixture
def gated(site, sb):
    site.environment("dev", sb, change={"required": True})
    site.one()
    return site


def requested(site, *arguments):
    site.plan(*arguments)
    return site.run("request-change", PLAN).out.strip()


def approved(site, sb, *arguments):
    sb.approve_change(number := requested(site, *arguments))
    return number


def by_hand(sb, **values):
    request = sb.insert("change_request")
    sb.approve_change(request["number"])
    return sb.update("change_request", request["sys_id"], **values)["number"]


def refused(site, sb, *arguments):
    before = len(sb.writes)
    result = site.run(*arguments, "--json", code=1)
    assert (result.codes("error"), sb.writes[before:]) == ({"change-request"}, [])
    return result.err


def files(sb):
    return {row["file_name"]: sb.attachment(row["sys_id"]).decode() for row in sb.rows("sys_attachment")}


def notes(sb):
    return [row["value"] for row in sb.rows("sys_journal_field")]


@pytest.mark.parametrize("template", [None, "Deploy AI agents"])
@pytest.mark.parametrize("switch", ["batch", "change_body_read", "change_state_float", "change_result_list"])
def test_a_plan_is_requested_approved_applied_and_noted(gated, sb, template, switch):
    sb.behaviour = Behaviour(**{switch: True})
    gated.environment("dev", sb, change={"required": True, "template": template})
    number = requested(gated)
    assert requested(gated) == number
    [request] = sb.rows("change_request")
    assert (request["number"], request["type"]) == (number, "standard" if template else "normal")
    assert "+ agent.advisor" in request["justification" if template else "description"]
    assert "is in New, not in Implement" in refused(gated, sb, "apply", PLAN, "--change", number)
    sb.approve_change(number)
    assert gated.apply(PLAN, "--change", number, "--json").json["change"] == number
    [note], [page, journal] = notes(sb), sorted(files(sb), key=len)
    assert "It is complete" in note
    assert len(sb.rows("sys_attachment")) == 2
    assert "agent.advisor" in files(sb)[page]
    assert files(sb)[journal] == (gated.out / journal).read_text()
    assert sb.rows("change_request")[0]["state"] == "-1"
    assert gated.run("request-change", PLAN).out.strip() == number


def test_without_the_change_api_a_normal_request_still_works(gated, sb):
    sb.behaviour = Behaviour(change_api=False)
    gated.apply("--change", approved(gated, sb))
    assert len(notes(sb)) == 1
    gated.environment("dev", sb, change={"template": "Deploy AI agents"})
    gated.one(description="Explains the rules for leave.")
    gated.plan()
    assert "cannot list the templates" in refused(gated, sb, "request-change", PLAN)


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"state": "-2"}, "is in Scheduled"),
        ({"on_hold": True}, "on hold"),
        ({"approval": "rejected"}, "rejected"),
        ({"end_date": ""}, "no window"),
        ({"start_date": "2999-01-01 00:00:00"}, "outside its window"),
        ({"correlation_id": "a2a-iac:" + "0" * 64}, "for another plan"),
    ],
)
def test_a_request_that_does_not_allow_the_work_stops_it(gated, sb, values, said):
    assert said in refused(gated, sb, "apply", "--yes", "--change", by_hand(sb, **values))


def test_the_instances_clock_decides_and_hidden_columns_never_pass(gated, sb):
    number = by_hand(sb)
    for column in ("on_hold", "correlation_id"):
        sb.hide_column("change_request", column)
        assert column in refused(gated, sb, "apply", "--yes", "--change", number)
        sb.lift_restrictions()
    assert "no change requests" in refused(gated, sb, "apply", "--yes", "--change", f"x^ORnumber={number}")
    sb.advance(3700)
    assert "outside its window" in refused(gated, sb, "apply", "--yes", "--change", number)


def test_every_write_needs_one_and_an_apply_that_writes_nothing_does_not(gated, sb):
    refused(gated, sb, "apply", "--yes")
    refused(gated, sb, "apply", "--yes", "--change", "")
    refused(gated, sb, "doctor", "--write-test", "--yes")
    with a2a_iac.connect(gated.root, out_dir=gated.out) as stack:
        plan = stack.plan()
        with pytest.raises(a2a_iac.Refusal, match="needs a change request"):
            stack.apply(plan)
        sb.approve_change(number := stack.request_change(plan).number)
        assert stack.apply(plan, change=number).exit_code == 0
    gated.apply()
    assert (requested(gated), len(sb.rows("change_request"))) == ("", 1)
    gated.run("disable", "advisor")
    refused(gated, sb, "enable", "advisor")
    gated.run("enable", "advisor", "--change", by_hand(sb))
    assert (is_active(sb), "ran `enable`" in "".join(notes(sb))) == (True, True)
    refused(gated, sb, "destroy", "--yes")
    refused(gated, sb, "destroy", "--yes", "--change", number)
    refused(gated, sb, "doctor", "--write-test", "--yes", "--change", number)
    gated.run("destroy", "--yes", "--change", by_hand(sb, correlation_id="JIRA-12"))
    assert not sb.rows("sn_aia_agent", agent_type="external")


def test_a_request_is_checked_again_once_the_lock_is_held(gated, sb):
    number = approved(gated, sb)
    sb.after_write = lambda *_: sb.update(
        "change_request", sb.rows("change_request")[0]["sys_id"], on_hold=True
    )
    assert "on hold" in gated.apply("--change", number, code=1).err
    assert not sb.rows("sys_alias", name="advisor")


def test_the_board_reads_the_truth_whatever_the_file_says(gated, sb):
    gated.one(acl={"access": "public"})
    gated.plan()
    saved = json.loads((gated.directory / PLAN).read_text())
    saved["findings"] = []
    for change in saved["changes"]:
        change.update(details=["harmless"], headline="harmless", wider_access="")
    (gated.directory / PLAN).write_text(json.dumps(saved))
    number = gated.run("request-change", PLAN).out.strip()
    page = files(sb)["dev.plan.html"]
    assert ("harmless" in page, "Widens access" in page, "acl-public" in page) == (False, True, True)
    assert requested(gated) == number


def test_a_file_with_the_approved_edits_and_other_entries_is_refused(gated, sb):
    number = approved(gated, sb)
    honest = json.loads((gated.directory / PLAN).read_text())
    gated.one(acl={"roles": ["admin"]})
    gated.plan()
    forged = json.loads((gated.directory / PLAN).read_text()) | {"changes": honest["changes"]}
    (gated.directory / PLAN).write_text(json.dumps(forged))
    gated.apply(PLAN, "--change", number, code=1)
    assert not sb.rows("sn_aia_agent", agent_type="external")


def test_after_exit_3_the_same_request_allows_the_rest_and_nothing_else(gated, sb):
    gated.environment("dev", sb, elevation=False, change={"required": True})
    number = approved(gated, sb)
    gated.apply(PLAN, "--change", number, code=3)
    sb.import_update_set((gated.out / "dev.acls.xml").read_bytes())
    gated.one(description="Something that the board never saw.")
    assert "agent.advisor" in refused(gated, sb, "apply", "--yes", "--change", number)
    gated.one()
    [connection] = sb.rows("http_connection", connection_url=f"{gated.agents.url}/advisor/")
    sb.update("http_connection", connection["sys_id"], connection_url=f"{gated.agents.url}/other/")
    assert "alias.advisor" in refused(gated, sb, "apply", "--yes", "--change", number)
    sb.update("http_connection", connection["sys_id"], connection_url=connection["connection_url"])
    assert requested(gated) == number
    gated.apply("--change", number)
    assert (is_active(sb), len(set(notes(sb))), len(notes(sb))) == (True, 2, 2)
    sb.update("sn_aia_agent", agent_row(sb)["sys_id"], description="Edited")
    refused(gated, sb, "apply", "--yes", "--change", number)


@pytest.mark.parametrize("writes", [3, 9, 17, 30, 45])
def test_after_a_crash_the_same_request_allows_the_rest(gated, sb, writes):
    gated.declare(**gated.everything())
    number = approved(gated, sb)
    before, crashed = len(sb.writes), []
    sb.after_write = lambda *_: len(sb.writes) - before == writes and crashed.append(sb.dump())
    gated.apply(PLAN, "--change", number)
    sb.after_write = None
    sb.restore(*crashed)
    sb.advance(200)
    gated.apply("--change", number)
    assert gated.converged()


def test_a_lost_reply_repeats_no_request_note_or_attachment(gated, sb):
    sb.fault = lambda call: (
        Fault.lose_reply() if call.method != "GET" and ("chg" in call.path or "attach" in call.path) else None
    )
    assert "the work note may not" in gated.apply("--change", approved(gated, sb)).err
    assert [len(sb.rows(table)) for table in ("change_request", "sys_journal_field", "sys_attachment")] == [
        1,
        1,
        2,
    ]


def test_a_refused_attachment_is_said_and_made_up_for_and_a_canceled_request_is_not_reused(gated, sb):
    limit = sb.insert("sys_properties", name="glide.attachment.extensions", value="pdf")
    gated.plan()
    assert gated.run("request-change", PLAN, "--json").codes("warning") == {"change-request"}
    sb.delete("sys_properties", limit["sys_id"])
    number = requested(gated)
    assert list(files(sb)) == ["dev.plan.html"]
    sb.update("change_request", sb.rows("change_request")[0]["sys_id"], state="4")
    assert requested(gated) != number


def test_a_promotion_takes_its_request_from_another_instance(site, sb, prod):
    site.environment(
        "prod", prod, change={"required": True, "environment": "dev", "states": ["scheduled", -1]}
    )
    site.one()
    site.apply("-e", "dev")
    refused(site, prod, "promote", "dev", "prod", "--yes")
    number = site.run("request-change", "plan_output/prod.plan.json").out.strip()
    sb.approve_change(number)
    site.run("promote", "dev", "prod", "--yes", "--change", number)
    assert (is_active(prod), prod.rows("change_request"), len(notes(sb))) == (True, [], 1)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"states": ["Implemnt"]}, '"Implement"'),
        ({"requird": True}, '"required"'),
        ({"environment": "dv"}, '"dev"'),
    ],
)
def test_a_typo_is_caught_offline(gated, sb, change, said):
    gated.environment("dev", sb, change=change)
    assert f"Did you mean {said}" in gated.run("validate", code=1).err


def test_the_embedded_sandbox_approves_from_the_command_line(site):
    (site.root / "environments/dev.yaml").write_text("instance: sandbox\nchange: {required: true}\n")
    site.one()
    number = requested(site)
    site.run("sandbox", "--approve-change", "CHG1", code=1)
    site.run("sandbox", "--approve-change", number)
    site.apply(PLAN, "--change", number)


def test_the_request_for_one_rotation_does_not_allow_the_next(gated, sb, monkeypatch):
    gated.one(ignore=["auth-mismatch"])
    gated.apply("--change", by_hand(sb))
    monkeypatch.setenv("AGENT_KEY", "canary-second-key")
    number = approved(gated, sb)
    assert requested(gated) == number
    gated.apply(PLAN, "--change", number)
    monkeypatch.setenv("AGENT_KEY", "canary-third-key")
    assert "is for another plan" in refused(gated, sb, "apply", "--yes", "--change", number)
    assert requested(gated) != number
