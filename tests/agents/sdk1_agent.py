"""An echo agent on a2a-sdk 1.x. Usage: sdk1_agent.py PORT pure|dual|noversion [HEADER VALUE]"""

import sys

import uvicorn
from a2a.helpers import new_task_from_user_message, new_text_part
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse

# The SDK advertises 0.3 for an interface with no version, and still serves only 1.0.
VERSIONS = {"pure": ["1.0"], "dual": ["1.0", "0.3"], "noversion": [""]}


class Echo(AgentExecutor):
    async def execute(self, context, event_queue):
        task = new_task_from_user_message(context.message)
        await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        reply = new_text_part(f"echo: {context.get_user_input()}")
        await updater.complete(updater.new_agent_message([reply]))

    async def cancel(self, context, event_queue):
        raise NotImplementedError


def guarded(app, header, value):
    """Calls need the header; the card stays public."""

    async def guard(scope, receive, send):
        allowed = (
            scope.get("method") != "POST" or (header.lower().encode(), value.encode()) in scope["headers"]
        )
        await (app if allowed else PlainTextResponse("Unauthorized", 401))(scope, receive, send)

    return guard


def main(port, flavour, *required):
    card = AgentCard(
        name="echo",
        description="Repeats each message back to its sender.",
        version="1.0.0",
        supported_interfaces=[
            AgentInterface(
                url=f"http://127.0.0.1:{port}/", protocol_binding="JSONRPC", protocol_version=version
            )
            for version in VERSIONS[flavour]
        ],
        capabilities=AgentCapabilities(streaming=False),
        default_input_modes=["text/plain"],
        default_output_modes=["text/plain"],
        skills=[AgentSkill(id="echo", name="Echo", description="Repeats a message.", tags=["echo"])],
    )
    handler = DefaultRequestHandler(agent_executor=Echo(), task_store=InMemoryTaskStore(), agent_card=card)
    rpc = create_jsonrpc_routes(handler, "/", enable_v0_3_compat=flavour == "dual")
    app = Starlette(routes=[*create_agent_card_routes(card), *rpc])
    uvicorn.run(
        guarded(app, *required) if required else app, host="127.0.0.1", port=int(port), log_level="warning"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
