"""An echo agent on Google ADK's `to_a2a()`, with no model. Usage: adk_agent.py PORT"""

import os
import sys

import uvicorn
from google.adk.a2a.utils.agent_to_a2a import to_a2a
from google.adk.agents import BaseAgent
from google.adk.events import Event
from google.genai.types import Content, Part


class Echo(BaseAgent):
    async def _run_async_impl(self, context):
        text = "".join(part.text or "" for part in context.user_content.parts)
        reply = Content(role="model", parts=[Part(text=f"echo: {text}")])
        yield Event(author=self.name, invocation_id=context.invocation_id, content=reply)


def stay_on_loopback(event, arguments):
    """Exit, so that tests fail, if a release of ADK calls out. It might swallow an exception."""
    if event == "socket.connect" or (event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1"):
        print(f"unexpected network use: {event} {arguments}", file=sys.stderr, flush=True)
        os._exit(1)


def main(port):
    sys.addaudithook(stay_on_loopback)
    agent = Echo(name="echo", description="Repeats each message back to its sender.")
    app = to_a2a(agent, host="127.0.0.1", port=int(port))
    uvicorn.run(app, host="127.0.0.1", port=int(port), log_level="warning")


if __name__ == "__main__":
    main(*sys.argv[1:])
