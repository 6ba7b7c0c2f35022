import pytest

from a2a_iac.sandbox import Refusal

CALLBACKS = "sn_aia_external_agent_callback_registry"


def role_names(sb, acl):
    links = sb.rows("sys_security_acl_role", sys_security_acl=acl["sys_id"])
    return [sb.rows("sys_user_role", sys_id=link["sys_user_role"])[0]["name"] for link in links]


def test_an_agent_is_born_active_with_a_version(sb, rest):
    agent = rest.post("sn_aia_agent", name="Helper", applicability_script="")
    assert agent["internal_name"] == "global.global.Helper"
    assert "return false" in agent["applicability_script"]
    (config,) = sb.rows("sn_aia_agent_config", agent=agent["sys_id"])
    assert (config["active"], config["current_version"]) == ("true", "")
    assert sb.rows("sn_aia_version", target_id=agent["sys_id"])[0]["state"] == "committed"
    assert rest.call("POST", "sn_aia_version", {}).status_code == 403
    clash = rest.call("POST", "sn_aia_agent", {"name": "helper"})
    assert clash.json()["error"]["detail"] == "Error during insert of sn_aia_agent (helper)"


def test_a_rename_moves_what_the_switches_say(sb):
    agent = sb.insert("sn_aia_agent", name="a")
    sb.insert("sys_security_acl", name=agent["internal_name"])
    assert sb.update("sn_aia_agent", agent["sys_id"], name="b")["internal_name"] == "global.global.a"
    sb.behaviour.rename_changes_internal_name = sb.behaviour.rename_moves_acl = True
    assert sb.update("sn_aia_agent", agent["sys_id"], name="c")["internal_name"] == "global.global.c"
    assert sb.rows("sys_security_acl")[-1]["name"] == "global.global.c"


@pytest.mark.parametrize("cascades", [False, True])
def test_deleting_an_agent_takes_its_history(sb, cascades):
    sb.behaviour.agent_delete_cascades_card = cascades
    agent = sb.insert("sn_aia_agent", name="a")["sys_id"]
    sb.insert("sn_aia_external_agent_card", agent=agent)
    sb.insert("sn_aia_execution_plan", agent=agent)
    sb.delete("sn_aia_agent", agent)
    assert not sb.rows("sn_aia_agent_config", agent=agent) + sb.rows("sn_aia_version", target_id=agent)
    assert not sb.rows("sn_aia_execution_plan")
    assert bool(sb.rows("sn_aia_external_agent_card")) != cascades


def test_an_acl_is_never_without_a_role(sb):
    acl = sb.insert("sys_security_acl", name="a")
    sb.delete("sys_security_acl_role", sb.rows("sys_security_acl_role")[0]["sys_id"])
    assert role_names(sb, acl) == ["snc_internal"]
    sb.delete("sys_security_acl", acl["sys_id"])
    assert not sb.rows("sys_security_acl_role", sys_security_acl=acl["sys_id"])
    attribute = sb.rows("sys_security_attribute")[0]["sys_id"]
    assert (
        role_names(
            sb,
            sb.insert(
                "sys_security_acl", name="b", security_attribute=attribute, local_or_existing="Existing"
            ),
        )
        == []
    )


def test_aliases_and_connections(sb):
    alias = sb.insert("sys_alias", name="a b")["sys_id"]
    with pytest.raises(Refusal):
        sb.insert("sys_alias", name="a-b")
    sb.insert("http_connection", connection_alias=alias)
    with pytest.raises(Refusal):
        sb.update("sys_alias", alias, type="credential")
    sb.behaviour.second_connection = "replace"
    sb.insert("http_connection", connection_alias=alias)
    assert [row["active"] for row in sb.rows("sys_connection")] == ["false", "true"]
    assert [row["asset_id"] for row in sb.rows("sys_wdf_external_connection_mapping")] == [alias]


def test_an_oauth_provider_gets_a_profile_and_a_client_gets_a_secret(sb):
    sb.insert("oauth_entity", name="Out", type="oauth_provider", default_grant_type="client_credentials")
    assert sb.insert("oauth_entity", name="In", type="client")["client_secret"]
    (profile,) = sb.rows("oauth_entity_profile")
    assert (profile["name"], profile["default"]) == ("Out default_profile", "true")


def test_a_callback_brings_an_alias_and_a_connection(sb, rest):
    callback = rest.post(CALLBACKS, url="https://hooks.test/a", state="verified")
    (connection,) = sb.rows("http_connection", connection_alias=callback["connection_alias"])
    assert connection["connection_url"] == "https://hooks.test/a"
    sb.behaviour.callback_link_column = "none"
    moved = rest.patch(CALLBACKS, callback["sys_id"], url="https://hooks.test/b")
    assert (moved["state"], "connection_alias" in moved) == ("", False)
    sb.behaviour.callback_cascades = True
    sb.delete(CALLBACKS, callback["sys_id"])
    assert not sb.rows("sys_alias") + sb.rows("http_connection")
