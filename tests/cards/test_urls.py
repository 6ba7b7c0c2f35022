import pytest

from a2a_iac.urls import has_secret, masked

NAMES = (
    "sig code key token id%5Ftoken api_key apiKey subscription-key access_token client_secret X-Amz-Signature"
)


@pytest.mark.parametrize("name", NAMES.split())
@pytest.mark.parametrize("text", ["see {}.", '{{"url": "{}"}}', "({})", "`{}`", "{}&v=2", "{}: refused"])
def test_a_token_is_masked_in_any_text(name, text):
    for start in ("?", "?v=1&", "?v=1&amp;"):
        url = f"https://a.io/run{start}{name}="
        assert has_secret(f"{url}a.b/c%3D_d==")
        assert masked(text.format(f"{url}a.b/c%3D_d==")) == text.format(f"{url}***")


@pytest.mark.parametrize(
    "query", ["", "?assistant_id=1", "?api-version=1&country_code=de", "?key=", "?design=1"]
)
def test_other_queries_stay(query):
    url = f"https://a.io/token{query}"
    assert not has_secret(url) and masked(url) == url
