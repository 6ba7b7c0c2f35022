"""External agents to point the sandbox at: any number of them, each repeating what it is told."""

import asyncio
import re
import uuid
from urllib.parse import quote

from . import a2a
from .instance import Instance
from .wire import Call, Reply, html_reply, json_reply

PREFIX = "/demo/"
_PATH = re.compile(r"/demo/(?:(?P<name>[^/]+)/)??(?P<card>\.well-known/agent-card\.json)?")
_TASKS_KEPT = 1000

_DESCRIPTION = (
    "Repeats a text message back word for word. Use it to check that a request reaches an external "
    "A2A agent and that the reply comes back unchanged."
)
_SKILLS: list[a2a.Json] = [
    {
        "id": "echo",
        "name": "Echo a message",
        "description": "Returns the text that it was sent, so that both can be compared.",
        "tags": ["echo", "test"],
        "examples": ["Say hello"],
    },
    {
        "id": "check-connection",
        "name": "Check the connection",
        "description": "Answers at once, which shows that the endpoint is reachable and speaks A2A.",
        "tags": ["health", "test"],
        "examples": ["Are you there?"],
    },
]


class DemoAgents:
    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        self._tasks: dict[str, a2a.Json] = {}

    async def serve(self, call: Call) -> Reply:
        match = _PATH.fullmatch(call.path)
        if not match:
            return html_reply(404, "Not Found")
        if call.method != ("GET" if match["card"] else "POST"):
            return html_reply(405, "Method Not Allowed")
        if not match["card"]:
            return a2a.answer(call, self._send, self._tasks.get)
        await asyncio.sleep(self._instance.behaviour.card_ms / 1000)
        url = call.origin + PREFIX + (f"{quote(match['name'])}/" if match["name"] else "")
        return json_reply(200, a2a.card(match["name"] or "demo_agent", _DESCRIPTION, url, _SKILLS))

    def _send(self, message: a2a.Message) -> a2a.Json:
        task = a2a.completed_task(uuid.uuid4().hex, message.context_id, f"You said: {message.text}")
        self._tasks[task["id"]] = task
        if len(self._tasks) > _TASKS_KEPT:
            del self._tasks[next(iter(self._tasks))]
        return task
