"""Several calls in one request, through the Batch API."""

import json
from base64 import b64decode, b64encode
from collections.abc import Sequence
from typing import Any

from a2a_iac.servicenow.calls import Call, Reply, interpret
from a2a_iac.servicenow.wire import Wire, is_out_of_scope

# Whether an item's own transaction scope counts is not established, so batches are for global writes only.
_URL = "/api/now/v1/batch?sysparm_transaction_scope=global"
_HEADERS = [{"name": name, "value": "application/json"} for name in ("Accept", "Content-Type")]


def send_together(wire: Wire, calls: Sequence[Call]) -> list[Reply]:
    """Replies in the order of the calls. The instance may run them in any order."""
    if len(calls) == 1:
        return [wire.send(calls[0])]
    body = {"batch_request_id": "a2a-iac", "rest_requests": [_item(n, call) for n, call in enumerate(calls)]}
    outer = wire.send(Call("POST", _URL, body, secret=any(call.secret for call in calls), batch=True))
    if outer.state != "done":
        return [outer] * len(calls)
    served = {str(item.get("id")): item for item in outer.result["serviced_requests"] or ()}
    replies = [_reply(call, served.get(str(n))) for n, call in enumerate(calls)]
    # Scopes are set for each API. Sent alone, such a call is refused with its cause and cure.
    return [
        wire.send(call) if is_out_of_scope(reply) else reply
        for call, reply in zip(calls, replies, strict=True)
    ]


def _item(number: int, call: Call) -> dict[str, Any]:
    item = {"id": str(number), "method": call.method, "url": call.url, "headers": _HEADERS}
    if call.body is not None:
        item["body"] = b64encode(json.dumps(call.body).encode()).decode()
    return item


def _reply(call: Call, item: dict[str, Any] | None) -> Reply:
    if item is None:
        # The item that was running at the cut-off is listed as unserviced, though it may have been applied.
        return Reply("unknown", message="the batch was cut short")
    try:
        headers = {header["name"].lower(): str(header["value"]) for header in item.get("headers") or ()}
        return interpret(call, int(item["status_code"]), headers, b64decode(item.get("body") or ""))
    except (KeyError, TypeError, ValueError):
        return Reply("unknown", message="the batch's answer is malformed")
