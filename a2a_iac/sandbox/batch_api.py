"""The Batch API's envelope."""

import base64
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl, unquote

from .wire import Call, Refusal, Reply, json_reply


@dataclass(frozen=True)
class Item:
    id: str
    call: Call
    exclude_headers: bool


def batch_items(call: Call) -> list[Item]:
    try:
        return [_item(call, request) for request in call.json["rest_requests"]]
    except (KeyError, TypeError, ValueError, AttributeError):
        detail = "Each of rest_requests needs an id, a method and a url; a body must be base64"
        raise Refusal(400, "Invalid batch request", detail) from None


def _item(batch: Call, request: dict[str, Any]) -> Item:
    path, _, query = request["url"].partition("?")
    call = Call(
        request["method"].upper(),
        "/" + unquote(path).lstrip("/"),
        dict(parse_qsl(query, keep_blank_values=True)),
        {header["name"].lower(): str(header["value"]) for header in request.get("headers") or ()},
        base64.b64decode(request.get("body") or "", validate=True),
        batch.origin,
        in_batch=True,
    )
    return Item(str(request["id"]), call, request.get("exclude_response_headers") in (True, "true"))


def batch_reply(call: Call, items: list[Item], replies: list[Reply], milliseconds: int) -> Reply:
    """The items beyond the last reply are listed as unserviced."""
    phrases = {status.value: status.phrase for status in HTTPStatus}
    serviced = [
        {
            "id": item.id,
            "status_code": reply.status,
            "status_text": phrases.get(reply.status, ""),
            "headers": [
                {"name": k, "value": v} for k, v in reply.headers.items() if not item.exclude_headers
            ],
            "execution_time": milliseconds // len(replies),
            **({"body": base64.b64encode(reply.body).decode()} if reply.body else {}),
        }
        for item, reply in zip(items, replies, strict=False)
    ]
    content = {
        "batch_request_id": str(call.json.get("batch_request_id", "")),
        "serviced_requests": serviced,
        "unserviced_requests": [item.id for item in items[len(replies) :]],
    }
    return json_reply(200, content)
