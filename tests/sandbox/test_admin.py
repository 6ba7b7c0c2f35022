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
    assert [row["sys_id"] for row in sb.rows("sys_security_acl_role")] == ["r"]
    sb.import_update_set(update_set((ACL[0], "DELETE", ACL[2])))
    assert not sb.rows("sys_security_acl") + sb.rows("sys_security_acl_role")


@pytest.mark.parametrize("xml", ["<", "<other/>", update_set(ACL, ("nothing", *ACL[1:]))])
def test_a_bad_update_set_changes_nothing(sb, xml):
    with pytest.raises(ValueError, match="update set"):
        sb.import_update_set(xml)
    assert not sb.rows("sys_security_acl")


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
