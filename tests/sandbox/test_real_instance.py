"""The ways in which a real instance is harsher, or larger, than a plain model."""

import pytest

from tests.sandbox.rows import id_of

CARD = "sn_aia_external_agent_card"


def test_the_deploying_client_can_be_restricted(sb, rest):
    sb.behaviour.deploy_client_restricted = True
    form = {"grant_type": "client_credentials", "client_id": "a2a-iac", "client_secret": "sandbox"}
    token = rest.send("POST", "/oauth_token.do", {}, data=form).json()["access_token"]
    rest.headers = {"Authorization": f"Bearer {token}"}
    for reply in (rest.call("GET", "sys_alias"), rest.batch("sys_alias", {"name": "a"})):
        assert (reply.status_code, reply.json()["error"]["detail"]) == (
            403,
            "Access to unscoped api is not allowed",
        )


def test_scripts_need_a_role_that_admin_does_not_include(sb, rest):
    agent = rest.post("sn_aia_agent", name="a")["sys_id"]
    role = id_of(sb, "sys_user_role", name="snc_required_script_writer_permission")
    grant = {"user": id_of(sb, "sys_user", user_name="admin"), "role": role}
    sb.delete("sys_user_has_role", id_of(sb, "sys_user_has_role", **grant))
    assert (
        "return false" in rest.patch("sn_aia_agent", agent, applicability_script="")["applicability_script"]
    )
    sb.insert("sys_user_has_role", **grant)
    assert rest.patch("sn_aia_agent", agent, applicability_script="")["applicability_script"] == ""


def test_only_short_columns_cut_text(sb, rest):
    def stored():
        row = rest.post(CARD, version="v" * 200, details="d" * 5000)
        return len(row["version"]), len(row["details"])

    sb.behaviour.sdk_lengths = True
    lengths = {
        row["element"]: row["max_length"]
        for row in rest.list("sys_dictionary", "elementINdetails,api_key,inputs")
    }
    assert lengths == {"details": "4000", "api_key": "255", "inputs": "40"}
    assert stored() == (100, 5000)
    sb.behaviour.long_columns_cut = True
    assert stored() == (100, 4000)


def test_the_exempted_group_needs_no_mfa(sb, rest):
    sb.behaviour.elevation = "mfa"
    assert rest.elevate() == "mfa_code_required"
    group = id_of(sb, "sys_user_group", name="MFA Exempted User Group")
    sb.insert("sys_user_grmember", user=id_of(sb, "sys_user", user_name="deployer"), group=group)
    assert rest.elevate() == ["security_admin"]


def test_a_property_write_can_use_up_a_batch(sb, rest):
    sb.behaviour.property_write_ms, sb.behaviour.batch_cutoff_seconds = 20, 0.03
    names = [{"name": name} for name in "abc"]
    assert rest.batch("sys_alias", *names).json()["unserviced_requests"] == []
    assert rest.batch("sys_properties", *names).json()["unserviced_requests"] == ["1", "2"]


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ("sys_idSTARTSWITHa", 403),
        ("ORDERBYsys_id", 403),
        ("nameLIKEa", 403),
        ("sys_idINa,b^nameISNOTEMPTY", 200),
    ],
)
def test_range_queries_can_be_denied(sb, rest, query, status):
    def statuses():
        return [rest.call("GET", table, query=query).status_code for table in (CARD, "sys_alias")]

    sb.behaviour.query_range_denied = "sn_aia"
    assert statuses() == [status, 200]
    sb.behaviour.query_range_denied = "all"
    assert statuses() == [status, status]


def test_some_tables_refuse_every_filter(sb, rest):
    sb.refuse_filters("sys_gen_ai_skill")
    for table in ("sys_gen_ai_skill", "sys_gen_ai_feature_mapping", "sys_gen_ai_strategy_mapping"):
        assert rest.list(table) == []
        assert rest.call("GET", table, query="sys_id=a").status_code == 403


def test_a_dictionary_of_real_size(sb, rest):
    def pseudo_tables():
        return rest.call(
            "GET", "sys_dictionary", query="nameSTARTSWITHvar__m_^internal_type=reference", limit=1
        )

    assert pseudo_tables().headers["X-Total-Count"] == "0"
    sb.behaviour.large_dictionary = True
    assert pseudo_tables().headers["X-Total-Count"] == "9400"
    table = pseudo_tables().json()["result"][0]["name"]
    assert rest.call("GET", table).status_code == 400
    sb.behaviour.pseudo_tables_readable = True
    assert rest.list(table) == []


def test_a_custom_column_is_stored_and_listed_with_its_default(sb, rest):
    sb.add_column("sys_connection", "u_tier", "string 40 =gold")
    assert rest.post("http_connection", name="a")["u_tier"] == "gold"
    rest.post("http_connection", name="b", u_tier="tin")
    assert [row["name"] for row in rest.list("http_connection", "u_tier=tin")] == ["b"]
    assert rest.list("sys_dictionary", "element=u_tier")[0]["default_value"] == "gold"
    sb.behaviour.dictionary_defaults = False
    assert rest.list("sys_dictionary", "element=u_tier")[0]["default_value"] == ""
    with pytest.raises(ValueError, match="u_owner"):
        sb.add_column("sys_alias", "u_a'b")


def test_metadata_writes_land_in_the_current_update_set(sb, rest):
    def captured():
        rows = rest.list("sys_update_xml", fields="update_set.name,target_name,action")
        return sorted((row["update_set.name"], row["target_name"], row["action"]) for row in rows)

    sb.behaviour.update_set_capture = True
    alias = rest.post("sys_alias", name="a")["sys_id"]
    rest.patch("sys_alias", alias, name="b")
    rest.post("api_key_credentials", name="data is not captured")
    assert captured() == [("Default", "b", "INSERT_OR_UPDATE")]
    chosen = sb.insert("sys_update_set", name="Story 7", state="in progress")["sys_id"]
    sb.insert(
        "sys_user_preference",
        name="sys_update_set",
        user=id_of(sb, "sys_user", user_name="admin"),
        value=chosen,
    )
    rest.call("DELETE", f"sys_alias/{alias}")
    assert captured() == [("Default", "b", "INSERT_OR_UPDATE"), ("Story 7", "b", "DELETE")]


@pytest.mark.parametrize(("kind", "kept"), [("Local", False), ("Existing", True)])
def test_only_an_existing_security_attribute_is_kept(sb, kind, kept):
    attribute = id_of(sb, "sys_security_attribute")
    acl = sb.insert("sys_security_acl", name="a", security_attribute=attribute, local_or_existing=kind)
    assert bool(acl["security_attribute"]) == kept


def test_company_credentials_can_be_written_and_followed_by_name(sb, rest):
    sb.behaviour.dangling_references, sb.behaviour.unknown_body_column = False, "forbid"
    connection = rest.post(
        "http_connection",
        use_mid=True,
        mid_selection="specific_mid_cluster",
        mid_cluster=id_of(sb, "ecc_agent_cluster"),
        connection_timeout=5000,
    )
    assert rest.list(
        "http_connection", "mid_cluster.name=mid-cluster^mid_selection=specific_mid_cluster"
    ) == [connection]
    grant = "urn:ietf:params:oauth:grant-type:jwt-bearer"
    provider = rest.post("jwt_provider", name="Signer")["sys_id"]
    script = id_of(sb, "sys_script_include", name="OAuthAudience")
    rest.post(
        "oauth_entity",
        type="oauth_provider",
        default_grant_type=grant,
        jwt_provider=provider,
        oauth_api_script=script,
    )
    query = "oauth_entity.jwt_provider.name=Signer^oauth_entity.oauth_api_script.name=OAuthAudience"
    assert [profile["grant_type"] for profile in rest.list("oauth_entity_profile", query)] == [grant]
    assert [claim["name"] for claim in sb.rows("jwt_claim_validation", jwt_provider=provider)] == [
        "iss",
        "sub",
        "aud",
    ]
