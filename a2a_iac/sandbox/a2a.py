"""A2A 0.3 over JSON-RPC, as far as the sandbox's agents speak it."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .wire import Call, Reply, json_reply

Json = dict[str, Any]


class RpcError(Exception):
    def __init__(self, code: int, message: str, status: int = 200) -> None:
        super().__init__(message)
        self.code, self.status = code, status


@dataclass(frozen=True)
class Message:
    text: str
    context_id: str
    push: Json  # the caller's pushNotificationConfig, if any


def answer(call: Call, send: Callable[[Message], Json], get: Callable[[str], Json | None]) -> Reply:
    request = _object(call.json)
    envelope = {"jsonrpc": "2.0", "id": request.get("id")}
    params = _object(request.get("params"))
    try:
        if call.json is None:
            raise RpcError(-32700, "Parse error")
        if request.get("jsonrpc") != "2.0" or "method" not in request:
            raise RpcError(-32600, "Invalid Request")
        if request["method"] == "message/send":
            return json_reply(200, envelope | {"result": send(_message(params))})
        if request["method"] != "tasks/get":
            raise RpcError(-32601, "Method not found")
        if found := get(str(params.get("id", ""))):
            return json_reply(200, envelope | {"result": found})
        raise RpcError(-32001, "Task not found")
    except RpcError as error:
        return json_reply(error.status, envelope | {"error": {"code": error.code, "message": str(error)}})


def card(name: str, description: str, url: str, skills: list[Json]) -> Json:
    return {
        "protocolVersion": "0.3.0",
        "name": name,
        "description": description,
        "url": url,
        "preferredTransport": "JSONRPC",
        "version": "1.0.0",
        "capabilities": {"streaming": False, "pushNotifications": True},
        "defaultInputModes": ["text/plain"],
        "defaultOutputModes": ["text/plain"],
        "skills": skills,
    }


def submitted_task(task_id: str, context_id: str) -> Json:
    return {"kind": "task", "id": task_id, "contextId": context_id, "status": {"state": "submitted"}}


def completed_task(task_id: str, context_id: str, text: str) -> Json:
    parts = [{"kind": "text", "text": text}]
    message = {"kind": "message", "role": "agent", "messageId": f"{task_id}-reply", "parts": parts}
    return submitted_task(task_id, context_id) | {
        "status": {"state": "completed", "message": message},
        "artifacts": [{"artifactId": f"{task_id}-answer", "parts": parts}],
    }


def _message(params: Json) -> Message:
    message = _object(params.get("message"))
    parts = message.get("parts")
    if message.get("kind") != "message" or not message.get("messageId") or not isinstance(parts, list):
        raise RpcError(-32602, "Invalid params: a message needs kind, messageId and parts")
    return Message(
        " ".join(str(part["text"]) for part in parts if "text" in _object(part)),
        str(message.get("contextId") or uuid.uuid4().hex),
        _object(_object(params.get("configuration")).get("pushNotificationConfig")),
    )


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}
