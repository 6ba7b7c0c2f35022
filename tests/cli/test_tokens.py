"""A stored OAuth token outlives the settings that it was issued under."""

import pytest


@pytest.fixture
def signed_in(site, sb):
    site.one(alias={"auth": site.oauth()})
    site.apply()
    sb.get_oauth_token("advisor")
    sb.advance(5)
    return site


@pytest.mark.parametrize(
    "keys",
    [{"client_id": "other"}, {"scopes": []}, {"scopes": ["invoke", "more"]}, {"script": "OAuthAudience"}],
)
def test_a_change_that_outdates_it_asks_for_a_new_one(signed_in, keys):
    signed_in.one(alias={"auth": signed_in.oauth(**keys)})
    said = signed_in.apply().err
    assert "issued under other settings" in said
    assert "oauth_client_credentials_input.do" in said


def test_a_rotation_does_not(signed_in, monkeypatch):
    monkeypatch.setenv("OAUTH_SECRET", "canary-rotated-41d7")
    assert "token-missing" not in signed_in.apply("--json").codes()


def test_a_clone_does(signed_in, sb, prod):
    signed_in.environment("prod", prod)
    prod.clone_from(sb, False)
    assert "issued under other settings" in signed_in.apply("--env", "prod").err


def test_one_from_another_grant_is_no_persons_consent(signed_in, sb):
    consented = signed_in.oauth(grant="authorization_code", auth_url="https://id.acme.io/authorize")
    signed_in.one(alias={"auth": consented})
    signed_in.apply(code=3)
    signed_in.apply(code=3)
    sb.get_oauth_token("advisor")
    assert "token-missing" not in signed_in.apply("--json").codes()
