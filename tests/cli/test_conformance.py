"""What must hold for every kind and every type of credential. A new one only adds its sample."""

import pytest

from a2a_iac.commands.instance import sign_in_to
from a2a_iac.commands.plan.make import make_plan
from a2a_iac.dialog import Dialog
from a2a_iac.kinds import KINDS, SECTIONS, credentials
from a2a_iac.kit.markers import Link, fields_with
from a2a_iac.manifest.load import load_project
from tests.support.records import contents, ledger_rows, only, record_writes
from tests.support.site import key_auth
from tests.support.workflows import onboarding


def samples(site):
    """By case, the address that is tested and its sections. A credential type's case is `alias/TYPE`."""
    url, everything = f"{site.agents.url}/advisor/", site.everything()
    agent = {"agents": {"advisor": site.agent("advisor", channels=["hr"], messages={"completed": "Done"})}}
    agent["channels"] = {"hr": everything["channels"]["hr"]}
    serving = {"settings": everything["settings"]}
    clients = everything["inbound_clients"]

    signed = site.oauth(client_auth="private_key_jwt", client_secret=None, grant="jwt_bearer")
    signed |= {"jwt_provider": "Agent JWT Provider", "script": "OAuthAudience"}

    basic = {"type": "basic", "username": "snow", "password": {"env": "AGENT_KEY"}}

    def shared(auth):
        aliases = {key: {"url": url, "auth": "common"} for key in ("one", "two")}
        return "credential.common", {"credentials": {"common": auth}, "aliases": aliases}

    def alias(auth, **keys):
        return "alias.gateway", {"aliases": {"gateway": {"url": url, "auth": auth, **keys}}}

    return {
        "settings": (
            "settings.communication_mode",
            serving | {"exposed_agents": everything["exposed_agents"]},
        ),
        "credential/api_key": shared(key_auth()),
        "credential/oauth": shared(site.oauth()),
        "credential/basic": shared(basic),
        "alias/none": alias({"type": "none"}),
        "alias/api_key": alias(key_auth()),
        "alias/oauth": alias(site.oauth()),
        "alias/basic": alias(basic),
        "alias/jwt": alias(signed, mid_server="mid-01", connect_timeout=2.5),
        "provider": (
            "provider.advisor",
            {"providers": {"advisor": {"card_url": site.agents.card_url("advisor")}}},
        ),
        "acl": ("acl.advisor", agent),
        "channel": ("channel.hr", agent),
        "callback": ("callback.results", {"callbacks": everything["callbacks"]}),
        "agent": ("agent.advisor", agent),
        "exposed_agent": ("exposed_agent.triage", serving | {"exposed_agents": everything["exposed_agents"]}),
        "inbound_client/oauth": (
            "inbound_client.copilot",
            serving | {"inbound_clients": {"copilot": clients["copilot"]}},
        ),
        "inbound_client/api_key": (
            "inbound_client.bot",
            serving | {"inbound_clients": {"bot": clients["bot"]}},
        ),
        "workflow": (
            "workflow.onboarding",
            agent | {"workflows": {"onboarding": onboarding(channels=["hr"])}},
        ),
    }


CASES = [
    *("settings", "credential/api_key", "credential/oauth", "credential/basic"),
    *("alias/none", "alias/api_key", "alias/oauth", "alias/basic", "alias/jwt"),
    *("provider", "acl", "channel", "callback"),
    *("agent", "exposed_agent", "inbound_client/oauth", "inbound_client/api_key"),
    "workflow",
]
FIXED_AT_INSERT = [("sys_security_acl", "type")]


def test_no_kind_and_no_credential_type_lacks_a_sample(site):
    assert list(samples(site)) == CASES
    assert {case.partition("/")[0] for case in CASES} == set(SECTIONS)
    assert {f"{kind}/{name}" for kind in ("alias", "credential") for name in credentials.TYPES} <= set(CASES)


@pytest.mark.every_case
@pytest.mark.parametrize("case", CASES)
def test_its_whole_life(site, sb, case):
    address, sections = samples(site)[case]
    empty, has_records = contents(sb), address.partition(".")[0] in KINDS
    site.declare(**sections)
    done = site.apply("--json").json["done"]
    assert (address in done) == has_records
    assert contents(sb) != empty
    assert site.converged()

    status = site.run("status", "--json").json
    listed = {line["address"]: line["drift"] for line in status["agents"] + status["resources"]}
    assert {listed[each] for each in done} == {"in sync"}
    assert all(each in site.run("status").out for each in done)

    written = len(sb.writes)
    site.run("export", "out")
    assert site.converged("-f", "out")
    exported = site.run("validate", "-f", "out", "--show", "--json").json["environments"]["dev"]
    assert exported[SECTIONS[address.partition(".")[0]].section]
    assert not record_writes(sb, written)

    site.run("destroy", "--yes")
    assert (contents(sb), ledger_rows(sb)) == (empty, [])


@pytest.mark.parametrize("case", CASES)
def test_a_mistyped_override_is_refused(site, sb, case):
    address, sections = samples(site)[case]
    kind, _, key = address.partition(".")
    site.declare(**sections)
    change = "sync" if SECTIONS[kind].fixed_keys else {"protect": True}
    site.environment("dev", sb, overrides={SECTIONS[kind].section: {f"{key}x": change}})
    assert f'Did you mean "{key}"?' in site.run("validate", code=1).err


@pytest.mark.parametrize(
    "case", [case for case in CASES if fields_with(SECTIONS[case.partition("/")[0]].spec, Link)]
)
def test_a_mistyped_reference_is_refused(site, case):
    address, sections = samples(site)[case]
    kind, _, key = address.partition(".")
    section = SECTIONS[kind].section
    for field, link in fields_with(SECTIONS[kind].spec, Link):
        site.declare(**sections | {section: {key: sections[section][key] | {field: "mistyped"}}})
        assert f'{address}: no {link.kind} "mistyped"' in site.run("validate", code=1).err


def managed_columns(site, address):
    """The table, sys_id and column of each value that the entry decides. A switch is held, not repaired."""
    project = load_project(site.root, "dev")
    with sign_in_to(project.target, Dialog()) as instance:
        survey = make_plan(project, instance).survey
    state = only(state for state in survey.states.values() if state.resource.address == address)
    rows = [row for row in state.resource.rows if row.id in survey.bound]
    return [
        (row.table, survey.bound[row.id]["sys_id"], column)
        for row in rows
        for column in row.values
        if column != row.switch
    ]


def drift(sb, table, sys_id, column):
    """Edit a column by hand, to the first of some values that it accepts. Gives what it held."""
    held = only(sb.rows(table, sys_id=sys_id))[column]
    flipped = {"true": "false", "false": "true"}
    for value in [flipped[held]] if held in flipped else ["https://edited.acme.io/", ""]:
        if sb.update(table, sys_id, **{column: value})[column] != held:
            return held
    return None


@pytest.mark.parametrize(
    "case",
    # An exposure manages nothing but its switch.
    [case for case in CASES if case.partition("/")[0] in KINDS.keys() - {"exposed_agent"}],
)
def test_the_drift_of_each_managed_column_is_shown_and_repaired(site, sb, case):
    address, sections = samples(site)[case]
    site.declare(**sections)
    site.apply()
    clean, edited = sb.dump(), 0
    for table, sys_id, column in managed_columns(site, address):
        sb.restore(clean)
        if (table, column) in FIXED_AT_INSERT or (held := drift(sb, table, sys_id, column)) is None:
            continue
        edited += 1
        changes = site.plan("--detailed-exitcode", code=2).json["changes"]
        assert only(change for change in changes if change["address"] == address)["details"], (table, column)
        site.apply()
        assert site.converged(), (table, column)
        if (table, column) == ("sys_security_acl_role", "sys_security_acl"):
            continue  # The instance chose its id, so once it is moved it belongs to the other ACL.
        # A row that was found by this very column may have been made anew instead.
        assert all(row[column] == held for row in sb.rows(table, sys_id=sys_id)), (table, column)
    assert edited
