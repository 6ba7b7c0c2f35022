import json

import pytest

from a2a_iac.cards.rpc import probe, send, url_answers
from tests.cards.samples import card, card_1_0, interface, levels

AUTH = {"Authorization": "Bearer hush-hush"}


def result(value):
    return 200, {"jsonrpc": "2.0", "id": "1", "result": value}


def failure(code, message="no"):
    return 200, {"jsonrpc": "2.0", "id": "1", "error": {"code": code, "message": message}}


def message(text, role="agent"):
    return {"kind": "message", "role": role, "parts": [{"kind": "text", "text": text}]}


def task(state, text=None, **rest):
    status = {"state": state, **({"message": message(text)} if text else {})}
    return result({"kind": "task", "id": "t1", "status": status, **rest})


def script(site, *replies):
    """Answer with each in turn, then repeat the last."""
    site.routes["/"] = lambda _: replies[min(len(site.requests), len(replies)) - 1]


def serve(site, methods, otherwise):
    site.routes["/"] = lambda request: methods.get(json.loads(request.body)["method"], otherwise)


UNKNOWN, CRASH = failure(-32601), (500, b"Internal Server Error")


@pytest.mark.parametrize(
    ("methods", "otherwise", "expected"),
    [
        ({"tasks/get": failure(-32001)}, UNKNOWN, []),
        ({"message/send": failure(-32602)}, UNKNOWN, []),
        ({"message/send": failure(-32602)}, (404, b""), []),
        ({"message/send": CRASH}, UNKNOWN, ["warning protocol-version"]),
        ({"message/send": []}, UNKNOWN, ["warning protocol-version"]),
        ({"GetTask": failure(-32001)}, UNKNOWN, ["error protocol-version"]),
        ({}, UNKNOWN, ["error transport"]),
        ({"initialize": result({"serverInfo": {}})}, failure(-32602), ["error transport"]),
        ({}, failure(-32603, "hush-hush"), ["warning protocol-version"]),
        ({}, (307, b"", {"Location": "/hush-hush"}), ["error endpoint-redirect"]),
        ({}, (403, b"hush-hush"), ["error auth-mismatch"]),
        ({}, (200, b"<html>"), ["error transport"]),
        ({}, (404, {"error": {"code": 404}}), ["error transport"]),
    ],
)
def test_probe(http, site, methods, otherwise, expected):
    serve(site, methods, otherwise)
    found = probe(http, site.url, AUTH, authenticated=True)
    assert levels(found) == expected and "hush" not in repr(found)
    assert not any("message" in json.loads(request.body)["params"] for request in site.requests)


def test_one_call_settles_an_ordinary_agent(http, site):
    script(site, failure(-32001))
    langgraph = card(url=site.url, protocolVersion=None, supportedInterfaces=[interface("1.0", url=site.url)])
    assert probe(http, site.url, {}, authenticated=True, card=langgraph) == []
    assert [request.headers["A2A-Version"] for request in site.requests] == [None]


@pytest.mark.parametrize(
    ("code", "passed", "warned"), [(-32603, True, 0), (-32004, True, 1), (-32003, False, 0)]
)
def test_an_async_agent_is_asked_about_push(http, site, code, passed, warned):
    serve(site, {"message/send": task("working"), "tasks/get": task("completed", "pong")}, failure(code))
    outcome = send(http, site.url, {}, "ping", wait=True)
    assert (outcome.passed, len(outcome.warnings)) == (passed, warned)


def test_1_0_calls_repeat_the_tenant(http, site):
    script(site, result({"message": message("pong", "ROLE_AGENT")}))
    offer = card_1_0({**interface("1.0", url=site.url), "tenant": "hr"})
    assert send(http, site.url, {}, "ping", "pong", card=offer, versions=("0.3", "1.0")).passed
    assert [json.loads(request.body)["params"]["tenant"] for request in site.requests] == ["hr"]


def test_no_connection(http, dead_url):
    assert levels(probe(http, dead_url, {}, authenticated=True)) == ["error card-unreachable"]
    outcome = send(http, dead_url, {}, "hi")
    assert (outcome.passed, outcome.status) == (False, 0)
    assert url_answers(http, dead_url)


@pytest.mark.parametrize(
    ("reply", "passed", "detail"),
    [
        (result(message("PONG")), True, "in the message"),
        (task("completed", "pong hush-hush"), True, "in the status message"),
        (task("input-required", "which pong?"), True, "more input"),
        (task("input-required"), False, "no text"),
        (task("completed", history=[message("pong", "user")]), False, "no text"),
        (task("completed", "x" * 190 + "hush-hush", history=[message("pong", "user")]), False, "expected"),
        (task("working", "pong"), False, "still working"),
        *[
            (task(state, "pong"), False, state)
            for state in ("failed", "rejected", "canceled", "auth-required")
        ],
        (result({"task": {}}), False, "neither"),
        (failure(-32603, "bad key hush-hush"), False, "-32603"),
        ((401, {"error": {"message": "Bearer hush-hush"}}), False, "401"),
        ((307, b"", {"Location": "/"}), False, "redirect"),
        (task("completed", "pong" * 2**18), False, "1 MB"),
        ((200, b"[" * 100_000), False, "not JSON-RPC"),
    ],
)
def test_send(http, site, reply, passed, detail):
    script(site, reply)
    outcome = send(http, site.url, AUTH, "ping", "pong")
    assert (outcome.passed, outcome.status, outcome.warnings) == (passed, reply[0], ())
    assert detail in outcome.detail and "hush" not in repr(outcome)
    assert len(site.requests) == 1


def test_text_only_in_artifacts_is_a_warning(http, site):
    script(site, task("completed", artifacts=[{"parts": [{"text": "po"}, {"text": "ng"}]}]))
    outcome = send(http, site.url, {}, "ping", "pong")
    assert (outcome.passed, outcome.text, len(outcome.warnings)) == (True, "pong", 1)


def test_waiting_polls_the_task(http, site):
    script(site, task("submitted"), task("working"), task("completed", "pong"))
    assert send(http, site.url, {}, "ping", "pong", wait=True, callback_url=f"{site.url}/hook").passed
    first, *polls = (json.loads(request.body) for request in site.requests)
    assert first["params"]["configuration"]["pushNotificationConfig"] == {"url": f"{site.url}/hook"}
    assert first["params"]["configuration"]["blocking"] is False
    assert [(poll["method"], poll["params"]) for poll in polls] == [("tasks/get", {"id": "t1"})] * 2


def test_waiting_ends(http, site):
    script(site, task("working"))
    outcome = send(http, site.url, {}, "ping", wait=True, timeout=0.3)
    assert not outcome.passed and "time" in outcome.detail


@pytest.mark.parametrize(
    ("statuses", "answers"),
    [
        *[([status], True) for status in (200, 401, 405)],
        *[([status], False) for status in (302, 410, 500)],
        ([404, 400], True),
        ([501, 200], True),
        ([404, 404], False),
    ],
)
def test_url_answers(http, site, statuses, answers):
    script(site, *[(status, b"") for status in statuses])
    assert (url_answers(http, site.url) is None) == answers
    assert [request.method for request in site.requests] == ["GET", "POST"][: len(statuses)]
