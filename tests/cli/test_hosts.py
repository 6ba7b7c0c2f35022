"""A policy's `hosts`, and the second policy that no manifest can loosen."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import a2a_iac
from a2a_iac.hosts import is_listed
from tests.support.agents import Agents


def impose(site, text):
    path = site.directory / "central.yaml"
    path.write_text(text)
    return path


def only_here(server):
    return f'hosts: ["{server.url.removeprefix("http://")}"]'


@given(st.from_regex(r"[a-z][a-z0-9]{0,8}", fullmatch=True))
def test_a_pattern_covers_its_hosts_and_no_look_alike(label):
    patterns = ["*.acme.io", "gw.corp.io:8443"]
    for url in (f"https://{label}.acme.io/x", f"https://a.{label}.ACME.io.:444", "https://gw.corp.io:8443/"):
        assert is_listed(url, patterns)
    for host in (f"{label}acme.io", f"x.acme.io.{label}", f"{label}/x.acme.io", "acme.io", "gw.corp.io"):
        assert not is_listed(f"https://{host}", patterns)


def test_validate_checks_every_declared_url(site, sb, agents):
    site.declare(**site.everything())
    site.environment("dev", sb, policy={"hosts": ["*.acme.io"]})
    found = site.run("validate", "--json", code=1).json["findings"]
    assert {each["code"] for each in found} == {"host-not-allowed"}
    assert {each["message"].partition(" is on")[0] for each in found} == {
        "the card URL",
        "the token URL",
        "the callback URL",
    }
    site.plan(code=1)
    assert not agents.seen


@pytest.mark.parametrize("deployed", [False, True])
def test_no_request_follows_a_redirect_to_another_host(site, agents, deployed):
    site.one()
    if deployed:
        site.apply()
    with Agents() as other:
        agents.moved["advisor"] = other.card_url("advisor")
        result = site.plan("--policy", impose(site, only_here(agents)), code=1)
        assert result.codes("error") == {"host-not-allowed"}
        assert not other.seen


def test_no_manifest_loosens_the_imposed_policy(site, sb, monkeypatch):
    site.one(acl={"access": "public"}, ignore=["acl-public"])
    site.environment("dev", sb, policy={"hosts": ["127.0.0.1"]})
    site.plan()
    for text, code in (("forbid: [acl-public]", "acl-public"), ("hosts: []", "host-not-allowed")):
        monkeypatch.setenv("A2A_IAC_POLICY", str(impose(site, text)))
        for command in (["validate"], ["apply", "--yes"], ["apply", "plan_output/dev.plan.json"]):
            assert site.run(*command, "--json", code=1).codes("error") == {code}
    monkeypatch.delenv("A2A_IAC_POLICY")
    with (
        a2a_iac.connect(site.root, policy=impose(site, "hosts: []")) as stack,
        pytest.raises(a2a_iac.Refusal),
    ):
        stack.validate()
    assert not sb.writes


@pytest.mark.parametrize("text", [None, "host: [a.io]", "hosts: [https://a.io]", "hosts: [", "- a"])
def test_a_policy_that_cannot_be_read_stops_the_command(site, text):
    path = impose(site, text) if text else "missing.yaml"
    site.run("validate", "--policy", path, code=1)
