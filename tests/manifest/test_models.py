"""Values as people type them."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from a2a_iac.findings import Refusal
from a2a_iac.kinds.agent.spec import Messages
from a2a_iac.kinds.credentials.credential_type import NoAuth
from a2a_iac.kit.spec import Check, Secret


def agent(folder, keys):
    return f"agents:\n  x: {{{folder.AGENT}, {keys}}}"


@pytest.mark.parametrize(
    "word", ["No", "1.10", "012", "2024-01-02", "0x1F", "1e3", "true", "a^b=c", "a javascript:b"]
)
def test_plain_scalars_keep_their_text(folder, word):
    assert folder.load(f"exposed_agents:\n  x:\n    name: {word}").stack.exposed_agents["x"].name == word


def test_keys_keep_their_text(folder):
    stack = folder.load("exposed_agents: {No: , 1.10: , 012: , null: }").stack
    assert list(stack.exposed_agents) == ["No", "1.10", "012", "null"]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("mode: Synchronous", "sync"),
        ("active: OFF", False),
        ("active: 'Yes'", True),
        ("active: ", True),
        ("messages: ~", Messages()),
        ("environments: dev", ["dev"]),
        ("tests: {send: 1}", [Check(send="1")]),
        ("ignore: ACL_PUBLIC", ["acl-public"]),
        ("adopt: yes", True),
        (f"adopt: {'0' * 31}1", "0" * 31 + "1"),
        (f"adopt: {'AB' * 16}", "ab" * 16),
        (
            "extra: {t: {a: True, b: 100, c: 1.10, d: ''}}",
            {"t": {"a": "true", "b": "100", "c": "1.10", "d": ""}},
        ),
    ],
)
def test_lenient_forms(folder, typed, expected):
    assert getattr(folder.load(agent(folder, typed)).stack.agents["x"], typed.partition(":")[0]) == expected


@pytest.mark.parametrize("word", ["API_KEY", "api-key", "API Key", "apikey"])
def test_auth_types(folder, word):
    auth = f"{{type: {word}, header: '', key: {{keep: yes}}}}"
    alias = folder.load(f"aliases: {{x: {{url: 'https://a.io', auth: {auth}}}}}").stack.aliases["x"]
    assert (alias.auth.type, alias.auth.header, alias.auth.key) == ("api_key", "", Secret(keep=True))


def test_words_of_the_wizard(folder):
    stack = folder.load("""
        aliases: {x: {url: 'https://a.io', auth: None}}
        acls: {x: {access: Any authenticated user}}
        inbound_clients: {x: {user: u, auth: {type: OAuth2, client_id: 1, client_secret: {env: S}}}}
        """).stack
    assert stack.aliases["x"].auth == NoAuth()
    assert (stack.acls["x"].access, stack.inbound_clients["x"].auth.type) == ("authenticated", "oauth")


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("descripton: x", 'unknown key "descripton". Did you mean "description"?'),
        ("messages: {complete: x}", 'unknown key "messages.complete". Did you mean "completed"?'),
        ("tests: [{sned: x}]", 'unknown key "tests.sned". Did you mean "send"?'),
        ("tests: [{expect: x}]", "`tests.send` is missing."),
        ("mode: asinc", '`mode` must be one of sync, async. Did you mean "async"?'),
        ("name: ''", "`name` is empty."),
        ('name: "a\\nb"', "must be one line"),
        ("name: NULL", 'cannot be "NULL"'),
        ("name: [a]", "`name` must be text"),
        ("description: ' JavaScript:gs.x()'", 'cannot start with "javascript:"'),
        ("extra: {t: {c: 'javascript:1'}}", '`extra.t.c` cannot start with "javascript:"'),
        ("extra: {t: {c^d: 1}}", "is not a table or column name"),
        ("extra: {c: 1}", "`extra.c` must be a map"),
        ("adopt: abc", "true, false or a sys_id"),
        ("ignore: [acl-pubic]", 'Did you mean "acl-public"?'),
        ("environments: [dve]", 'no environment "dve". Did you mean "dev"?'),
    ],
)
def test_mistakes_in_an_entry(folder, typed, expected):
    message = folder.error(agent(folder, typed))
    assert message.startswith("m/a.yaml:2:") and "agent.x: " in message and expected in message


@pytest.mark.parametrize(
    ("auth", "expected"),
    [
        ("{type: api_key, key: CANARY}", "`auth.key` is a secret"),
        ("{type: api_key, key: [CANARY]}", "`auth.key` is a secret"),
        ("{type: api_key, key: 'a{{CANARY}}'}", "`auth.key` is a secret"),
        ("{type: api_key, key: 'a{%CANARY'}", "`auth.key` is a secret"),
        ("{type: api_key, key: {CANARY}}", "exactly one of"),
        ("{type: api_key, key: {CANARY: x}}", "exactly one of"),
        ("{type: api_key, key: {env: A, file: CANARY}}", "exactly one of"),
        ("{type: api_key, key: {keep: false}}", "exactly one of"),
        ("{type: api_key, key: {env: sk-CANARY}}", "`auth.key.env` is not the name"),
        ("{type: api_key, key: *CANARY}", "anchor"),
        ("{type: api_key, key: !CANARY }", "tags"),
        ("{type: api_key, key: @CANARY}", "invalid YAML"),
        ("{type: api_key, api_key: CANARY, key: {env: A}}", 'unknown key "auth.api_key"'),
        ("{type: api_key, header: 'X: CANARY', key: {env: A}}", "not a header name"),
        ("{key: CANARY}", "`auth` needs a `type`"),
        ("sk-CANARY", "no credential has that key"),
        ("Bearer CANARY", "must be one of none, api_key, basic, oauth"),
        ("[CANARY]", "`auth` must be a map"),
        *(
            (
                f"{{type: oauth, token_url: '{url}', client_id: a, client_secret: {{env: A}}}}",
                "password in it",
            )
            for url in ("https://u:CANARY@a.io/", "https://u:CANARY/x@a.io", "u:CANARY@a.io")
        ),
    ],
)
def test_secrets_are_refused_without_echo(folder, auth, expected):
    message = folder.error(f"aliases: {{x: {{url: 'https://a.io', auth: {auth}}}}}")
    assert expected in message and "canary" not in message.lower()


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("Sandbox", "sandbox"),
        ("dev12345", "https://dev12345.service-now.com"),
        ("Acme.Service-Now.com/", "https://acme.service-now.com"),
        ("https://acme.service-now.com:443/now/nav/$x.do?a=b@c#d", "https://acme.service-now.com"),
        ("acme.service-now.com/nav_to.do?uri=https://x", "https://acme.service-now.com"),
        ("snow.acme.io:8443", "https://snow.acme.io:8443"),
        ("localhost:8080", "http://localhost:8080"),
        ("http://127.0.0.1:8080/", "http://127.0.0.1:8080"),
        ("[::1]:8080", "http://[::1]:8080"),
    ],
)
def test_instances(folder, typed, expected):
    assert (
        folder.load(env=folder.HOSTED.replace("acme", f"'{typed}'")).target.environment.instance == expected
    )


@pytest.mark.parametrize(
    ("env", "expected"),
    [
        ("instance: http://acme.service-now.com", "plain HTTP"),
        ("instance: https://admin:CANARY@acme.service-now.com", "password in it"),
        ("instance: my instance", "is not an instance"),
        ("instance: acme", "`auth` is missing"),
        ("instance:", "`instance` is missing"),
        ("auth: {type: token, token: {keep: true}}", "`auth.token` cannot be {keep: true}"),
        ("elevation: {username: a, password: CANARY}", "dev.yaml:1:36: `elevation.password` is a secret"),
        ("elevation: {user: a, password: {env: P}}", 'Did you mean "username"?'),
        ("elevation: true", "`elevation` must be a map"),
        ("policy: {forbid: acl-pubic}", 'Did you mean "acl-public"?'),
        ("var: {a: b}", 'Did you mean "vars"?'),
        ("vars: [a]", "`vars` must be a map"),
        ("overrides: x", "`overrides` must be a map"),
    ],
)
def test_mistakes_in_an_environment(folder, env, expected):
    message = folder.error(env=env)
    assert expected in message and "canary" not in message.lower()


def test_elevation_can_be_switched_off(folder):
    assert folder.load().target.environment.elevation is None
    assert folder.load(env="elevation: false").target.environment.elevation is False


ODD = [
    "",
    "x",
    "[]",
    "{}",
    "[[x]]",
    "{a: b}",
    "[{a: b}]",
    "null",
    "'{{ no }}'",
    "{type: [x]}",
    "{{ x }}",
    "'{{ [] }}'",
]


@settings(derandomize=True, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_a_value_of_any_shape_loads_or_is_refused_with_a_place(folder, sample, data):
    lines = sample.splitlines()
    at = data.draw(st.integers(0, len(lines) - 1))
    indent, end = len(lines[at]) - len(lines[at].lstrip()), at + 1
    while end < len(lines) and lines[end].startswith(" " * (indent + 1)):
        end += 1
    lines[at:end] = [f"{lines[at].partition(':')[0]}: {data.draw(st.sampled_from(ODD))}"]
    override = "overrides:\n" + "".join(f"  {line}\n" for line in lines[1:])
    try:
        folder.load(*data.draw(st.sampled_from([("\n".join(lines), ""), (sample, override)])))
    except Refusal as refusal:
        assert all(
            f.place.count(":") == 2 and f.hint and "not valid" not in f.message for f in refusal.findings
        )
