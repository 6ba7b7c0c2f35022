"""The external agents: any NAME has a card at /NAME/card.json, and repeats what is sent to /NAME/."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from a2a_iac.sandbox import Call, a2a
from a2a_iac.sandbox.server import LoopbackServer
from a2a_iac.sandbox.wire import json_reply

ANSWER_MS = 80
LARGE_SKILLS = 20


def card(origin: str, name: str, large: bool = False) -> a2a.Json:
    description = f"Answers questions about passwords, laptops and access requests for the team of {name}."
    skills = [_skill(n, 40 if large else 1) for n in range(LARGE_SKILLS if large else 2)]
    return a2a.card(name, description, f"{origin}/{name}/", skills)


def _skill(number: int, examples: int) -> a2a.Json:
    return {
        "id": f"topic-{number}",
        "name": f"Topic {number}",
        "description": f"Finds the policy on topic {number}, and explains what it means for an employee.",
        "tags": ["policy", f"topic{number}"],
        "examples": [
            f"What does section {n} of the policy on topic {number} ask of me?" for n in range(examples)
        ],
    }


def _repeat(message: a2a.Message) -> a2a.Json:
    return a2a.completed_task("task", message.context_id, f"You said: {message.text}")


@contextmanager
def serving_agents(large_cards: bool) -> Iterator[str]:
    """Gives the origin. It is not the instance's, so that cards do not count as requests to that."""

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        call = Call(request.method, scope["path"], {}, {}, await request.body(), origin)
        await asyncio.sleep(ANSWER_MS / 1000)
        if call.method == "POST":
            reply = a2a.answer(call, _repeat, lambda _: None)
        elif call.path.endswith("/card.json"):
            reply = json_reply(200, card(origin, call.path.split("/")[1], large_cards))
        else:
            reply = json_reply(405, {})
        await Response(reply.body, reply.status, reply.headers)(scope, receive, send)

    server = LoopbackServer(app, 0)
    origin = f"http://127.0.0.1:{server.port}"
    try:
        yield origin
    finally:
        server.stop()
