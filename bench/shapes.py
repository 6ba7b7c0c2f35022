"""The same agents, declared in other ways or on a fuller instance. Each shape differs from plain in one."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from bench.agents import LARGE_SKILLS
from bench.instance import active_agents, expect_active
from bench.manifests import Shape
from bench.markdown import print_method, print_runs
from bench.measure import median
from bench.product import Product, product

_CROWD = 50_000
_TITLES = {
    "plain": "One file, separate ACLs",
    "many-files": "A file for each agent",
    "shared-acl": "One shared ACL",
    "large-cards": f"Cards with {LARGE_SKILLS} skills, 50 kB",
    "crowded": f"Among {_CROWD:,} other records",
}
SHAPES = tuple(_TITLES)


def shaped(name: str, agents: int) -> AbstractContextManager[Product]:
    shape = Shape(
        agents,
        file_each=name == "many-files",
        shared_acl=name == "shared-acl",
        large_cards=name == "large-cards",
    )
    return product(shape, crowd=_CROWD if name == "crowded" else 0)


def shapes(sizes: Sequence[int], only: Sequence[str], repeat: int, quick: bool) -> None:
    """Plan and apply on manifests and instances of other shapes."""
    runs = []
    for agents in sizes:
        for name in only:
            with shaped(name, agents) as tool:
                others = len(active_agents(tool.instance))
                work = {"First plan": tool.run("plan", "--detailed-exitcode", code=2)}
                if quick:
                    work["First apply, no delays"] = tool.apply_without_delays()
                else:
                    work["First apply"] = tool.apply()
                expect_active(tool.instance, others + agents)
                work["No-change plan"] = median(tool.empty_plan, repeat)
            runs += [((_TITLES[name], title, agents), run) for title, run in work.items()]
    print_method()
    print_runs("Shapes", ("Shape", "Work", "Agents"), runs)
