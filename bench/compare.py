"""a2a-iac beside OpenTofu, on the same work."""

from collections.abc import Sequence
from functools import partial
from itertools import count
from pathlib import Path

from bench import targets
from bench.instance import expect_active, expect_message
from bench.manifests import Shape, message
from bench.markdown import print_method, print_runs
from bench.measure import Run, expect, measure, median
from bench.opentofu import OpenTofu, opentofu
from bench.product import PROGRAM, Product, product

_REPOSITORY = Path(__file__).parent.parent
# Beyond this OpenTofu takes many minutes.
_MOST_FOR_OPENTOFU = 100


def compare(sizes: Sequence[int], alone: bool, tofu: Path, repeat: int, quick: bool) -> None:
    """a2a-iac beside OpenTofu, and both against the targets."""
    hint = f"micromamba create -y -p {tofu} -c conda-forge opentofu terraform-provider-restapi"
    expect(alone or (tofu / "bin" / "tofu").exists(), f"no OpenTofu in {tofu}. Pass --alone, or run: {hint}")
    local = {
        name: median(partial(measure, [PROGRAM, name], _REPOSITORY, {}), repeat)
        for name in (targets.HELP, targets.VALIDATE)
    }
    ours: dict[tuple[str, int], Run] = {}
    theirs: dict[tuple[str, int], Run] = {}
    for agents in sizes:
        with product(Shape(agents)) as tool:
            if quick and agents > _MOST_FOR_OPENTOFU:
                tool.apply_without_delays()
                ours |= _later_work(tool, agents, repeat)
            else:
                ours |= _work(tool, agents, repeat)
        if not alone and agents <= _MOST_FOR_OPENTOFU:
            with opentofu(tofu, agents) as peer:
                theirs |= _work(peer, agents, repeat)
    print_method()
    print_runs("a2a-iac", ("Work", "Agents"), ours.items())
    print_runs("OpenTofu", ("Work", "Agents"), theirs.items())
    targets.print_ratios(ours, theirs)
    targets.print_limits(ours, local)


def _work(tool: Product | OpenTofu, agents: int, repeat: int) -> dict[tuple[str, int], Run]:
    return {(targets.FIRST_APPLY, agents): tool.apply()} | _later_work(tool, agents, repeat)


def _later_work(tool: Product | OpenTofu, agents: int, repeat: int) -> dict[tuple[str, int], Run]:
    revisions = count(1)

    def change_one_field() -> Run:
        revision = next(revisions)
        tool.declare(revision)
        run = tool.apply()
        expect_message(tool.instance, message(revision))
        expect_active(tool.instance, agents)
        return run

    expect_active(tool.instance, agents)
    empty = median(tool.empty_plan, repeat)
    expect(not empty.writes, "a plan wrote to the instance")
    return {
        (targets.EMPTY_PLAN, agents): empty,
        (targets.ONE_FIELD, agents): median(change_one_field, repeat),
    }
