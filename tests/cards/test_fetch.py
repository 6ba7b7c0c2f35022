import gzip
import json
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from a2a_iac.cards.fetch import fetch_card
from a2a_iac.findings import Refusal
from tests.cards.samples import card, levels, raw_card

PATH = "/.well-known/agent-card.json"
GOOD = (200, raw_card())
GZIP = {"Content-Encoding": "gzip"}
SECRET = "hush-0123456789abcdef"
AUTH = {"Authorization": f"Bearer {SECRET}"}


def refused(http, url, headers=AUTH):
    with pytest.raises(Refusal) as refusal:
        fetch_card(http, url, headers)
    levels(refusal.value.findings)
    assert "hush" not in str(refusal.value) and refusal.value.__context__ is None
    return refusal.value.findings[0]


def test_fetches_with_the_credential(http, site):
    site.routes["/any"] = (200, gzip.compress(json.dumps(raw_card()).encode()), GZIP)
    assert fetch_card(http, f"{site.url}/any", AUTH) == card()
    assert [request.headers["Authorization"] for request in site.requests] == [AUTH["Authorization"]]


def test_many_threads_share_a_client(http, site):
    site.routes[PATH] = GOOD
    with ThreadPoolExecutor(100) as pool:
        assert list(pool.map(fetch_card, [http] * 100, [site.url + PATH] * 100)) == [card()] * 100


@pytest.mark.parametrize(
    ("given", "reply", "working"),
    [
        ("/", (405, b""), PATH),
        ("/", (200, b"<html>"), PATH),
        ("/", (200, b"OK"), PATH),
        ("/", (200, {"status": "up"}), PATH),
        ("/", (401, b""), PATH),
        ("/desk/", (404, b""), f"/desk{PATH}"),
        ("/rpc", (405, b""), PATH),
        (PATH, (404, b""), "/.well-known/agent.json"),
        ("/.well_known/agent_json", (404, b""), PATH),
    ],
)
def test_names_the_url_that_works(http, site, given, reply, working):
    site.routes.update({given: reply, working: GOOD})
    finding = refused(http, site.url + given)
    assert (finding.code, finding.hint) == ("card-url", f"Use {site.url}{working} instead.")


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ((404, b""), "card-unreachable"),
        ((503, SECRET.encode()), "card-unreachable"),
        ((302, b"", {"Location": PATH}), "card-unreachable"),
        ((302, b"", {"Location": f"ftp://127.0.0.1/{SECRET}"}), "card-unreachable"),
        ((302, b"", {"Location": "http://["}), "card-unreachable"),
        ((200, b"not gzip", GZIP), "card-unreachable"),
        ([f"{SECRET}\r\n\r\n".encode()], "card-unreachable"),
        ((401, SECRET.encode()), "auth-mismatch"),
        ((200, b"<html>"), "card-url"),
        ((200, b"{"), "card-invalid"),
        ((200, raw_card(description="x" * 2**20)), "card-invalid"),
        ((200, gzip.compress(b" " * 2**23), GZIP), "card-invalid"),
        ((200, raw_card(description=SECRET)), "card-invalid"),
    ],
)
def test_refusals(http, site, reply, code):
    site.routes[PATH] = reply
    assert refused(http, site.url + PATH).code == code


def test_no_connection(http, dead_url):
    assert refused(http, dead_url).code == "card-unreachable"


@pytest.mark.parametrize("value", ["hush\n", "hushé"])
def test_an_illegal_header_is_not_repeated(http, site, value):
    assert "character" in refused(http, site.url, {"X-Key": value}).message


def test_a_password_in_the_url_is_not_repeated(http, site):
    assert refused(http, site.url.replace("//", "//me:hush@")).code == "card-url"


def test_no_credential_follows_a_redirect(http, site):
    site.routes.update({"/old": (301, b"", {"Location": PATH}), PATH: GOOD})
    assert fetch_card(http, f"{site.url}/old", {"X-Key": SECRET}) == card()
    assert [request.headers["X-Key"] for request in site.requests] == [SECRET, None]


def mocked(status, **headers):
    """For host names and schemes that loopback cannot give. It opens no socket."""
    return httpx.Client(transport=httpx.MockTransport(lambda _: httpx.Response(status, headers=headers)))


@pytest.mark.parametrize(
    ("target", "said"), [("http://desk.acme.io/", "plain HTTP"), ("https://127.0.0.1/", "private address")]
)
def test_unsafe_redirects(target, said):
    assert said in refused(mocked(302, Location=target), f"https://desk.acme.io{PATH}").message


def test_a_dead_tunnel():
    finding = refused(mocked(404), f"https://gone.ngrok-free.dev{PATH}")
    assert finding.code == "card-unreachable" and "tunnel" in finding.hint


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nX-Slow: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_slow_drip_runs_out_of_time(http, site, start):
    def drip():
        yield start
        for _ in range(3000):
            time.sleep(0.02)
            yield b"x"

    site.routes[PATH] = drip()
    with pytest.raises(Refusal, match="in time"):
        fetch_card(http, site.url + PATH, timeout=0.2)
