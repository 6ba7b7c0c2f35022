"""An echo workflow on Agno, served under /a2a/workflows/echo. Usage: agno_agent.py PORT"""

import sys

import uvicorn
from agno.os import AgentOS
from agno.workflow import Step, StepOutput, Workflow


def echo(step_input):
    return StepOutput(content=f"echo: {step_input.input}")


def main(port):
    workflow = Workflow(
        id="echo",
        name="echo",
        description="Repeats each message back to its sender.",
        steps=[Step(name="echo", executor=echo)],
        telemetry=False,
    )
    app = AgentOS(workflows=[workflow], a2a_interface=True, telemetry=False).get_app()
    uvicorn.run(app, host="127.0.0.1", port=int(port), log_level="warning")


if __name__ == "__main__":
    main(*sys.argv[1:])
