"""The keys of an alias and of its credential: what they write, and what leaving one out does."""

from base64 import b64encode

import pytest

from tests.support.records import only
from tests.support.site import SECRETS, key_auth

BASIC = {"type": "basic", "username": "snow", "password": {"env": "AGENT_KEY"}}
SIGNER = "Agent JWT Provider"


def declare(site, **alias):
    site.declare(aliases={"gateway": {"url": f"{site.agents.url}/advisor/", **alias}})


def connection(sb):
    return only(sb.rows("http_connection", name="gateway"))


def entity(sb):
    return only(sb.rows("oauth_entity", name="gateway"))


def named(sb, table, name):
    return only(sb.rows(table, name=name))["sys_id"]


def test_each_route_is_written_and_taking_the_keys_out_undoes_it(site, sb):
    server, cluster = named(sb, "ecc_agent", "mid-01"), named(sb, "ecc_agent_cluster", "mid-cluster")
    columns = ("use_mid", "mid_selection", "mid_server", "mid_cluster", "connection_timeout")
    for keys, expected in [
        (
            {"mid_server": "mid-01", "connect_timeout": 30},
            ("true", "specific_mid_server", server, "", "30000"),
        ),
        ({"mid_server": "auto", "connect_timeout": 0.5}, ("true", "auto_select", "", "", "500")),
        ({"mid_cluster": "mid-cluster"}, ("true", "specific_mid_cluster", "", cluster, "")),
        ({}, ("false", "auto_select", "", "", "")),
    ]:
        declare(site, **keys)
        shown = site.apply().out
        assert all(f"{key}: " in shown for key in keys)
        assert tuple(connection(sb)[column] for column in columns) == expected
        assert site.converged()


def test_a_mistyped_mid_server_is_refused(site):
    declare(site, mid_server="mid-1")
    assert 'Did you mean "mid-01"?' in site.apply(code=1).text


def test_an_adopted_alias_keeps_what_its_entry_leaves_out(site, sb):
    auth = site.oauth(client_auth="basic", script="OAuthAudience")
    declare(site, auth=auth, mid_server="mid-01", connect_timeout=9)
    site.apply()
    declare(site, release=True)
    site.apply()
    before = connection(sb), entity(sb)
    site.stack = "heirs"
    declare(site, auth=site.oauth(client_secret={"keep": True}), adopt=True)
    site.apply()
    assert (connection(sb), entity(sb)) == before


def test_extra_may_still_set_a_column_whose_key_is_left_out(site, sb):
    basic = {"send_client_credentials_as": "basic_authorization_header"}
    declare(site, auth=site.oauth(), extra={"oauth_entity": basic, "http_connection": {"use_mid": True}})
    site.apply()
    assert site.converged()
    assert basic.items() <= entity(sb).items()
    assert connection(sb)["use_mid"] == "true"


def test_each_oauth_key_reaches_its_column_and_goes_again(site, sb):
    signer = named(sb, "jwt_provider", SIGNER)
    bearer, person = "urn:ietf:params:oauth:grant-type:jwt-bearer", "https://id.acme.io/authorize"
    plain = {"send_client_credentials_as": "request_body_parameter", "jwt_provider": "", "auth_url": ""}
    plain |= {"oauth_api_script": "", "default_grant_type": "client_credentials"}
    for keys, on_entity in [
        ({"client_auth": "basic"}, {"send_client_credentials_as": "basic_authorization_header"}),
        ({"script": "OAuthAudience"}, {"oauth_api_script": named(sb, "sys_script_include", "OAuthAudience")}),
        (
            {"client_auth": "private_key_jwt", "jwt_provider": SIGNER, "client_secret": None},
            {"send_client_credentials_as": "private_key_jwt_with_client_id", "jwt_provider": signer},
        ),
        ({"grant": "jwt_bearer", "jwt_provider": SIGNER}, {"default_grant_type": bearer}),
        (
            {"grant": "authorization_code", "auth_url": person},
            {
                "default_grant_type": "authorization_code",
                "auth_url": person,
                "redirect_url": f"{sb.url}/oauth_redirect.do",
            },
        ),
        ({}, {}),
    ]:
        declare(site, auth=site.oauth(**keys), ignore=["token-missing"])
        site.apply()
        assert (plain | on_entity).items() <= entity(sb).items()
        profile = only(sb.rows("oauth_entity_profile", oauth_entity=entity(sb)["sys_id"]))
        assert profile["grant_type"] == entity(sb)["default_grant_type"]
        assert profile["jwt_provider"] == (signer if profile["grant_type"] == bearer else "")
        assert site.converged()


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"client_secret": None}, "`auth.client_secret` is missing"),
        ({"client_auth": "private_key_jwt"}, "`auth.client_secret` is not used"),
        ({"client_auth": "basik"}, 'Did you mean "basic"?'),
        ({"grant": "jwt_bearer"}, "`auth.jwt_provider` is missing"),
        ({"jwt_provider": SIGNER}, "`auth.jwt_provider` would not be used"),
        ({"grant": "authorization_code"}, "`auth.auth_url` is missing"),
        ({"params": {"audience": "x"}}, "`auth.params` needs `script`"),
        ({"params": {"apikey": "x"}, "script": "OAuthAudience"}, "cannot hold a secret"),
    ],
)
def test_oauth_keys_that_contradict_each_other_are_refused(site, keys, said):
    declare(site, auth=site.oauth(**keys))
    assert said in site.run("validate", code=1).err


@pytest.mark.parametrize("value", [0, -1, "30s", True, "nan"])
def test_a_timeout_is_a_number_of_seconds(site, value):
    declare(site, auth=key_auth(), connect_timeout=value)
    assert "number of seconds" in site.run("validate", code=1).err


def test_basic_is_stored_and_sent_as_one_header(site, sb, agents):
    for user in ("snow", "other"):
        pair = b64encode(f"{user}:{SECRETS['AGENT_KEY']}".encode()).decode()
        agents.admits["advisor"] = lambda headers, pair=pair: headers["Authorization"] == f"Basic {pair}"
        site.one(alias={"auth": BASIC | {"username": user}}, tests=[{"send": "hi"}])
        assert pair not in site.apply().text
        stored = only(sb.rows("api_key_credentials"))
        assert (stored["api_key_header_name"], stored["api_key"]) == ("Authorization", f"Basic {pair}")
        assert site.run("verify", "--json").json["summary"]["passed"] == 1
    site.one(alias={"auth": BASIC | {"password": {"keep": True}}})
    assert "cannot change alone" in site.apply(code=1).text


@pytest.mark.parametrize("keys", [{"client_auth": "private_key_jwt"}, {"grant": "jwt_bearer"}])
def test_a_secret_that_is_taken_out_never_reaches_the_next_issuer(site, sb, keys):
    declare(site, auth=site.oauth())
    site.apply()
    issuer, held = f"{site.agents.url}/other/token", set()
    declare(site, auth=site.oauth(token_url=issuer, client_secret=None, jwt_provider=SIGNER, **keys))
    assert "client_secret: (emptied" in site.run("plan").out
    sb.after_write = lambda _: held.add((entity(sb)["token_url"], entity(sb)["client_secret"]))
    site.run("apply", site.out / "dev.plan.json", "--yes")
    sb.after_write = None
    assert {secret for url, secret in held if url == issuer} == {""}
    assert site.converged()
    declare(site, auth=site.oauth())
    site.apply()
    assert entity(sb)["client_secret"] == SECRETS["OAUTH_SECRET"]


@pytest.mark.parametrize("keep_ledger", [True, False])
def test_after_a_clone_the_sources_route_and_sign_in_are_gone(site, sb, prod, keep_ledger):
    site.environment("prod", prod)
    prod.advance(60)
    for instance in (sb, prod):
        instance.remove_column("oauth_entity", "jwt_provider")
    declare(site, auth=site.oauth(client_auth="basic", script="OAuthAudience"), mid_server="mid-01")
    site.apply("--env", "prod")
    declare(site, auth=site.oauth())
    site.apply("--env", "dev")
    sb.clone_from(prod, keep_ledger)
    site.apply("--env", "dev")
    assert (connection(sb)["use_mid"], connection(sb)["mid_server"]) == ("false", "")
    assert entity(sb)["oauth_api_script"] == ""
    assert entity(sb)["send_client_credentials_as"] == "request_body_parameter"
    assert site.converged("--env", "dev")


def test_an_inline_credential_becomes_a_shared_one_of_the_same_name(site, sb):
    declare(site, auth=key_auth())
    site.apply()
    alias = {"url": f"{site.agents.url}/advisor/", "auth": "gateway"}
    site.declare(credentials={"gateway": key_auth()}, aliases={"gateway": alias})
    site.apply()
    assert connection(sb)["credential"] == only(sb.rows("api_key_credentials"))["sys_id"]
    assert site.converged()
