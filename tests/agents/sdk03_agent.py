"""An echo agent on a2a-sdk 0.3, which answers in an artifact. Usage: sdk03_agent.py PORT"""

import sys

import uvicorn
from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentSkill, Part, TextPart
from a2a.utils import new_task


class Echo(AgentExecutor):
    async def execute(self, context, event_queue):
        task = new_task(context.message)
        await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        await updater.add_artifact([Part(TextPart(text=f"echo: {context.get_user_input()}"))])
        await updater.complete()

    async def cancel(self, context, event_queue):
        raise NotImplementedError


def main(port):
    card = AgentCard(
        name="echo",
        description="Repeats each message back to its sender.",
        version="1.0.0",
        url=f"http://127.0.0.1:{port}/",
        capabilities=AgentCapabilities(streaming=False),
        default_input_modes=["text/plain"],
        default_output_modes=["text/plain"],
        skills=[AgentSkill(id="echo", name="Echo", description="Repeats a message.", tags=["echo"])],
    )
    app = A2AStarletteApplication(card, DefaultRequestHandler(Echo(), InMemoryTaskStore())).build()
    uvicorn.run(app, host="127.0.0.1", port=int(port), log_level="warning")


if __name__ == "__main__":
    main(*sys.argv[1:])
