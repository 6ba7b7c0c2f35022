"""Defaults, `key`, the stack's variables and `extends`; and the typos that they make possible."""

import json
from pathlib import Path

import pytest

from tests.support.site import command

GATEWAY = """
vars: {gateway: "https://gw.acme.io", card: "{{ gateway }}/{{ key }}/card"}
defaults:
  agents: {provider: {card_url: "{{ card }}"}, alias: {}, acl: staff, channels: [panel]}
  aliases: {auth: {type: api_key, key: {env: "KEY_{{ key | upper }}"}}}
acls: {staff: {roles: [itil]}}
channels: {panel: {type: panel}}
"""
BASE = """
instance: acme
auth: {type: basic, username: ci, password: {file: password.txt}}
vars: {gateway: "https://prod.acme.io", of_another_stack: x}
policy: {forbid: [acl-public]}
overrides: {acls: {staff: {roles: [hr]}}}
"""
EXTENDS = "extends: ../../common/prod.yaml\n"


@pytest.fixture
def team(folder):
    folder.write("gateway.yaml", GATEWAY)
    folder.write("a.yaml", "agents:\n  payroll:\n  hr: {}\n")
    folder.write("more/b.yaml", "agents:\n  leave: {acl: {roles: [hr]}, channels: null}\n")
    folder.write("../common/prod.yaml", BASE)
    return folder


def validate(*arguments, code=0):
    return command(Path.cwd(), "validate", "-f", "m", *arguments, code=code)


def shown(env="dev", *arguments):
    return json.loads(validate("--show", "--json", "-e", env, *arguments).out)["environments"][env]


def test_an_agent_takes_one_line_in_any_file(team):
    stack = shown()
    for key in ("payroll", "hr", "leave"):
        assert stack["providers"][key]["card_url"] == f"https://gw.acme.io/{key}/card"
        assert stack["aliases"][key]["auth"]["key"] == {"env": f"KEY_{key.upper()}"}
    assert {key: (each["acl"], each.get("channels")) for key, each in stack["agents"].items()} == {
        "payroll": ("staff", ["panel"]),
        "hr": ("staff", ["panel"]),
        "leave": ("leave", None),
    }


def test_an_environment_and_the_command_line_win_over_the_stack(team):
    team.write("environments/prod.yaml", EXTENDS)
    assert shown("prod")["providers"]["hr"]["card_url"] == "https://prod.acme.io/hr/card"
    given = shown("prod", "--var", "gateway=https://x.acme.io")
    assert given["providers"]["hr"]["card_url"] == "https://x.acme.io/hr/card"


def test_a_variable_called_key_keeps_its_value_outside_the_defaults(team):
    team.write("c.yaml", "vars: {key: mine}\nagents: {c: {name: '{{ key }}'}}")
    stack = shown()
    assert stack["agents"]["c"]["name"] == "mine"
    assert stack["providers"]["c"]["card_url"] == "https://gw.acme.io/c/card"


def test_a_mistake_is_told_once_at_the_line_that_it_came_from(team):
    team.write("gateway.yaml", GATEWAY.replace("alias: {}", "alias: {}, mode: fast"))
    assert team.error().startswith("m/gateway.yaml:3:")
    team.write("gateway.yaml", GATEWAY)
    team.write("../common/prod.yaml", BASE.replace("username", "usernme"))
    team.write("environments/dev.yaml", EXTENDS)
    assert team.error().startswith("common/prod.yaml:2:")


def test_paths_in_a_shared_file_start_beside_it(team):
    more = "data: all.db\noverrides: {aliases: {hr: {auth: {key: {file: '{{ env }}.txt'}}}}}"
    team.write("../common/prod.yaml", BASE.partition("overrides")[0] + more)
    team.write("environments/dev.yaml", EXTENDS + "elevation: {username: a, password: {file: own.txt}}")
    project = team.load()
    environment = project.target.environment
    assert (environment.auth.password.file, environment.data) == (
        "../common/password.txt",
        "../common/all.db",
    )
    assert project.entries["alias.hr"].auth.key.file == "../common/dev.txt"
    assert environment.elevation.password.file == "own.txt"


@pytest.mark.parametrize("place", ["environments/base.yaml", "environments/shared/base.yaml", "base.yaml"])
def test_a_base_among_the_manifests_is_neither_an_environment_nor_a_manifest(team, place):
    team.write(place, "overrides: {acls: {staff: {roles: [hr]}}}")
    team.write("environments/dev.yaml", f"extends: ../{place}\ninstance: sandbox")
    assert "valid for dev." in validate().out
    assert shown()["acls"]["staff"]["roles"] == ["hr"]


@pytest.mark.parametrize("own", ["policy: {forbid: []}", "policy: {forbid: null}", "policy: null"])
def test_a_base_s_policy_cannot_be_dropped(team, own):
    team.write("environments/dev.yaml", EXTENDS + own)
    team.write("c.yaml", "agents: {c: {acl: {access: public}}}")
    assert "[acl-public]" in validate(code=1).err


def test_a_section_left_empty_keeps_the_base_s_overrides(team):
    team.write("environments/dev.yaml", EXTENDS + "overrides:\n  acls:\n")
    assert shown()["acls"]["staff"]["roles"] == ["hr"]


@pytest.mark.parametrize(
    ("base", "message"),
    [
        ("extends: ../m/environments/dev.yaml", "loop"),
        ("extends: prod.yaml", "loop"),
        ("extends: gone.yaml", "no file common/gone.yaml"),
        ("extends: [a, b]", "one path"),
    ],
)
def test_a_base_that_cannot_be_followed(team, base, message):
    team.write("../common/prod.yaml", base)
    team.write("environments/dev.yaml", EXTENDS)
    assert message in validate(code=1).err


@pytest.mark.parametrize(
    ("env", "hint"),
    [
        ("overrides: {acls: {staf: {roles: [hr]}}}", "staff"),
        ("overrides: {acls: {laeve: {roles: [hr]}}}", "leave"),
        ("overrides: {agents: {rh: {acl: leave}}}", "hr"),
        ("overrides: {agents: {wages: {acl: leave}}}", "Declare it"),
        ("overrides: {providers: {wages: {card_url: 'https://p.acme.io/card'}}}", "nothing uses"),
        ("overrides: {aliases: {Payroll: {url: 'https://p.acme.io/'}}}", "payroll"),
        ("overrides: {channels: {pannel: null}}", "panel"),
        ("overrides: {exposed_agents: {triage: {environments: []}}}", "no effect"),
        ("overrides: {agents: {hr: {chanels: null}}}", "channels"),
        ("overrides: {agents: {leave: {acl: {role: null}}}}", "roles"),
        ("overrides: {settings: {third_party_acess: null}}", "third_party_access"),
        ("overrides: {defaults: {agent: {acl: leave}}}", "agents"),
        ("overides: {acls: {staff: {roles: [hr]}}}", "overrides"),
        ("policy: {forbidd: [acl-public]}", "forbid"),
        ("vars: {gatway: 'https://prod.acme.io'}", "gateway"),
    ],
)
def test_a_typo_in_an_environment_is_refused(team, env, hint):
    team.write("environments/dev.yaml", f"instance: sandbox\n{env}")
    assert hint in validate(code=1).err


@pytest.mark.parametrize(
    "name",
    ["c.ymal", "c.yaml.txt", "c", "environments/dev/more.yaml", "environments/dev.more.yaml"],
)
def test_a_file_that_would_be_passed_over_is_refused(team, name):
    team.write(name, "overrides: {acls: {staff: {roles: [hr]}}}")
    assert f"m/{name}:1:1" in validate("-e", "dev", code=1).err


def test_backups_notes_secrets_and_cards_are_passed_over(team):
    for name in ("a.yaml.bak", "a.yaml~", "README.md", ".c.yaml"):
        team.write(name, "agents: {old: {}}")
    team.write("key.txt", "s3cret")
    team.write("card.json", '{"name": "a",\n"agents": []}')
    assert "old" not in shown()["agents"]
