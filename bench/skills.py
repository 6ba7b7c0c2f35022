"""One agent whose card has very many skills, all of which get a new id and name."""

import json
from collections.abc import Sequence

import yaml

from bench.agents import card
from bench.manifests import Shape
from bench.markdown import print_method, print_runs
from bench.product import Product, product


def skills(sizes: Sequence[int]) -> None:
    """The plan that renames every skill of one card."""
    runs = []
    for count in sizes:
        with product(Shape(1)) as tool:
            _declare(tool, count, "old")
            tool.apply_without_delays()
            _declare(tool, count, "new")
            runs.append((("Plan", count), tool.run("plan", "--detailed-exitcode", code=2)))
    print_method()
    print_runs("Renamed skills", ("Work", "Skills"), runs)


def _declare(tool: Product, count: int, label: str) -> None:
    root = tool.directory / "manifests"
    listed = [
        {"id": f"{label}-{n}", "name": f"{label} {n}", "description": f"Topic {n}", "tags": []}
        for n in range(count)
    ]
    (root / "card.json").write_text(json.dumps(card(tool.origin, "agent_0") | {"skills": listed}))
    stack = yaml.safe_load((root / "stack.yaml").read_text())
    stack["agents"]["agent-0"]["provider"]["card_file"] = "card.json"
    (root / "stack.yaml").write_text(yaml.safe_dump(stack))
