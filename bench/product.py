"""a2a-iac, set up with its manifests, agents and instances."""

import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from a2a_iac.sandbox import Behaviour, Sandbox
from bench.agents import serving_agents
from bench.crowd import Crowded
from bench.instance import MODEL, warm_up
from bench.manifests import SECRETS, Shape, write_environment, write_manifests
from bench.measure import Run, expect, measure

PROGRAM = Path(sysconfig.get_path("scripts"), "a2a-iac")
_MOST_AT_ONCE = 4


@dataclass(frozen=True)
class Product:
    directory: Path
    shape: Shape
    origin: str
    instances: list[Sandbox]

    @property
    def instance(self) -> Sandbox:
        return self.instances[0]

    def run(self, *arguments: str, code: int = 0) -> Run:
        run = measure([PROGRAM, *arguments], self.directory, SECRETS, self.instances, code)
        expect(run.at_once <= _MOST_AT_ONCE, f"{arguments[0]} made {run.at_once} requests at once")
        return run

    def declare(self, revision: int) -> None:
        write_manifests(self.directory / "manifests", self.shape, self.origin, revision)

    def apply(self) -> Run:
        return self.run("apply", "--yes")

    def apply_without_delays(self, *arguments: str) -> Run:
        """To set the scene for other work. The time of this means nothing."""
        model = self.instance.behaviour
        delays = model.request_ms, model.read_ms, model.write_ms
        model.request_ms = model.read_ms = model.write_ms = 0
        try:
            return self.run("apply", "--yes", *arguments)
        finally:
            model.request_ms, model.read_ms, model.write_ms = delays

    def python(self, body: str) -> Run:
        """A whole program, in which `stack` is connected to the first environment."""
        program = self.directory / "program.py"
        program.write_text(f'import a2a_iac\nwith a2a_iac.connect(env="dev") as stack:\n    {body}\n')
        return measure([sys.executable, program.name], self.directory, SECRETS, self.instances)

    def empty_plan(self) -> Run:
        return self.run("plan", "--detailed-exitcode")


@contextmanager
def product(
    shape: Shape, environments: Sequence[str] = ("dev",), behaviour: Behaviour = MODEL, crowd: int = 0
) -> Iterator[Product]:
    """Each environment has an instance of its own, which holds `crowd` records of other people's."""
    with ExitStack() as stack:
        directory = Path(stack.enter_context(TemporaryDirectory(prefix="a2a-iac-bench-")))
        tool = Product(directory, shape, stack.enter_context(serving_agents(shape.large_cards)), [])
        for name in environments:
            instance = stack.enter_context(Crowded(replace(behaviour), crowd))
            warm_up(instance)
            write_environment(directory / "manifests", name, instance.url)
            tool.instances.append(instance)
        tool.declare(0)
        yield tool
