from xml.sax.saxutils import escape

import pytest

CALLBACKS = "sn_aia_external_agent_callback_registry"
ACL = ("sys_security_acl", "INSERT_OR_UPDATE", "<sys_id>acl</sys_id><name>a &amp; b</name>")
ROLE = (
    "sys_security_acl_role",
    "INSERT_OR_UPDATE",
    "<sys_id>r</sys_id><sys_security_acl>acl</sys_security_acl>",
)


def update_set(*updates):
    payloads = (
        f'<?xml version="1.0" encoding="UTF-8"?><record_update table="{table}">'
        f'<{table} action="{action}">{columns}</{table}></record_update>'
        for table, action, columns in updates
    )
    body = "".join(f"<sys_update_xml><payload>{escape(p)}</payload></sys_update_xml>" for p in payloads)
    return f"<unload><sys_remote_update_set/>{body}</unload>"


def test_an_import_keeps_ids_and_honours_deletes(sb):
    for _ in range(2):
        assert sb.import_update_set(update_set(ACL, ROLE)) == 2
    assert sb.rows("sys_security_acl", sys_id="acl", name="a & b", sys_mod_count=0)
    assert [row["sys_id"] for row in sb.rows("sys_security_acl_role", sys_security_acl="acl")] == ["r"]
    sb.import_update_set(update_set((ACL[0], "DELETE", ACL[2])))
    assert not sb.rows("sys_security_acl", sys_id="acl") + sb.rows("sys_security_acl_role", sys_id="r")


@pytest.mark.parametrize("xml", ["<", "<other/>", update_set(ACL, ("nothing", *ACL[1:]))])
def test_a_bad_update_set_changes_nothing(sb, xml):
    with pytest.raises(ValueError, match="update set"):
        sb.import_update_set(xml)
    assert not sb.rows("sys_security_acl", sys_id="acl")


def test_an_import_goes_by_the_time_recorded_and_not_by_the_file(sb):
    def recorded(first, second):
        xml = update_set(ACL, (ACL[0], "DELETE", ACL[2]))
        for time in (first, second):
            stamp = f"<sys_recorded_at>{time}</sys_recorded_at>"
            xml = xml.replace("<sys_update_xml><payload>", f"<sys_update_xml>{stamp}<payload>", 1)
        sb.import_update_set(xml)
        return len(sb.rows("sys_security_acl", sys_id="acl"))

    assert (recorded("19a1", "19a2"), recorded("19a2", "19a1"), recorded("", "")) == (0, 1, 0)
    sb.behaviour.import_ties_reversed = True
    assert (recorded("19a1", "19a2"), recorded("", "")) == (0, 1)


def test_get_oauth_token_stores_one_token_for_the_credential(sb, rest):
    sb.insert("oauth_entity", name="Okta", type="oauth_provider")
    (profile,) = sb.rows("oauth_entity_profile")
    credential = sb.insert("oauth_2_0_credentials", name="Okta", oauth_entity_profile=profile["sys_id"])
    query = f"oauth_requestor_profile.requestor_id={credential['sys_id']}^type=access_token"
    assert not rest.list("oauth_credential", query)
    assert sb.get_oauth_token(credential["sys_id"]) == 1
    pressed = rest.send("POST", "/sandbox/get-oauth-token", {}, content="Okta", auth=("admin", "sandbox"))
    assert pressed.json() == {"tokens": 1}
    (token,) = rest.list("oauth_credential", query)
    assert token["expires"] > token["sys_created_on"]
    sb.insert("oauth_2_0_credentials", name="Half built")
    for name, message in (("Other", "no OAuth credential"), ("Half built", "no profile")):
        with pytest.raises(ValueError, match=message):
            sb.get_oauth_token(name)


def test_admin_actions_over_http(sb, rest):
    xml, url = {"Content-Type": "application/xml"}, "https://hooks.test/a"
    assert rest.send("POST", "/sandbox/import", xml, content=update_set(ACL)).json() == {"imported": 1}

    def verify(headers, **options):
        return rest.send("POST", "/sandbox/verify-callback", headers, content=url, **options).status_code

    assert verify({}, auth=("admin", "sandbox")) == 400
    sb.insert(CALLBACKS, url=url)
    assert verify({"Content-Type": "text/plain"}) == verify(xml | {"Origin": "https://page.test"}) == 403
    assert not sb.rows(CALLBACKS, state="verified")
    assert verify({}, auth=("admin", "sandbox")) == 200
    assert sb.rows(CALLBACKS, state="verified")
