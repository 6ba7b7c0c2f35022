from email.utils import parsedate_to_datetime

import pytest

ME = "/api/now/ui/user/current_user"
GRANT = {"grant_type": "client_credentials", "client_id": "a2a-iac", "client_secret": "sandbox"}


def test_each_kind_of_credential(sb, rest):
    def user(headers, **options):
        reply = rest.send("GET", ME, headers, **options)
        return reply.json()["result"]["user_name"] if reply.is_success else reply.status_code

    assert user({}, auth=("deployer", "sandbox")) == "deployer"
    assert user({"x-sn-apikey": "sandbox"}) == user({"Authorization": "Bearer sandbox"}) == "admin"
    assert user({}) == user({}, auth=("admin", "wrong")) == user({}, auth=("svc_a2a", "")) == 401
    sb.behaviour.basic_auth_restricted = True
    assert user({}, auth=("deployer", "sandbox")) == 401


def test_a_token_ages_by_the_instances_clock(sb, rest):
    first = rest.send("POST", "/oauth_token.do", {}, data=GRANT)
    bearer = {"Authorization": f"Bearer {first.json()['access_token']}"}
    sb.advance(1000)
    again = rest.send("POST", "/oauth_token.do", {}, data=GRANT)
    assert again.json()["access_token"] == first.json()["access_token"]
    assert again.json()["expires_in"] <= 800
    before, after = (parsedate_to_datetime(reply.headers["Date"]) for reply in (first, again))
    assert (after - before).total_seconds() >= 1000
    assert rest.send("GET", ME, bearer).status_code == 200
    sb.advance(801)
    assert rest.send("GET", ME, bearer).status_code == 401
    sb.behaviour.client_credentials = False
    assert rest.send("POST", "/oauth_token.do", {}, data=GRANT).json()["error"] == "unsupported_grant_type"


def test_acl_writes_need_an_elevated_session(sb, rest):
    acl = {"sys_id": "1" * 32, "name": "a"}
    assert rest.call("POST", "sys_security_acl", acl).status_code == 403
    assert not rest.list("sys_user_role", "name=security_admin")

    assert rest.elevate() == ["security_admin"]
    assert rest.list("sys_user_role", "name=security_admin")
    assert rest.post("sys_security_acl", **acl)["sys_id"] != acl["sys_id"]
    assert sb.requests[-1].had_cookies
    assert rest.send("GET", ME, {}).status_code == 401, "the cookie is not enough"
    for sb.behaviour.elevation_in_batch, status in ((True, 201), (False, 403)):
        assert rest.batch("sys_security_acl", acl).json()["serviced_requests"][0]["status_code"] == status

    sb.expire_elevation()
    assert rest.call("POST", "sys_security_acl", acl).status_code == 403
    sb.advance(1801)
    assert rest.send("GET", ME).status_code == 401


@pytest.mark.parametrize(("switch", "outcome"), [("mfa", "mfa_code_required"), ("refused", [])])
def test_elevation_can_fail(sb, rest, switch, outcome):
    sb.behaviour.elevation = switch
    assert rest.elevate() == outcome
