"""From YAML to the right rows."""

import json

import httpx
import pytest

from tests.agents.launch import real_agent
from tests.support.records import (
    EXTERNAL,
    agent_row,
    audience,
    config_row,
    connection_row,
    key_row,
    only,
    record_writes,
)
from tests.support.site import SECRETS, key_auth


def name_of(sb, table, sys_id):
    return only(sb.rows(table, sys_id=sys_id))["name"]


def assistants(sb):
    return sorted(
        name_of(sb, "sys_cs_context_profile", row["context_profile"])
        for row in sb.rows("sys_cs_context_profile_skill")
    )


def test_every_field_of_the_wizard_reaches_its_column(site, sb, agents):
    site.declare(
        settings={"external_agents": True, "communication_mode": "sync"},
        aliases={
            "advisor": {
                "name": "IT Policy Advisor A2A",
                "auth": key_auth(header="Authorization", scheme="Bearer"),
            }
        },
        providers={"adk": {"name": "Google ADK", "card_url": agents.card_url("advisor")}},
        acls={"staff": {"roles": ["itil", "sn_aia.admin"]}},
        channels={
            "panel": {"type": "panel"},
            "chat": {"type": "chat", "assistant": "Now Assist in Virtual Agent"},
        },
        agents={
            "policy": {
                **{"provider": "adk", "alias": "advisor", "acl": "staff", "channels": ["panel", "chat"]},
                "messages": {"in_progress": "Checking", "completed": "Found"},
            }
        },
    )
    site.apply()

    agent, card = agent_row(sb), only(sb.rows(EXTERNAL + "card"))
    expected = {
        "agent_type": "external",
        "channel": "nap_and_va",
        "processing_message": "Checking",
        "post_processing_message": "Found",
    }
    assert (
        agent.items()
        >= (
            expected | {"description": agents.card("advisor")["description"], "applicability_script": ""}
        ).items()
    )
    assert name_of(sb, "sn_aia_strategy", agent["strategy"]) == "External Agent Executor"
    version = only(sb.rows("sn_aia_version", target_id=agent["sys_id"], state="published"))
    assert (
        config_row(sb).items()
        >= {"active": "true", "public": "false", "current_version": version["sys_id"]}.items()
    )
    assert audience(sb, agent) == {"itil", "sn_aia.admin"}
    assert assistants(sb) == ["Now Assist in Virtual Agent", "Now Assist panel"]

    assert (card["agent"], card["url"], card["version"]) == (
        agent["sys_id"],
        f"{agents.url}/advisor/",
        "1.0.0",
    )
    assert json.loads(card["details"])["protocolVersion"] == "0.3.0"
    assert sorted(row["name"] for row in sb.rows(EXTERNAL + "skill", card=card["sys_id"])) == [
        "Ask",
        "Search",
    ]
    discovery = only(
        sb.rows(
            EXTERNAL + "discovery", sys_id=card["discovery_provider"], type="well_known_uri", active="true"
        )
    )
    provider = only(sb.rows(EXTERNAL + "provider", sys_id=discovery["provider"], name="Google ADK"))
    assert provider["agent_card_url"] == agents.card_url("advisor")
    assert name_of(sb, "sys_hub_flow", provider["api"]) == "External AI Agent Card - A2A Protocol"

    configuration = only(sb.rows(EXTERNAL + "configuration", synchronous="true"))
    runtime = only(sb.rows(EXTERNAL + "provider", sys_id=configuration["external_agent_provider"]))
    assert name_of(sb, "sys_hub_flow", runtime["api"]) == "External AI Agent Provider - A2A Protocol"
    assert name_of(sb, "sys_alias", runtime["connection_credential_alias"]) == "IT Policy Advisor A2A"
    assert connection_row(sb)["connection_url"] == card["url"]
    assert (key_row(sb)["api_key_header_name"], key_row(sb)["api_key"]) == (
        "Authorization",
        f"Bearer {SECRETS['AGENT_KEY']}",
    )
    assert only(sb.rows("sys_properties", name="sn_aia.external_agents.enabled"))["value"] == "true"
    assert only(sb.rows("sys_cs_channel", name="AI Agent A2A Channel"))["synchronous"] == "true"


def test_the_rows_lead_to_a_real_agent_that_accepts_the_credential(site, sb):
    with real_agent("sdk1-dual", ("Authorization", f"Bearer {SECRETS['AGENT_KEY']}")) as url:
        provider = {"card_url": f"{url}/.well-known/agent-card.json"}
        site.one(
            name="advisor",
            provider=provider,
            alias={"auth": key_auth(header="Authorization", scheme="Bearer")},
        )
        site.apply()
        key, message = (
            key_row(sb),
            {"kind": "message", "role": "user", "messageId": "1", "parts": [{"kind": "text", "text": "hi"}]},
        )
        call = {"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": {"message": message}}
        reply = httpx.post(
            connection_row(sb)["connection_url"],
            json=call,
            headers={key["api_key_header_name"]: key["api_key"]},
        )
    assert "echo: hi" in reply.text


def test_oauth_scopes_are_linked_to_the_profile_that_the_platform_made(site, sb):
    for scopes in (["read", "write"], ["write", "admin"]):
        site.one(alias={"auth": site.oauth(scopes=scopes)})
        site.apply()
        credential = only(sb.rows("oauth_2_0_credentials", sys_id=connection_row(sb)["credential"]))
        profile = only(
            sb.rows(
                "oauth_entity_profile",
                sys_id=credential["oauth_entity_profile"],
                grant_type="client_credentials",
            )
        )
        entity = only(
            sb.rows("oauth_entity", sys_id=profile["oauth_entity"], type="oauth_provider", client_id="snow")
        )
        assert entity["client_secret"] == SECRETS["OAUTH_SECRET"]
        assert len(sb.rows("oauth_entity_profile", oauth_entity=entity["sys_id"])) == 1
        linked = {
            link["oauth_entity_scope"]
            for link in sb.rows("oauth_entity_profile_scope", oauth_entity_profile=profile["sys_id"])
        }
        assert {row["sys_id"] for row in sb.rows("oauth_entity_scope")} == linked
        assert {row["oauth_entity_scope"] for row in sb.rows("oauth_entity_scope")} == set(scopes)


def test_a_changed_type_of_credential_leaves_none_of_the_old(site, sb):
    for auth, keys, entities in (
        (key_auth(), 1, 0),
        (site.oauth(), 0, 1),
        ({"type": "none"}, 0, 0),
        (key_auth(), 1, 0),
    ):
        site.one(alias={"auth": auth})
        site.apply()
        assert (len(sb.rows("api_key_credentials")), len(sb.rows("oauth_entity", type="oauth_provider"))) == (
            keys,
            entities,
        )
        assert bool(connection_row(sb)["credential"]) == (auth["type"] != "none")


def test_channels_come_and_go(site, sb):
    channels = {"panel": {"type": "panel"}, "hr": {"type": "chat", "assistant": "HR Assistant"}}
    for chosen, names, column in (
        (["hr"], ["HR Assistant"], "nap_and_va"),
        (["panel"], ["Now Assist panel"], "nap"),
        ([], [], "nap"),
    ):
        site.declare(channels=channels, agents={"advisor": site.agent("advisor", channels=chosen)})
        site.apply()
        assert (assistants(sb), agent_row(sb)["channel"], len(sb.rows("sys_gen_ai_skill"))) == (
            names,
            column,
            len(names),
        )


def test_custom_subflows_extra_columns_and_a_discovery_alias(site, sb, agents):
    provider = {"card_url": agents.card_url("advisor"), "subflow": "Custom A2A Subflow", "alias": "finder"}
    extra = {"sn_aia_agent": {"role": "An adviser"}, EXTERNAL + "configuration": {"analyse_response": True}}
    entry = site.agent("advisor", provider=provider, subflow="Custom A2A Subflow", extra=extra, active=False)
    site.declare(
        aliases={"finder": {"auth": key_auth("HOOK_KEY")}, "unused": {"auth": key_auth()}},
        agents={"advisor": entry},
    )
    site.apply()
    assert {
        name_of(sb, "sys_hub_flow", row["api"])
        for row in sb.rows(EXTERNAL + "provider")
        if row["sys_id"].startswith("a2a1")
    } == {"Custom A2A Subflow"}
    assert (agent_row(sb)["role"], config_row(sb)["active"]) == ("An adviser", "false")
    assert only(sb.rows(EXTERNAL + "configuration"))["analyse_response"] == "true"
    assert agents.seen[0][2]["X-Key"] == SECRETS["HOOK_KEY"]
    sb.update("sn_aia_agent", agent_row(sb)["sys_id"], role="Edited")
    assert "sn_aia_agent.role: Edited -> An adviser" in site.run("plan").out


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"acl": {"roles": ["nobody-has-this"]}}, 'no role "nobody-has-this"'),
        ({"subflow": "Missing"}, 'no subflow "Missing"'),
        ({"alias": {"name": "Gateway", "existing": True}}, 'no alias "Gateway"'),
        ({"name": "x" * 300}, "sn_aia_agent.name holds"),
        ({"extra": {"sn_aia_agent": {"rol": "x"}}}, 'no column sn_aia_agent.rol. Did you mean "role"?'),
        ({"extra": {"sn_aia_agent": {"record_type": "odd"}}}, '"odd" is not a choice'),
        ({"extra": {"sn_aia_agent_config": {"active": True}}}, "which a2a-iac already decides"),
        ({"extra": {"incident": {"state": 1}}}, "where this entry has no row"),
        (
            {"alias": {"auth": key_auth(), "extra": {"api_key_credentials": {"api_key": "x"}}}},
            "this is a secret",
        ),
        ({"alias": {"auth": key_auth(key={"keep": True})}}, "this instance has none"),
    ],
)
def test_what_cannot_work_is_refused_before_any_write(site, sb, keys, message):
    site.one(**keys)
    result = site.apply(code=1)
    assert message in result.err
    assert "main.yaml:" in result.err
    assert not sb.writes


def test_a_card_names_a_new_agent_but_never_renames_one(site, sb, agents):
    site.one()
    site.apply()
    agents.cards["advisor"] = {"name": "Rebranded"}
    site.apply()
    assert (agent_row(sb)["name"], only(sb.rows(EXTERNAL + "card"))["name"]) == ("advisor", "Rebranded")


@pytest.mark.parametrize("link", ["connection_alias", "none"])
def test_a_callback_gets_its_credential_and_a_new_url_starts_afresh(site, sb, agents, link):
    sb.behaviour.callback_link_column = link
    for url, verify, code in ((f"{agents.url}/one/", "probe", 0), (f"{agents.url}/two/", "manual", 3)):
        site.declare(callbacks={"results": {"url": url, "auth": key_auth("HOOK_KEY"), "verify": verify}})
        site.apply("--allow-delete", code=code)
        registered = only(sb.rows(EXTERNAL + "callback_registry"))
        assert (registered["url"], registered["state"] == "verified") == (url, verify == "probe")
        key = only(sb.rows("api_key_credentials", api_key=SECRETS["HOOK_KEY"]))
        assert only(sb.rows("http_connection"))["credential"] == key["sys_id"]
        assert len(sb.rows("sys_alias")) == 1


def test_a_callback_that_does_not_answer_is_not_marked_verified(site, sb, agents):
    agents.dead.add("hook")
    site.declare(callbacks={"results": {"url": f"{agents.url}/hook/", "verify": "probe"}})
    assert "callback-unverified" in site.apply("--json", code=3).codes()
    assert not sb.rows(EXTERNAL + "callback_registry", state="verified")


def test_an_update_sends_the_changed_columns_alone(site, sb):
    site.one()
    site.apply()
    before = len(sb.writes)
    site.one(description="Explains the rules for passwords.")
    site.apply()
    assert [(w.table, w.values) for w in record_writes(sb, before)] == [
        ("sn_aia_agent", {"description": "Explains the rules for passwords."})
    ]


def test_only_brings_dependencies_and_spares_the_rest(site, sb):
    site.declare(agents={name: site.agent(name) for name in ("one", "two")})
    assert set(site.plan("--only", "agent.one").changes) == {"agent.one", "alias.one", "provider.one"}
    site.apply("--only", "alias.two")
    assert only(sb.rows("http_connection"))["connection_url"] == f"{site.agents.url}/two/"
    site.apply()
    site.declare(agents={"one": site.agent("one")})
    assert site.converged("--only", "agent.one")
    assert site.plan("--only", "agent.two").changes == {"agent.two": "delete"}
    assert 'Did you mean "agent.one"?' in site.plan("--only", "agent.on", code=1).err


def test_a_misspelt_role_gets_a_suggestion_from_the_instance(site):
    site.one(acl={"roles": ["catalgo"]})
    assert 'no role "catalgo". Did you mean "catalog"?' in site.plan(code=1).err
