"""Revoked stays revoked."""

import json

import pytest

import a2a_iac
from a2a_iac.sandbox import Fault
from a2a_iac.servicenow import writing
from tests.support.records import LEDGER, agent_row, config_row, is_active, lose_ledger, only, record_writes
from tests.support.site import SECRETS
from tests.support.wizard import wizard

CONFIG, TRIAGE = "sn_aia_agent_config", "Incident Triage"
NAMES = {
    "agent.advisor": "advisor",
    "exposed_agent.triage": TRIAGE,
    "inbound_client.copilot": "copilot",
    "inbound_client.bot": "bot",
}


def switch(sb, address):
    """The table, record and column with which a person switches it off."""
    if address.startswith("inbound_client"):
        table = "api_key" if address.endswith("bot") else "oauth_entity"
        return table, only(sb.rows(table, name=NAMES[address])), "active"
    return CONFIG, config_row(sb, NAMES[address]), "public" if address.startswith("exposed") else "active"


def is_on(sb, address):
    _, record, column = switch(sb, address)
    return record[column] == "true"


def by_hand(sb, address, value=False):
    table, record, column = switch(sb, address)
    sb.update(table, record["sys_id"], **{column: value})


def client(sb):
    return only(sb.rows("oauth_entity", client_id="copilot"))


@pytest.fixture
def sections(site):
    sections = site.everything()
    site.declare(**sections)
    site.apply()
    return sections


@pytest.mark.parametrize("how", ["by hand", "by name", "by address"])
@pytest.mark.parametrize("address", NAMES)
def test_what_a_person_switched_off_is_held_until_it_is_enabled(site, sb, sections, address, how):
    name = address if how == "by address" else NAMES[address]
    by_hand(sb, address) if how == "by hand" else site.run("disable", name, "--reason", "INC042")
    plan = site.plan("--detailed-exitcode", code=2)
    assert ("held" in plan.codes(), "INC042" in plan.err) == (True, how != "by hand")
    sections["agents"]["advisor"]["name"] = NAMES["agent.advisor"]
    sections["agents"]["advisor"]["description"] = "Changed while something is held."
    site.declare(**sections)
    assert [wait["address"] for wait in site.apply("--json", code=3).json["waits"]] == [address]
    assert (is_on(sb, address), agent_row(sb)["description"]) == (False, "Changed while something is held.")
    site.run("enable", name)
    assert is_on(sb, address)
    site.plan("--detailed-exitcode")


@pytest.mark.parametrize("how", ["by hand", "disable"])
@pytest.mark.parametrize("address", ["agent.advisor", "inbound_client.copilot", "inbound_client.bot"])
def test_a_change_of_that_value_in_the_manifests_lifts_the_hold(site, sb, sections, address, how):
    by_hand(sb, address) if how == "by hand" else site.run("disable", address)
    kind, key = address.split(".")
    for active in (False, True):
        sections[f"{kind}s"][key]["active"] = active
        site.declare(**sections)
        assert ("wider access" in site.apply().out) == active
        assert is_on(sb, address) == active
    site.plan("--detailed-exitcode")


@pytest.mark.parametrize("address", NAMES)
def test_with_the_ledger_lost_it_stays_off(site, sb, sections, address):
    by_hand(sb, address)
    lose_ledger(sb)
    for _ in range(2):
        site.apply(code=3)
        assert not is_on(sb, address)


@pytest.mark.parametrize("table", ["std_http_auth", "http_key_auth"])
def test_a_clients_profile_that_was_switched_off_is_held_too(site, sb, sections, table):
    profile = only(row for row in sb.rows(table) if row["sys_id"].startswith("a2a1"))["sys_id"]
    sb.update(table, profile, active=False)
    address = only(site.apply("--json", code=3).json["waits"])["address"]
    assert only(sb.rows(table, sys_id=profile))["active"] == "false"
    site.run("enable", address)
    site.plan("--detailed-exitcode")


def test_a_rename_does_not_switch_a_held_agent_on(site, sb):
    sb.behaviour.rename_changes_internal_name = True
    site.one()
    site.apply()
    by_hand(sb, "agent.advisor")
    site.one(name="helper")
    site.apply(code=3)
    site.apply(code=3)
    assert not is_active(sb, "helper")


@pytest.mark.parametrize("stable", [True, False])
@pytest.mark.parametrize("lost", [True, False])
def test_a_leaked_secret_that_a_person_replaced_does_not_come_back(
    site, sb, sections, monkeypatch, stable, lost
):
    sb.behaviour.ciphertext_stable = stable
    sb.update("oauth_entity", client(sb)["sys_id"], client_secret="replaced")
    if lost:
        lose_ledger(sb)
    sections["inbound_clients"]["copilot"]["name"] = "Copilot Studio"
    site.declare(**sections)
    site.apply(code=3)
    assert (client(sb)["client_secret"], client(sb)["name"]) == ("replaced", "Copilot Studio")
    site.apply(code=3)
    assert client(sb)["client_secret"] == "replaced"
    if not lost:
        monkeypatch.setenv("OAUTH_SECRET", "replaced")
        site.apply()
        site.plan("--detailed-exitcode")


def test_switching_a_client_on_again_does_not_revive_its_leaked_secret(site, sb, sections):
    sb.update("oauth_entity", client(sb)["sys_id"], client_secret="replaced", active=False)
    assert "stays held" in site.run("enable", "copilot").err
    site.apply(code=3)
    assert (client(sb)["client_secret"], client(sb)["active"]) == ("replaced", "true")
    assert "rotate it first" in site.run("enable", "copilot").err
    assert "wider access" in site.apply().out
    assert client(sb)["client_secret"] == SECRETS["OAUTH_SECRET"]


def test_disable_and_enable_leave_a_secret_alone_where_ciphertext_tells_nothing(site, sb, sections):
    sb.behaviour.ciphertext_stable = False
    site.run("disable", "copilot")
    site.run("enable", "copilot")
    site.plan("--detailed-exitcode")


def test_disable_holds_an_agent_that_is_still_waiting_for_its_acl(site, sb):
    site.environment("dev", sb, elevation=False)
    site.one()
    site.apply(code=3)
    site.run("disable", "advisor")
    assert "no active ACL" in site.run("enable", "advisor", code=1).err
    site.run("disable", "advisor")
    sb.import_update_set((site.out / "dev.acls.xml").read_bytes())
    site.apply(code=3)
    assert not is_active(sb)
    site.run("enable", "advisor")
    site.apply()
    assert is_active(sb)


def disable_just_before(site, sb, monkeypatch, table):
    """The write that activates a row of the table has to wait, and a person disables the agent meanwhile."""
    waited = []

    def limit_the_rate(call):
        activates = call.is_write and call.table == table and call.json.get("active") == "true"
        return Fault.status(429) if activates and not waited else None

    def disable_meanwhile(*_):
        with a2a_iac.connect(site.root, out_dir=site.out) as stack:
            waited.append(stack.disable("agent.advisor"))

    sb.fault = limit_the_rate
    monkeypatch.setattr(writing, "pause", disable_meanwhile)


@pytest.mark.parametrize("work", ["create", "rename"])
def test_disable_wins_against_a_running_apply(site, sb, work, monkeypatch):
    site.one()
    if work == "rename":
        site.apply()
        site.one(name="helper")

    started, name = len(sb.writes), "helper" if work == "rename" else "advisor"
    disable_just_before(site, sb, monkeypatch, CONFIG)
    site.apply(code=3)
    switched = [w.values["active"] for w in sb.writes[started:] if w.table == CONFIG and "active" in w.values]
    assert switched[-2:] == ["true", "false"]
    assert not is_active(sb, name)


def test_a_hand_switch_during_an_apply_is_not_undone(site, sb):
    site.one()
    site.apply()
    site.one(acl={"roles": ["catalog"]})
    sb.after_write = lambda write: write.table == "sys_security_acl_role" and by_hand(sb, "agent.advisor")
    site.apply(code=None)
    sb.after_write = None
    site.apply(code=3)
    assert not is_active(sb)


def test_a_switch_after_a_killed_apply_is_told_from_its_own(site, sb):
    sb.person, moments = "admin", []
    site.one()
    sb.after_write = lambda write: moments.append(sb.dump()) if write.table == CONFIG else None
    site.apply()
    sb.after_write = None
    sb.restore(moments[-1])
    sb.advance(200)
    by_hand(sb, "agent.advisor")
    site.apply(code=3)
    assert not is_active(sb)


def test_they_need_only_an_environment_file_and_work_on_what_no_stack_manages(site, sb, agents):
    wizard(sb, agents, "by-hand")
    (site.root / "main.yaml").unlink()
    result = site.run("disable", "BY-HAND", "--json").json
    assert (result["stack"], result["active"], is_active(sb, "by-hand"), sb.rows(LEDGER)) == (
        None,
        False,
        False,
        [],
    )
    site.run("enable", "by-hand")
    assert is_active(sb, "by-hand")
    site.run("disable", "by-hand")
    sb.delete("sys_security_acl", only(sb.rows("sys_security_acl", name="global.global.by-hand"))["sys_id"])
    assert "no active ACL" in site.run("enable", "by-hand", code=1).err
    assert not is_active(sb, "by-hand")
    assert 'Did you mean "by-hand"?' in site.run("disable", "by-hnad", code=1).err


def test_disable_waits_for_no_lock_and_says_when_it_failed(site, sb):
    site.one()
    site.apply()
    lock = only(row for row in sb.rows(LEDGER) if '"holder"' in row["value"] and "ca8b22d0" in row["sys_id"])
    sb.update(LEDGER, lock["sys_id"], value=json.dumps({"token": "x", "holder": "another", "expires": 4e9}))
    sb.fault = lambda call: Fault.status(403) if call.is_write and call.table == CONFIG else None
    assert "Switch it in Studio" in site.run("disable", "advisor", code=1).err
    sb.fault = None
    site.run("disable", "advisor")
    assert not is_active(sb)


def test_every_config_row_is_switched(site, sb):
    site.one()
    site.apply()
    sb.copy(CONFIG, config_row(sb)["sys_id"])

    def active():
        return {row["active"] for row in sb.rows(CONFIG, agent=agent_row(sb)["sys_id"])}

    for declared in (False, True):
        site.one(active=declared)
        site.apply()
        assert active() == {str(declared).lower()}
    site.run("disable", "advisor")
    assert active() == {"false"}


def test_a_copied_config_row_does_not_keep_an_agent_exposed(site, sb, sections):
    sb.copy(CONFIG, config_row(sb, TRIAGE)["sys_id"])
    site.declare(**sections | {"exposed_agents": {}})
    site.apply("--allow-delete")
    assert not sb.rows(CONFIG, public="true")


@pytest.mark.parametrize("only_a2a", [True, False])
def test_an_oauth_client_is_refused_by_every_other_api(site, sb, only_a2a):
    sb.behaviour.scope_must_be_asked = True
    sections = site.everything()
    sections["inbound_clients"]["copilot"] |= {} if only_a2a else {"only_a2a": False}
    site.declare(**sections)
    assert ("may call any API" in site.apply().out) == (not only_a2a)
    assert client(sb)["scope_restriction_status"] == ("restricted" if only_a2a else "unrestricted")
    site.run("verify", "--only", "inbound_client.copilot")


def test_a_removed_client_and_exposure_do_not_outlive_a_lost_ledger_in_silence(site, sb, sections):
    lose_ledger(sb)
    site.declare(**sections | {"exposed_agents": {}, "inbound_clients": {}})
    assert TRIAGE in site.apply("--allow-delete", code=3).out
    assert not (is_on(sb, "inbound_client.copilot") or is_on(sb, "inbound_client.bot"))
    site.plan("--detailed-exitcode", code=2)
    site.run("destroy", "--yes", code=3)
    site.run("disable", TRIAGE)
    site.run("destroy", "--yes")


def test_destroy_hides_a_declared_exposure_that_the_ledger_has_lost(site, sb, sections):
    lose_ledger(sb)
    site.run("destroy", "--yes")
    assert not is_on(sb, "exposed_agent.triage")


@pytest.mark.parametrize("keep_ledger", [True, False])
def test_after_a_clone_one_apply_leaves_nothing_of_the_sources_working(site, sb, prod, keep_ledger):
    sections = site.everything()
    sections["agents"]["live"] = site.agent("live", environments=["prod"], protect=True)
    sections["agents"]["advisor"]["provider"] = {"card_url": site.agents.url + "/{{ env }}/card.json"}
    sections["agents"]["advisor"]["name"] = "advisor"
    sections["exposed_agents"]["triage"]["environments"] = ["prod"]
    site.declare(**sections)
    site.environment("prod", prod)
    prod.advance(5)
    for name in ("dev", "prod"):
        site.apply("-e", name)
    sb.clone_from(prod, preserve_preferences=keep_ledger)
    arguments = ("-e", "dev", "--allow-delete", "--json")
    for _ in range(2):
        assert [wait["address"] for wait in site.apply(*arguments, code=3).json["waits"]] == [
            "inbound_client.bot"
        ]
    urls = [row["connection_url"] for row in sb.rows("http_connection", active="true")]
    assert not [url for url in urls if url.endswith(("/prod/", "/live/"))]
    assert not (is_active(sb, "live") or is_on(sb, "exposed_agent.triage") or is_on(sb, "inbound_client.bot"))
    token = only(sb.rows("api_key"))["token"]
    sb.delete("api_key", only(sb.rows("api_key"))["sys_id"])
    site.apply(*arguments)
    assert (is_on(sb, "inbound_client.bot"), only(sb.rows("api_key"))["token"] == token) == (True, False)


def test_another_url_for_the_same_instance_is_no_clone(site, sb, sections):
    written = len(sb.writes)
    site.environment("dev", sb, instance=sb.url.replace("127.0.0.1", "localhost"))
    site.apply()
    assert not record_writes(sb, written)


def test_a_protected_alias_keeps_its_credential(site, sb):
    site.one(protect=True)
    site.apply()
    site.one(protect=True, alias={})
    assert site.apply("--json", code=1).codes("error") == {"protected"}
    assert sb.rows("api_key_credentials")


def test_widening_a_held_agent_is_flagged_and_it_is_drawn_as_off(site, sb):
    site.one()
    site.apply()
    site.run("disable", "advisor")
    site.one(description="Changed.")
    assert [change["wider_access"] for change in site.plan().json["changes"]] == [""]
    site.one(acl={"access": "authenticated"})
    [change] = site.plan().json["changes"]
    assert change["wider_access"] == "roles: itil -> authenticated"
    [drawn] = json.loads((site.out / "dev.plan.json").read_text())["agents"]
    assert not drawn.get("active")
    assert site.run("status").err.count("disabled it") == 1


def test_an_agent_that_is_disabled_while_its_acl_is_activated_is_never_on(site, sb, monkeypatch):
    site.one()
    disable_just_before(site, sb, monkeypatch, "sys_security_acl")
    site.apply(code=3)
    assert [w for w in sb.writes if w.table == CONFIG and w.values.get("active") == "true"] == []
