import pytest

URL = "url: 'https://a.io'"
CLIENT = "{user: u, auth: {type: oauth, client_id: c, client_secret: {env: S}}}"


def test_an_unknown_reference(folder, sample):
    assert folder.error(sample.replace("acl: staff", "acl: staf")) == (
        'm/a.yaml:37:10: agent.leave: no acl "staf". Did you mean "staff"?'
    )


@pytest.mark.parametrize(
    ("manifest", "code", "expected"),
    [
        ("agents: {x: {AGENT, mode: async}}", "async-no-callback", "agent.x: an async agent needs"),
        (
            f"settings: {{communication_mode: async}}\ninbound_clients: {{c: {CLIENT}}}",
            "async-no-callback",
            "inbound_client.c: ",
        ),
        ("agents: {x: {AGENT, channels: 'a, b'}}", "manifest", "Write a list: [a, b]."),
        ("acls: {x: {roles: }}", "manifest", "needs at least one role"),
        ("acls: {x: {access: authenticated, roles: a}}", "manifest", "takes no roles"),
        ("acls: {a b: {roles: a}}", "manifest", '"a b" cannot be a key'),
        ("channels: {x: {type: chat}}", "manifest", "needs `assistant`"),
        (f"aliases: {{x: {{existing: true, {URL}}}}}", "manifest", "takes no `url`"),
        ("aliases: {x: {existing: true, adopt: true}}", "manifest", "takes no `adopt`"),
        (
            "providers: {x: {card_url: 'https://a.io', card_file: c.json}}",
            "manifest",
            "no card file m/c.json",
        ),
        ("providers: {x: {card_url: 'https://a.io', alias: {}}}", "manifest", "cannot be written inline"),
        ("providers: {x: {card_url: 'https://localhost'}}", "endpoint-private", "the card URL"),
        ("callbacks: {x: {url: 'http://a.io'}}", "endpoint-insecure", "the callback URL"),
        (
            f"aliases: {{x: {{{URL}, auth: {{type: oauth, token_url: 'http://a.io', client_id: c,"
            " client_secret: {env: S}}}}",
            "endpoint-insecure",
            "the token URL",
        ),
        ("exposed_agents: {a: , b: {name: A}}", "manifest", "same name as exposed_agent.a (m/a.yaml:1:18)"),
        (f"aliases: {{a-b: {{{URL}}}, a.b: {{{URL}}}}}", "manifest", 'Both names become "a_b"'),
        (f"aliases: {{a: {{{URL}}}, b: {{existing: true, name: a}}}}", "manifest", "same name"),
        (f"callbacks: {{a: {{{URL}}}, b: {{{URL}}}}}", "manifest", "same URL"),
        (f"inbound_clients: {{a: {CLIENT}, b: {CLIENT}}}", "manifest", "same client_id"),
        ("exposed_agents: {a: {environments: []}, b: {moved_from: a}}", "manifest", "a key that is in use"),
        ("exposed_agents: {a: {moved_from: c}, b: {moved_from: c}}", "manifest", 'also moved from "c"'),
    ],
)
def test_errors(folder, manifest, code, expected):
    (finding,) = folder.errors(manifest.replace("AGENT", folder.AGENT), folder.HOSTED)
    assert finding.code == code and expected in str(finding)


@pytest.mark.parametrize(
    "manifest",
    [
        "aliases: {a: {existing: true}, b: {existing: true, name: a}, c: {release: true}}",
        "channels: {x: {type: panel, assistant: A}}",
        "callbacks: {x: {url: 'https://10.0.0.1', ignore: endpoint-private}}",
        "providers: {x: {card_url: 'https://a.io', card_file: stack.yaml}}",
        "acls: {x: {access: public, ignore: acl-public}}",
    ],
)
def test_accepted(folder, manifest):
    assert folder.load(manifest, folder.HOSTED).findings == ()


@pytest.mark.parametrize("instance", ["sandbox", "127.0.0.1:8080"])
def test_a_local_instance_may_call_local_addresses(folder, instance):
    assert not folder.load(
        "aliases: {x: {url: 'http://localhost'}}", folder.HOSTED.replace("acme", instance)
    ).findings


@pytest.mark.parametrize("acl", ["access: public", "roles: [public]"])
def test_public_access_is_a_warning_unless_forbidden(folder, acl):
    (finding,) = folder.load(f"acls: {{x: {{{acl}}}}}").findings
    assert (finding.code, finding.level, finding.address) == ("acl-public", "warning", "acl.x")
    assert "policy of dev forbids" in folder.error(
        f"acls: {{x: {{{acl}, ignore: acl-public}}}}", "policy: {forbid: acl-public}"
    )
