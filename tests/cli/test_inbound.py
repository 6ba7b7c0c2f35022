"""ServiceNow as the A2A server."""

import asyncio
import time

import httpx
import pytest
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory
from a2a.types import (
    Message,
    Part,
    Role,
    SendMessageConfiguration,
    SendMessageRequest,
    TaskPushNotificationConfig,
)

from tests.support.records import agent_row, config_row, connection_row, contents, only, role_id
from tests.support.site import SECRETS, Site, key_auth

TRIAGE = "Incident Triage"
OAUTH = {"type": "oauth", "client_id": "copilot", "client_secret": {"env": "OAUTH_SECRET"}}


def serve(site, mode="sync", auth=OAUTH, **more):
    callback = {"callback": "results"} if mode == "async" else {}
    sections = {
        "settings": {"external_agents": True, "third_party_access": True, "communication_mode": mode},
        "callbacks": {
            "results": {"url": f"{site.agents.url}/hook/", "verify": "probe", "auth": key_auth("HOOK_KEY")}
        }
        if callback
        else {},
        "exposed_agents": {
            "triage": {"name": TRIAGE, "tests": [{"send": "help", "expect": "received: help"}]}
        },
        "inbound_clients": {"copilot": {"user": "svc_a2a", "auth": auth, **callback}},
    }
    site.declare(**(sections | more))


async def call_with_the_sdk(sb, card_url, callback):
    form = {
        "grant_type": "client_credentials",
        "client_id": "copilot",
        "client_secret": SECRETS["OAUTH_SECRET"],
    }
    token = httpx.post(f"{sb.url}/oauth_token.do", data=form).json()["access_token"]
    async with httpx.AsyncClient(headers={"Authorization": f"Bearer {token}"}) as http:
        card = await A2ACardResolver(http, sb.url, card_url.removeprefix(sb.url)).get_agent_card()
        client = ClientFactory(ClientConfig(httpx_client=http, streaming=False)).create(card)
        push = (
            SendMessageConfiguration(task_push_notification_config=TaskPushNotificationConfig(url=callback))
            if callback
            else None
        )
        message = Message(role=Role.ROLE_USER, message_id="1", parts=[Part(text="help")])
        return [
            str(event)
            async for event in client.send_message(SendMessageRequest(message=message, configuration=push))
        ]


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_the_official_client_discovers_and_calls_an_exposed_agent(site, sb, agents, mode):
    serve(site, mode)
    assert "becomes callable from outside" in site.apply().out
    card_url = only(site.run("status", "--json").json["agents"])["card_url"]
    events = asyncio.run(call_with_the_sdk(sb, card_url, f"{agents.url}/hook/" if mode == "async" else None))
    if mode == "async":
        for _ in range(500):
            if pushed := [(headers, body) for _, _, headers, body in agents.seen if body]:
                break
            time.sleep(0.01)
        assert pushed[0][0]["X-Key"] == SECRETS["HOOK_KEY"]
        events = [str(pushed[0][1])]
    assert f"{TRIAGE} received: help" in events[0]


@pytest.mark.parametrize(
    ("table", "match", "edit", "cause"),
    [
        (
            "sys_properties",
            {"name": "glide.oauth.inbound.client.credential.grant_type.enabled"},
            None,
            "grant_type.enabled is off",
        ),
        ("sys_properties", {"name": "sn_aia.internal_agents.enabled_external"}, None, "third_party_access"),
        ("sys_properties", {"name": "sn_aia.external_agents.enabled"}, None, "external_agents"),
        ("oauth_entity", {"client_id": "copilot"}, None, "no token"),
        ("oauth_entity", {"client_id": "copilot"}, {"user": ""}, "no active user"),
        ("oauth_entity_auth_scope_mapping", {}, None, "a2aauthscope"),
        ("std_http_auth", {}, None, "not mapped"),
        ("sys_auth_profile_mapping", {}, None, "not mapped"),
        ("sn_aia_agent_config", {"public": "true"}, {"public": False}, "not discoverable"),
        ("sn_aia_external_agent_callback_registry", {}, None, "not in the registry"),
        ("sn_aia_external_agent_callback_registry", {}, {"state": ""}, "not verified"),
    ],
)
def test_each_missing_row_fails_the_call_and_apply_repairs_it(site, sb, table, match, edit, cause):
    serve(site, "async")
    site.apply()
    row = only(row for row in sb.rows(table, **match) if match or row["sys_id"].startswith("a2a1"))
    sb.update(table, row["sys_id"], **edit) if edit else sb.delete(table, row["sys_id"])
    assert cause in site.run("verify", code=1).out
    if edit == {"public": False}:
        site.run("enable", TRIAGE)
    site.apply()
    assert "2 passed" in site.run("verify").out
    assert site.converged()


def test_a_channel_turned_async_is_explained(site, sb):
    serve(site)
    site.apply()
    sb.update(
        "sys_cs_channel",
        only(sb.rows("sys_cs_channel", name="AI Agent A2A Channel"))["sys_id"],
        synchronous=False,
    )
    assert "gave no callback URL" in site.run("verify", code=1).out
    serve(site, settings={})
    assert "async-no-callback" in site.plan().codes()


@pytest.mark.parametrize("table", ["api_key", "http_key_auth", "sys_auth_profile_mapping"])
def test_a_generated_key_works_and_is_never_shown(site, sb, monkeypatch, table):
    sb.behaviour.api_key_token_readable = True
    serve(site, auth={"type": "api_key", "key": {"env": "COPIED"}})
    for _ in range(2):
        shown = site.apply("-v").text
        token = only(sb.rows("api_key", name="copilot"))["token"]
        monkeypatch.setenv("COPIED", token)
        assert token not in shown + site.run("verify").text + "".join(
            path.read_text() for path in site.out.iterdir()
        )
        sb.delete(table, only(row for row in sb.rows(table) if row["sys_id"].startswith("a2a1"))["sys_id"])
        assert "not mapped" in site.run("verify", code=1).out


def test_removing_the_entries_hides_the_agent_and_touches_no_other_policy(site, sb):
    before, policies = contents(sb), sb.rows("sys_api_access_policy")
    serve(site)
    site.apply()
    assert config_row(sb, TRIAGE)["public"] == "true"
    site.declare()
    site.apply("--allow-delete")
    assert (contents(sb), sb.rows("sys_api_access_policy")) == (before, policies)


def test_missing_roles_are_named_and_none_is_granted(site, sb):
    sb.delete(
        "sys_user_has_role", only(sb.rows("sys_user_has_role", role=role_id(sb, "rest_service")))["sys_id"]
    )
    held = sb.rows("sys_user_has_role")
    serve(site)
    assert "lacks rest_service" in site.apply().err
    assert sb.rows("sys_user_has_role") == held
    serve(site, inbound_clients={"copilot": {"user": "nobody", "auth": OAUTH}})
    assert 'no user "nobody"' in site.plan(code=1).err


def test_a_client_id_in_use_is_a_clash(site, sb):
    sb.insert("oauth_entity", name="Theirs", type="client", client_id="copilot")
    serve(site)
    assert site.plan(code=1).codes("error") == {"clash"}


def test_one_instance_uses_anothers_exposed_agent(site, sb, prod, agents, tmp_path):
    sb.behaviour.card_needs_auth = True
    serve(site)
    site.apply()
    [exposed] = site.run("status", "--json").json["agents"]
    caller = Site(tmp_path / "caller", agents)
    caller.environment("prod", prod)
    entry = caller.agent(
        "x",
        name="Remote triage",
        provider={"card_url": exposed["card_url"], "alias": "remote"},
        alias="remote",
        tests=[{"send": "help", "expect": "received"}],
    )
    caller.declare(
        aliases={"remote": {"auth": OAUTH | {"token_url": f"{sb.url}/oauth_token.do"}}},
        agents={"triage": entry},
    )
    caller.apply()
    assert connection_row(prod, "Remote triage")["connection_url"] == exposed["execution_url"]
    assert f"{TRIAGE} received: help" in caller.run("verify").out
    assert sb.rows("sn_aia_execution_plan", agent=agent_row(sb, TRIAGE)["sys_id"])


def test_verify_does_not_pass_for_want_of_a_secret(site, monkeypatch):
    serve(site, "sync")
    site.apply()
    assert "2 passed" in site.run("verify", "--only", "inbound_client.copilot").out
    monkeypatch.delenv("OAUTH_SECRET")
    assert "$OAUTH_SECRET is missing" in site.run("verify", code=1).out


def test_a_change_to_a_client_id_in_use_is_a_clash(site, sb):
    client = site.everything()["inbound_clients"]["copilot"]
    site.declare(inbound_clients={"copilot": client})
    site.apply()
    sb.insert("oauth_entity", name="Theirs", type="client", client_id="theirs")
    client["auth"]["client_id"] = "theirs"
    site.declare(inbound_clients={"copilot": client})
    assert site.plan(code=1).codes("error") == {"clash"}
