import json
import queue
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from a2a.compat.v0_3.types import AgentCard

from a2a_iac.sandbox.push import is_loopback
from tests.sandbox.rows import id_of

CALLBACKS = "sn_aia_external_agent_callback_registry"
GRANT = "glide.oauth.inbound.client.credential.grant_type.enabled"


def change(sb, table, where, **values):
    sb.update(table, id_of(sb, table, **where), **values)


def allow(sb, profile):
    policy = id_of(sb, "sys_api_access_policy", name="AI Agent A2A API Access Policy")
    sb.insert("sys_auth_profile_mapping", api_access_policy=policy, inbound_auth_profile=profile["sys_id"])


@pytest.fixture
def agent(sb):
    """Incident Triage, exposed in sync mode to the OAuth client `copilot`."""
    for name in ("sn_aia.external_agents.enabled", "sn_aia.internal_agents.enabled_external"):
        change(sb, "sys_properties", {"name": name}, value=True)
    sb.insert("sys_properties", name=GRANT, value=True)
    change(sb, "sys_cs_channel", {}, synchronous=True)
    change(sb, "sn_aia_agent_config", {}, public=True)
    user, scope = id_of(sb, "sys_user", user_name="svc_a2a"), id_of(sb, "sys_auth_scope", name="a2aauthscope")
    client = sb.insert("oauth_entity", type="client", client_id="copilot", client_secret="s", user=user)
    sb.insert("oauth_entity_auth_scope_mapping", oauth_entity=client["sys_id"], auth_scope=scope)
    allow(sb, sb.insert("std_http_auth", name="ours", type="access_token", oauth_entity=client["sys_id"]))
    return id_of(sb, "sn_aia_agent")


@pytest.fixture
def send(rest, agent):
    def send(headers=None, **configuration):
        if headers is None:
            form = {"grant_type": "client_credentials", "client_id": "copilot", "client_secret": "s"}
            granted = rest.send("POST", "/oauth_token.do", {}, data=form)
            if not granted.is_success:
                return granted
            headers = {"Authorization": f"Bearer {granted.json()['access_token']}"}
        message = {"kind": "message", "messageId": "m", "parts": [{"kind": "text", "text": "hi"}]}
        params = {"message": message, "configuration": configuration}
        body = {"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": params}
        return rest.send("POST", f"/api/sn_aia/a2a/v2/agent/id/{agent}", headers, json=body)

    return send


@pytest.fixture
def receiver():
    pushes = queue.Queue()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            pushes.put((self.headers, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self.send_response_only(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/hook", pushes


def test_an_exposed_agent_has_a_card_and_answers(sb, rest, agent, send):
    for path in (f"id/{agent}/well_known/agent_json", f"v2/agent_card/id/{agent}"):
        card = AgentCard.model_validate(rest.send("GET", f"/api/sn_aia/a2a/{path}", {}).json())
    assert card.url == f"{sb.url}/api/sn_aia/a2a/v2/agent/id/{agent}"
    task = send().json()["result"]
    assert task["status"]["message"]["parts"][0]["text"] == "Incident Triage received: hi"
    assert sb.rows("sn_aia_execution_task", execution_plan=task["id"], target_document_id=agent)
    sb.behaviour.card_needs_auth = True
    assert rest.send("GET", f"/api/sn_aia/a2a/{path}", {}).status_code == 401


@pytest.mark.parametrize(
    ("table", "where", "values", "status"),
    [
        ("sys_properties", {"name": GRANT}, {"value": False}, 400),
        ("oauth_entity", {}, {"user": ""}, 401),
        ("sys_user", {"user_name": "svc_a2a"}, {"password_needs_reset": True}, 401),
        ("std_http_auth", {"name": "ours"}, {"active": False}, 401),
        ("sys_auth_profile_mapping", {"sys_created_by": "hand"}, {"api_access_policy": ""}, 401),
        ("oauth_entity_auth_scope_mapping", {}, {"auth_scope": ""}, 403),
        ("sys_user_role", {"name": "rest_service"}, {"name": "other"}, 403),
        ("sn_aia_agent_config", {}, {"public": False}, 400),
        ("sys_properties", {"name": "sn_aia.external_agents.enabled"}, {"value": False}, 500),
        ("sys_properties", {"name": "sn_aia.internal_agents.enabled_external"}, {"value": False}, 500),
    ],
)
def test_each_missing_step_is_refused(sb, send, table, where, values, status):
    change(sb, table, where, **values)
    assert send().status_code == status


def test_an_api_key_needs_its_profile_and_scope(sb, send):
    key = sb.insert("api_key", user=id_of(sb, "sys_user", user_name="svc_a2a"))
    header = {"x-sn-apikey": key["token"]}
    assert send(header).status_code == 401
    allow(sb, sb.insert("http_key_auth", auth_parameter=id_of(sb, "sys_token_auth_parameter")))
    assert send(header).status_code == 403
    change(sb, "api_key", {}, auth_scope=id_of(sb, "sys_auth_scope", name="a2aauthscope"))
    assert send(header).status_code == 200
    change(sb, "api_key", {}, expires="2020-01-01 00:00:00")
    assert send(header).status_code == 401


def test_async_mode_pushes_to_a_verified_callback(sb, send, receiver):
    url, pushes = receiver
    change(sb, "sys_cs_channel", {}, synchronous=False)
    blocking = send(blocking=True)
    assert (blocking.status_code, blocking.json()["error"]["code"]) == (400, -32602)
    sb.insert(CALLBACKS, url=url)
    assert send(pushNotificationConfig={"url": url}).json()["error"]["code"] == -32003

    sb.verify_callback(url)
    credential = sb.insert("api_key_credentials", api_key_header_name="X-Token", api_key="key")
    change(sb, "http_connection", {}, credential=credential["sys_id"])
    submitted = send(pushNotificationConfig={"url": url, "token": "t"}).json()["result"]
    headers, task = pushes.get(timeout=30)
    assert (submitted["status"]["state"], task["status"]["state"]) == ("submitted", "completed")
    assert (task["id"], headers["X-Token"], headers["X-A2A-Notification-Token"]) == (
        submitted["id"],
        "key",
        "t",
    )


def test_only_loopback_counts_as_loopback():
    assert all(map(is_loopback, ["http://127.0.0.1:1/a", "http://localhost/", "http://[::1]/"]))
    others = [
        "https://hooks.test/",
        "http://127.0.0.1.hooks.test/",
        "http://127.0.0.1@hooks.test/",
        "http://[",
    ]
    assert not any(map(is_loopback, others))


def bearer(rest, **form):
    form |= {"grant_type": "client_credentials", "client_id": "copilot", "client_secret": "s"}
    token = rest.send("POST", "/oauth_token.do", {}, data=form).json()["access_token"]
    return {"Authorization": f"Bearer {token}"}


def test_a_client_reaches_the_table_api_unless_it_is_restricted(sb, rest, send):
    headers = bearer(rest)

    def read(table="change_request"):
        return rest.send("GET", f"/api/now/table/{table}", headers)

    assert read().json()["error"]["detail"] == "Failed API level ACL Validation"
    user = id_of(sb, "sys_user", user_name="svc_a2a")
    sb.insert("sys_user_has_role", user=user, role=id_of(sb, "sys_user_role", name="itil"))
    assert (read().status_code, read("sys_user").status_code) == (200, 403)

    change(
        sb,
        "oauth_entity",
        {"scope_restriction_status": "unrestricted"},
        scope_restriction_status="restricted",
    )
    assert (read().status_code, read().json()["error"]["detail"]) == (
        403,
        "Access to unscoped api is not allowed",
    )
    assert send(headers).status_code == 200
    scope = id_of(sb, "sys_auth_scope", name="useraccount")
    sb.insert("oauth_entity_auth_scope_mapping", oauth_entity=id_of(sb, "oauth_entity"), auth_scope=scope)
    assert read().status_code == 200
    change(sb, "oauth_entity", {}, active=False)
    assert read().status_code == send(headers).status_code == send().status_code == 401


def test_a_restricted_client_may_have_to_ask_for_its_scope(sb, rest, send):
    sb.behaviour.scope_must_be_asked = True
    assert send().status_code == 200
    change(sb, "oauth_entity", {}, scope_restriction_status="restricted")
    assert send().status_code == 403
    assert send(bearer(rest, scope="a2aauthscope")).status_code == 200


def test_an_inactive_key_or_profile_is_refused(sb, send):
    parameter = id_of(sb, "sys_token_auth_parameter")
    allow(sb, sb.insert("http_key_auth", auth_parameter=parameter))
    user, scope = id_of(sb, "sys_user", user_name="svc_a2a"), id_of(sb, "sys_auth_scope", name="a2aauthscope")
    headers = {"x-sn-apikey": sb.insert("api_key", user=user, auth_scope=scope)["token"]}
    for table in ("api_key", "http_key_auth"):
        assert send(headers).status_code == 200
        change(sb, table, {}, active=False)
        assert send(headers).status_code == 401
        change(sb, table, {}, active=True)


def test_the_config_row_of_another_domain_keeps_an_agent_on(sb, send):
    first = id_of(sb, "sn_aia_agent_config")
    second = sb.copy("sn_aia_agent_config", first, sys_domain="emea", sys_overrides=first)
    sb.update("sn_aia_agent_config", first, active=False)
    assert send().status_code == 200
    sb.update("sn_aia_agent_config", second["sys_id"], active=False)
    assert send().status_code == 400
