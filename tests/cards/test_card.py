import json

import pytest
from hypothesis import HealthCheck, given, settings

from a2a_iac.cards.card import Skill, load_card, parse_card, read_card
from a2a_iac.cards.checks import check_fit, inspect_card
from a2a_iac.cards.credential import Credential, wanted_scheme
from a2a_iac.findings import Refusal
from tests.cards.samples import URL, any_object, card, card_1_0, interface, levels, oauth, raw_card


def test_reads_a_0_3_card():
    read = card(capabilities={"pushNotifications": True})
    assert (read.name, read.version, read.endpoint, read.push) == ("Desk", "1", URL, True)
    assert read.skills == (Skill("book", "Book", "Books a desk.", ("office",)),)


def test_reads_a_sloppy_card():
    read = read_card(
        {
            "version": 2,
            "supported_interfaces": [7, {"url": f" {URL} ", "protocol_binding": "json-rpc"}],
            "capabilities": ["push_notifications"],
            "skills": [{"name": "Book", "tags": "office"}, None],
        }
    )
    assert (read.version, read.endpoint, read.push) == ("2", URL, True)
    assert read.skills == (Skill("Book", "Book", "", ("office",)),)


@pytest.mark.parametrize(
    ("read", "endpoint"),
    [
        (card(supportedInterfaces=[interface("0.3", url=f"{URL}/other")]), URL),
        (card_1_0(interface("1.0", url=f"{URL}/new"), interface("0.3")), URL),
        (card_1_0(interface("0.3", "GRPC", f"{URL}/grpc"), interface("1.0")), URL),
        (card_1_0(interface("1.0", "GRPC")), ""),
        (card(preferredTransport="REST"), URL),
        (card(url="FILL_ME_IN"), ""),
    ],
)
def test_endpoint(read, endpoint):
    assert read.endpoint == endpoint


@settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(any_object)
def test_any_object_can_be_read_and_checked(raw):
    for read in (read_card(raw), read_card({**raw_card(), **raw})):
        levels(inspect_card(read, probed=False, local=False))
        for credential in (Credential(), oauth(), Credential("Authorization")):
            levels(check_fit(read, credential, asynchronous=True))
        assert "{" not in repr(getattr(wanted_scheme(read), "token_url", ""))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_encodings(encoding):
    assert parse_card('{"name": "Café"}'.encode(encoding), "card.json").name == "Café"


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"{",
        b"[]",
        b"\xff\xfe\xfd",
        b'{"a": NaN}',
        b'{"a": 1e999}',
        b"[" * 100_000,
        b'{"a":' * 99 + b"1" + b"}" * 99,
    ],
    ids=lambda data: repr(data[:12]),
)
def test_refuses_what_is_not_a_json_object(data):
    with pytest.raises(Refusal, match=r"card\.json") as refusal:
        parse_card(data, "card.json")
    assert levels(refusal.value.findings) == ["error card-invalid"]


def test_unstorable_characters_are_replaced():
    assert parse_card(rb'{"\ud800": ["a\u0000"]}', "card.json").raw == {"\ufffd": ["a\ufffd"]}


def test_load_card(tmp_path):
    (tmp_path / "good").write_text(json.dumps(raw_card()))
    (tmp_path / "big").write_text(json.dumps(raw_card(description="x" * 2**20)))
    assert load_card(tmp_path / "good") == card()
    for name, code in {"big": "card-invalid", "absent": "card-unreachable", ".": "card-unreachable"}.items():
        with pytest.raises(Refusal) as refusal:
            load_card(tmp_path / name)
        assert [finding.code for finding in refusal.value.findings] == [code]
