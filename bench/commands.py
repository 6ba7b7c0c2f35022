"""The commands other than plan and apply, on a stack that is deployed to two instances."""

import json
from collections.abc import Iterator, Sequence

from bench.instance import expect_active
from bench.manifests import Shape
from bench.markdown import print_method, print_runs
from bench.measure import Run, expect
from bench.product import Product, product


def commands(sizes: Sequence[int]) -> None:
    """export, diff, promote, status, inventory, verify, doctor and destroy."""
    runs = []
    for agents in sizes:
        with product(Shape(agents), ("dev", "prod")) as tool:
            runs += [((name, agents), run) for name, run in _each_command(tool, agents)]
    print_method()
    print_runs("Commands", ("Command", "Agents"), runs)


def _each_command(tool: Product, agents: int) -> Iterator[tuple[str, Run]]:
    dev, prod = tool.instances
    tool.run("apply", "--yes", "-e", "dev")
    expect_active(dev, agents)

    yield "export", tool.run("export", "exported", "-e", "dev")
    exported = "".join(path.read_text() for path in (tool.directory / "exported").rglob("*.yaml"))
    expect(exported.count("/card.json") == agents, "export did not write every agent")

    run = tool.run("status", "-e", "dev")
    expect(run.output.count("in sync") >= agents, "status did not find every agent in sync")
    yield "status", run

    run = tool.run("inventory", "-e", "dev")
    expect(f"Agents: {agents}," in run.output, "inventory did not list every agent")
    yield "inventory", run

    run = tool.run("verify", "-e", "dev", "--json")
    expect(json.loads(run.output)["summary"]["passed"] >= agents, "verify did not call every agent")
    yield "verify", run

    yield "doctor", tool.run("doctor", "-e", "dev")
    yield "diff, all different", tool.run("diff", "dev", "prod", "--detailed-exitcode", code=2)

    yield "promote, saving the plan and its reports", tool.run("promote", "dev", "prod")
    expect((tool.directory / "plan_output" / "prod.plan.html").exists(), "promote saved no report")
    yield "promote --yes", tool.run("promote", "dev", "prod", "--yes")
    expect_active(prod, agents)

    yield "diff, none different", tool.run("diff", "dev", "prod", "--detailed-exitcode")

    yield "destroy", tool.run("destroy", "--yes", "-e", "dev")
    left = dev.rows("sn_aia_agent", agent_type="external") + dev.rows("sys_alias")
    expect(not left, f"destroy left {len(left)} agents and aliases")
