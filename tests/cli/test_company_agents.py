"""Agents behind issuers, gateways and firewalls: what is said of them, and how they are verified."""

import json
import socket
import time

import pytest
import yaml

from tests.agents.launch import real_agent
from tests.agents.oauth_server import Client, OAuthServer
from tests.support.records import only, record_writes
from tests.support.site import SECRETS, command, key_auth

HELLO = [{"send": "hi", "expect": "echo: hi"}]
BY_A_PERSON = {"grant": "authorization_code", "auth_url": "https://id.acme.io/authorize"}
WELL_KNOWN = "/.well-known/agent-card.json"


@pytest.fixture
def issuer(agents):
    with OAuthServer() as server:
        agents.admits["advisor"] = server.admits
        yield server


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


def verified(site, *arguments, code=0):
    summary = site.run("verify", "--json", *arguments, code=code).json["summary"]
    return summary["passed"], summary["failed"], summary["skipped"]


@pytest.mark.parametrize(
    ("method", "audience", "keys"),
    [
        ("client_secret_post", "", {}),
        ("client_secret_basic", "", {"client_auth": "basic"}),
        ("client_secret_post", "agents", {"script": "OAuthAudience", "params": {"audience": "agents"}}),
    ],
)
def test_behind_a_real_issuer(site, sb, issuer, method, audience, keys):
    issuer.clients["snow"] = Client(SECRETS["OAUTH_SECRET"], method, ("invoke",), audience)
    wrong = {} if keys else {"client_auth": "basic"}
    site.one(alias={"auth": site.oauth(token_url=issuer.token_url, **wrong)})
    assert "auth-mismatch" in site.apply("--json", code=1).codes("error")
    assert not record_writes(sb)
    site.one(alias={"auth": site.oauth(token_url=issuer.token_url, **keys)}, tests=HELLO)
    site.apply()
    assert verified(site) == (1, 0, 0)


def test_checks_sign_in_as_the_rows_say_where_no_key_decides(site, sb, issuer, monkeypatch):
    issuer.clients["snow"] = Client(SECRETS["OAUTH_SECRET"], "client_secret_basic", ("invoke",))
    extra = {"oauth_entity": {"send_client_credentials_as": "basic_authorization_header"}}
    for more in ({"extra": extra}, {}):
        site.one(alias={"auth": site.oauth(token_url=issuer.token_url), **more}, tests=HELLO)
        monkeypatch.setenv("OAUTH_SECRET", secret := f"canary-secret-{len(more)}")
        issuer.clients["snow"].secret = secret
        site.apply()
        assert verified(site) == (1, 0, 0)


def test_agno_deploys_and_verifies(site):
    with real_agent("agno") as base:
        site.one(provider={"card_url": f"{base}/a2a/workflows/echo{WELL_KNOWN}"}, alias={}, tests=HELLO)
        site.apply()
        assert verified(site) == (1, 0, 0)


@pytest.mark.parametrize("kind", ["sdk1-pure", "fasta2a-inline"])
def test_an_agent_of_1_0_is_accepted_only_where_the_instance_speaks_it(site, sb, kind):
    with real_agent(kind) as base:
        site.one(provider={"card_url": base + WELL_KNOWN}, alias={}, tests=HELLO)
        assert "protocol-version" in site.apply("--json", code=1).codes("error")
        site.environment("dev", sb, a2a_versions=[0.3, "1.0"])
        site.apply()
        assert verified(site) == (1, 0, 0)


def test_fasta2a_as_shipped_is_refused(site, sb):
    with real_agent("fasta2a") as base:
        assert "cannot use" in site.run("card", base + WELL_KNOWN, code=1).out
        site.one(provider={"card_url": base + WELL_KNOWN}, alias={}, tests=HELLO)
        assert "protocol-version" in site.apply("--json", code=1).codes("error")
    assert not record_writes(sb)


def test_client_credentials_warn_until_there_is_a_token(site, sb):
    site.one(alias={"auth": site.oauth()})
    applied = site.apply()
    credential = only(sb.rows("oauth_2_0_credentials"))
    assert (
        f"{sb.url}/oauth_client_credentials_input.do?sysparm_oauth_requestor_context=oauth_2_0_credentials"
        f"&sysparm_oauth_requestor={credential['sys_id']}"
        f"&sysparm_oauth_provider_profile={credential['oauth_entity_profile']}"
    ) in applied.text
    assert "token-missing" in site.plan("--detailed-exitcode").codes("warning")
    sb.get_oauth_token(credential["sys_id"])
    assert "token-missing" not in site.plan().codes()


def test_authorization_code_waits_for_a_person(site):
    (site.root / "environments/dev.yaml").write_text("instance: sandbox")
    site.one(alias={"auth": site.oauth(**BY_A_PERSON)})
    assert "sandbox --get-oauth-token" in site.apply(code=3).text
    site.apply(code=3)
    site.run("sandbox", "--get-oauth-token", "advisor")
    assert "token-missing" not in site.apply("--json").codes()


def test_send_replaces_the_tests_and_a_timeout_ends_one(site, agents):
    site.one(tests=[{"send": "hi", "expect": "never", "timeout": 0.2}])
    site.apply()
    assert only(site.run("verify", "--json", "--send", "other").json["results"])["reply"] == "echo: other"
    agents.admits["advisor"] = lambda headers: not time.sleep(0.5)
    assert "in time" in site.run("verify", code=1).out


def test_a_test_that_cannot_run_here_stops_a_promotion_unless_ignored(site, prod, agents):
    site.environment("prod", prod)
    signed = site.oauth(client_auth="private_key_jwt", client_secret=None, jwt_provider="Agent JWT Provider")
    agents.admits["advisor"] = lambda headers: False
    site.one(alias={"auth": signed}, tests=HELLO)
    site.apply("-e", "dev")
    assert verified(site, "-e", "dev", code=1) == (0, 0, 1)
    assert site.run("promote", "dev", "prod", "--json", code=1).codes("error") == {"test-skipped"}
    site.one(alias={"auth": signed}, tests=HELLO, ignore=["test-skipped"])
    assert "no test passed" in site.run("promote", "dev", "prod").out
    assert "Nothing was verified" in site.run("verify", "-e", "dev").out


def test_what_only_a_mid_server_reaches_is_deployed_and_its_test_skipped(site, closed_port):
    site.one(alias={"url": closed_port, "mid_server": "auto"}, tests=HELLO)
    site.apply()
    assert verified(site, code=1) == (0, 0, 1)
    site.one(alias={"url": closed_port}, tests=HELLO)
    site.apply()
    assert verified(site, code=1) == (0, 1, 0)


def test_a_mid_server_allows_private_urls_but_not_a_private_issuer(site, sb):
    site.environment("dev", sb, instance="acme")
    private = {"provider": {"card_url": "https://hr.corp.internal/card.json"}}
    alias = {"url": "https://hr.corp.internal/", "mid_server": "mid-01"}
    site.one(alias=alias, **private)
    site.run("validate")
    for refused in ({"mid_server": None}, {"auth": site.oauth(token_url="https://id.corp.internal/token")}):
        site.one(alias=alias | refused, **private)
        assert "endpoint-private" in site.run("validate", "--json", code=1).codes("error")


def test_an_existing_alias_must_lead_to_this_agent_and_may_have_auth_for_checks(site, sb, agents):
    theirs = sb.insert("sys_alias", name="Gateway", type="connection", connection_type="http_connection")
    key = sb.insert("api_key_credentials", name="Theirs", api_key="held")
    link = {"connection_alias": theirs["sys_id"], "credential": key["sys_id"]}
    sb.insert("http_connection", name="Gateway", connection_url=f"{agents.url}/billing/", **link)
    agents.admits["billing"] = lambda headers: headers["X-Key"] == SECRETS["AGENT_KEY"]
    alias = {"name": "Gateway", "existing": True}
    site.one(alias=alias, tests=HELLO)
    assert "endpoint-origin" in site.plan(code=1).codes("error")
    site.one(alias=alias, tests=HELLO, ignore=["endpoint-origin"])
    site.apply()
    assert verified(site, code=1) == (0, 0, 1)
    site.one(alias=alias | {"auth": key_auth()}, tests=HELLO, ignore=["endpoint-origin"])
    assert site.converged()
    assert verified(site) == (1, 0, 0)
    assert sb.rows("api_key_credentials") == [key]


def test_status_shows_the_endpoint_and_the_instances_own_calls(site, sb, agents):
    site.one()
    site.apply()
    for path, status in (("advisor", 200), ("billing", 500), ("advisor", -1), ("advisor", 401)):
        sb.advance(5)
        call = {"url": f"{agents.url}/{path}/", "hostname": "127.0.0.1", "request_headers": "canary"}
        sb.insert("sys_outbound_http_log", response_status=status, **call)
    line = only(site.run("status", "--json").json["agents"])
    assert line["endpoint"] == f"{agents.url}/advisor/"
    assert [call["ending"] for call in line["calls"]] == ["HTTP 401", "no answer", "HTTP 200"]
    assert "HTTP 401, no answer, HTTP 200" in site.run("status").out
    assert "request_headers" not in str(sb.requests)


FLOW = {"authorizationUrl": BY_A_PERSON["auth_url"], "tokenUrl": "https://id.acme.io/token", "scopes": {}}


@pytest.mark.parametrize(
    ("scheme", "expected"),
    [
        ({"type": "oauth2", "flows": {"authorizationCode": FLOW}}, {"type": "oauth", **BY_A_PERSON}),
        ({"type": "openIdConnect", "openIdConnectUrl": "https://id.acme.io/"}, {"type": "oauth"}),
        ({"type": "http", "scheme": "basic"}, {"type": "basic"}),
        ({"type": "mutualTLS"}, {"existing": True}),
        ({"type": "apiKey", "in": "query", "name": "key"}, {"existing": True}),
    ],
)
def test_init_from_a_file_writes_the_sign_in_that_the_card_asks_for(tmp_path, agents, scheme, expected):
    card = agents.card("advisor") | {"securitySchemes": {"s": scheme}, "security": [{"s": []}]}
    (tmp_path / "card.json").write_text(json.dumps(card))
    command(tmp_path, "init", "--card", "card.json")
    alias = yaml.safe_load((tmp_path / "manifests/agents/advisor.yaml").read_text())["agents"]["advisor"][
        "alias"
    ]
    assert expected.items() <= alias.get("auth", alias).items()
    command(tmp_path, "validate")
    assert not agents.seen


def test_init_gives_a_private_card_a_discovery_alias(tmp_path, agents):
    agents.card_admits["advisor"] = agents.card_admits[".well-known"] = lambda headers: False
    command(tmp_path, "init", "--card", agents.card_url("advisor"))
    entry = yaml.safe_load((tmp_path / "manifests/agents/agent.yaml").read_text())["agents"]["agent"]
    assert (entry["provider"]["alias"], entry["alias"]["auth"]["type"]) == ("agent", "oauth")
    command(tmp_path, "validate")
