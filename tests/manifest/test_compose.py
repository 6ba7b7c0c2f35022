"""Inline entries, overrides, and what an environment leaves out."""

import pytest

from a2a_iac.kinds.credentials.api_key import ApiKeyAuth
from a2a_iac.kinds.credentials.credential_type import NoAuth
from a2a_iac.kit.spec import Secret

INLINE = """
agents:
  x:
    provider: {card_url: "https://a.io/card"}
    alias: {auth: {type: api_key, header: X-Key, key: {env: KEY}}, protect: false}
    acl: {roles: [a, b]}
    callback: {url: "https://a.io/done"}
    description: Mine
    moved_from: old
    protect: true
    adopt: true
"""


def test_inline_entries_are_declared_under_their_owner_and_inherit(folder):
    project = folder.load(INLINE)
    entries = project.entries
    assert project.needs["agent.x"] == ("provider.x", "alias.x", "acl.x", "callback.x")
    assert project.places["acl.x"] == "m/a.yaml:5:5"
    assert {(e.moved_from, e.adopt) for e in entries.values()} == {("old", True)}
    assert [address for address, e in entries.items() if not e.protect] == ["alias.x"]


def test_what_is_not_inherited(folder):
    assert not folder.load(INLINE.replace("adopt: true", f"adopt: {'a' * 32}")).stack.acls["x"].adopt
    alias = folder.load(env="overrides: {agents: {x: {adopt: true, alias: {auth: null, existing: true}}}}")
    assert not alias.stack.aliases["x"].adopt


def test_an_inline_entry_cannot_share_a_key(folder):
    assert 'acl.x: "x" is declared twice' in folder.error(INLINE + "acls: {x: {roles: a}}")


@pytest.mark.parametrize("shape", ["{agents: {x: {alias: %s}}}", "{aliases: {x: %s}}"])
@pytest.mark.parametrize(
    ("auth", "expected"),
    [
        (
            "{type: API-KEY, scheme: S}",
            ApiKeyAuth(type="api_key", header="X-Key", scheme="S", key=Secret(env="KEY")),
        ),
        ("{key: {file: k}}", ApiKeyAuth(type="api_key", header="X-Key", key=Secret(file="k"))),
        ("{header: null}", ApiKeyAuth(type="api_key", key=Secret(env="KEY"))),
        ("{type: none}", NoAuth()),
        ("null", NoAuth()),
    ],
)
def test_overriding_an_inline_alias(folder, shape, auth, expected):
    alias = folder.load(INLINE, "overrides: " + shape % f"{{url: 'https://{{{{ env }}}}.io', auth: {auth}}}")
    assert (alias.stack.aliases["x"].url, alias.stack.aliases["x"].auth) == ("https://dev.io", expected)


def test_lists_replace_null_removes_and_entries_can_be_added(folder):
    stack = folder.load(
        INLINE + "settings: {external_agents: true, third_party_access: true}",
        """
        overrides:
          agents: {x: {description: null}}
          acls: {x: {roles: c}}
          callbacks: {new: {url: "https://hooks.acme.io"}}
          inbound_clients: {bot: {user: svc, auth: {type: api_key}, callback: new}}
          settings: {external_agents: null, communication_mode: async}
          providers:
        """,
    ).stack
    assert (stack.agents["x"].description, stack.acls["x"].roles, list(stack.callbacks)) == (
        None,
        ["c"],
        ["x", "new"],
    )
    assert stack.settings.model_dump(exclude_none=True) == {
        "third_party_access": True,
        "communication_mode": "async",
    }


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ("{agents: {leav: {active: no}}}", 'a new one needs provider, alias, acl. Did you mean "leave"?'),
        ("{agents: {leav: null}}", 'no agent "leav" to remove. Did you mean "leave"?'),
        ("{acls: {staf: {protect: true}}}", 'Did you mean "staff"?'),
        ("{aliases: {hrr: {name: X}}}", 'Did you mean "hr"?'),
        ("{agent: {leave: null}}", 'Did you mean "agents"?'),
        ("{acls: {staff: null}}", 'acl "staff" is removed by the override at m/environments/dev.yaml:1:20'),
        ("{agents: {leave: {mode: x}}}", "m/environments/dev.yaml:1:36: agent.leave: `mode` must be"),
        ("{agents: {leave: {alias: {url: 'https://b.io'}}}}", "Override `aliases.hr` instead"),
        ("{settings: {external_agent: no}}", 'Did you mean "external_agents"?'),
    ],
)
def test_mistakes_in_overrides(folder, sample, override, expected):
    assert expected in folder.error(sample, f"overrides: {override}")


@pytest.mark.parametrize(
    ("keys", "env"), [("environments: []", ""), ("", "overrides: {agents: {gone: null}}")]
)
def test_what_only_an_absent_agent_uses_is_absent(folder, keys, env):
    project = folder.load(
        f"""
        aliases: {{discovery: {{url: "{{{{ undefined }}}}"}}, shared: , spare: {{url: "https://a.io"}}}}
        agents:
          gone:
            provider: {{card_url: "{{{{ undefined }}}}", alias: discovery}}
            alias: shared
            acl: {{roles: a}}
            moved_from: old
            protect: true
            {keys}
          here: {{provider: {{card_url: "https://a.io"}}, alias: shared, acl: {{roles: a}}}}
        inbound_clients:
          c: {{user: u, auth: api_key, callback: {{url: "{{{{ undefined }}}}"}}, environments: []}}
        """,
        env,
    )
    assert " ".join(sorted(project.absent)) == (
        "acl.gone agent.gone alias.discovery callback.c inbound_client.c provider.gone"
    )
    assert " ".join(sorted(project.entries)) == "acl.here agent.here alias.shared alias.spare provider.here"
    assert (project.absent["acl.gone"].moved_from, project.absent["acl.gone"].protect) == ("old", True)


def test_an_override_can_replace_a_value_that_would_not_render(folder):
    project = folder.load(
        "aliases: {x: {url: '{{ no }}'}}", "overrides: {aliases: {x: {url: 'https://a.io'}}}"
    )
    assert project.stack.aliases["x"].url == "https://a.io"
