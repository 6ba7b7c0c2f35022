"""An echo agent on fasta2a, Pydantic AI's server. Usage: fasta2a_agent.py PORT [inline]"""

import sys
from contextlib import asynccontextmanager

import uvicorn
from fasta2a import FastA2A, Worker
from fasta2a.broker import InMemoryBroker
from fasta2a.storage import InMemoryStorage


class Echo(Worker):
    async def run_task(self, params):
        artifacts = self.build_artifacts(f"echo: {params['message']['parts'][0]['text']}")
        await self.storage.update_task(params["id"], state="completed", new_artifacts=artifacts)

    async def cancel_task(self, params):
        raise NotImplementedError

    def build_message_history(self, history):
        return history

    def build_artifacts(self, result):
        return [{"artifact_id": "1", "parts": [{"text": result}]}]


class InlineBroker(InMemoryBroker):
    """Finishes a task before the reply is sent, for a caller that does not poll."""

    async def run_task(self, params):
        await self.worker.run_task(params)


def main(port, flavour=""):
    storage, broker = InMemoryStorage(), InlineBroker() if flavour == "inline" else InMemoryBroker()
    broker.worker = Echo(broker=broker, storage=storage)

    @asynccontextmanager
    async def lifespan(app):
        async with app.task_manager, broker.worker.run():
            yield

    app = FastA2A(
        storage=storage,
        broker=broker,
        name="echo",
        description="Repeats each message back to its sender.",
        url=f"http://127.0.0.1:{port}/",
        default_input_modes=["text/plain"],
        lifespan=lifespan,
    )
    uvicorn.run(app, host="127.0.0.1", port=int(port), log_level="warning")


if __name__ == "__main__":
    main(*sys.argv[1:])
