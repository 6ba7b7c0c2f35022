import json

import httpx
import pytest

from a2a_iac.sandbox import Fault, Sandbox
from a2a_iac.sandbox.latency import Workers

TABLE = "sn_aia_external_agent_provider"
BODIES = [{"name": name} for name in "abc"]


def stored(sb):
    return "".join(row["name"] for row in sb.rows(TABLE))


def on_b(fault):
    return lambda call: fault if call.in_batch and call.json["name"] == "b" else None


def test_a_batch_is_logged_write_by_write(sb, rest):
    seen = []
    sb.after_write = lambda write: seen.append((write.values["name"], stored(sb)))
    sb.behaviour.batch_reversed = True
    reply = rest.batch(TABLE, *BODIES).json()
    assert (reply["batch_request_id"], reply["unserviced_requests"]) == ("7", [])
    assert seen == [("c", "c"), ("b", "cb"), ("a", "cba")]
    assert [(request.batch_items, request.had_cookies) for request in sb.requests] == [(3, False)]
    assert sb.peak_concurrency == 1


def test_a_batch_can_be_off_or_malformed(sb, rest):
    assert rest.send("POST", "/api/now/v1/batch", json={"rest_requests": [{"id": 1}]}).status_code == 400
    sb.behaviour.batch = False
    assert rest.batch(TABLE, *BODIES).status_code == 400


def test_a_slow_batch_is_cut_off(sb, rest):
    sb.behaviour.write_ms, sb.behaviour.batch_cutoff_seconds = 2, 0.003
    assert rest.batch(TABLE, *BODIES).json()["unserviced_requests"] == ["1", "2"]
    assert stored(sb) == "a"


@pytest.mark.parametrize(("applied", "rows"), [(False, "a"), (True, "ab")])
def test_an_unserviced_item_may_have_run(sb, rest, applied, rows):
    sb.fault = on_b(Fault.unserviced(applied))
    assert rest.batch(TABLE, *BODIES).json()["unserviced_requests"] == ["1", "2"]
    assert stored(sb) == rows


def test_a_lost_reply_leaves_its_write_behind(sb, rest, caplog):
    sb.fault = on_b(Fault.lose_reply())
    with pytest.raises(httpx.TransportError):
        rest.batch(TABLE, *BODIES)
    assert (stored(sb), len(sb.writes)) == ("ab", 2)
    assert not [record for record in caplog.records if record.levelname == "ERROR"]


def test_replies_that_mislead(sb, rest):
    def under(fault):
        sb.fault = lambda call: fault
        return rest.call("POST", TABLE, {"name": "a"})

    assert under(Fault.status(429, retry_after=3)).headers["Retry-After"] == "3"
    assert "Hibernating" in under(Fault.html()).raise_for_status().text
    assert "error" in under(Fault.error_in_200()).raise_for_status().json()
    assert under(Fault.dropped_202()).status_code == 202
    assert under(Fault.unserviced()).status_code == 503
    assert rest.batch(TABLE, *BODIES).json()["unserviced_requests"] == ["0", "1", "2"]
    assert stored(sb) == ""
    with pytest.raises(json.JSONDecodeError):
        under(Fault.cut_off_json()).json()
    assert stored(sb) == "a"


def test_an_error_in_a_hook_reaches_the_test():
    with pytest.raises(ZeroDivisionError), Sandbox() as sb:
        sb.after_write = lambda write: 1 / 0
        url = f"{sb.url}/api/now/table/{TABLE}"
        httpx.post(url, json={}, auth=("admin", "sandbox"), trust_env=False, verify=False)


def test_a_fifth_call_waits_for_a_worker():
    workers = Workers()
    assert [workers.book(100, 10) for _ in range(5)] == [110, 110, 110, 110, 120]
