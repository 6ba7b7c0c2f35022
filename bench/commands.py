"""The commands other than plan and apply, and the Python interface, on a stack that is deployed."""

import json
from collections.abc import Iterator, Sequence

from bench.instance import expect_active, expect_message
from bench.manifests import Shape, message
from bench.markdown import print_method, print_runs
from bench.measure import Run, expect
from bench.product import Product, product

Timed = Iterator[tuple[str, Run]]


def _reading(tool: Product, agents: int) -> Timed:
    yield "export", tool.run("export", "exported", "-e", "dev")
    exported = "".join(path.read_text() for path in (tool.directory / "exported").rglob("*.yaml"))
    expect(exported.count("/card.json") == agents, "export did not write every agent")

    run = tool.run("status", "-e", "dev")
    expect(run.output.count("in sync") >= agents, "status did not find every agent in sync")
    yield "status", run

    run = tool.run("inventory", "-e", "dev", "--json")
    listed = [agent for agent in json.loads(run.output)["agents"] if agent["stack"]]
    expect(len(listed) == agents, "inventory did not list every agent")
    yield "inventory", run

    run = tool.run("verify", "-e", "dev", "--json")
    expect(json.loads(run.output)["summary"]["passed"] >= agents, "verify did not call every agent")
    yield "verify", run

    yield "doctor", tool.run("doctor", "-e", "dev")
    yield "diff, all different", tool.run("diff", "dev", "prod", "--detailed-exitcode", code=2)


def _switching(tool: Product, agents: int) -> Timed:
    for way, name in (("name", "agent_0"), ("address", "agent.agent-0")):
        yield f"disable, by {way}", tool.run("disable", name, "-e", "dev")
        expect_active(tool.instance, agents - 1)
        yield f"enable, by {way}", tool.run("enable", name, "-e", "dev")
        expect_active(tool.instance, agents)


def _python(tool: Product, agents: int) -> Timed:
    yield "Python: a no-change plan", tool.python("assert not stack.plan().changes")
    tool.declare(1)
    yield "Python: one field, `apply(plan())`", tool.python("assert stack.apply(stack.plan()).done")
    expect_message(tool.instance, message(1))


def _promoting(tool: Product, agents: int) -> Timed:
    yield "promote, saving the plan and its reports", tool.run("promote", "dev", "prod")
    expect((tool.directory / "plan_output" / "prod.plan.html").exists(), "promote saved no report")
    yield "promote --yes", tool.run("promote", "dev", "prod", "--yes")
    expect_active(tool.instances[1], agents)
    yield "diff, none different", tool.run("diff", "dev", "prod", "--detailed-exitcode")


def _destroying(tool: Product, agents: int) -> Timed:
    yield "destroy", tool.run("destroy", "--yes", "-e", "dev")
    left = tool.instance.rows("sn_aia_agent", agent_type="external") + tool.instance.rows("sys_alias")
    expect(not left, f"destroy left {len(left)} agents and aliases")


_GROUPS = {
    "read": _reading,
    "switch": _switching,
    "python": _python,
    "promote": _promoting,
    "destroy": _destroying,
}
GROUPS = tuple(_GROUPS)


def commands(sizes: Sequence[int], only: Sequence[str]) -> None:
    """The other commands, and the Python interface."""
    runs = []
    for agents in sizes:
        with product(Shape(agents), ("dev", "prod")) as tool:
            tool.apply_without_delays("-e", "dev")
            expect_active(tool.instance, agents)
            for group in (group for name, group in _GROUPS.items() if name in only):
                runs += [((name, agents), run) for name, run in group(tool, agents)]
    print_method()
    print_runs("Commands", ("Command", "Agents"), runs)
