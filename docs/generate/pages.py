"""Every generated file, as it should be now."""

from pathlib import Path

from a2a_iac.report import html, markdown
from a2a_iac.report.document import Plan
from a2a_iac.report.terminal import plan_lines
from docs.generate import commands, manifests

ROOT = Path(__file__).parents[2]
MARK = "<!-- The rest is generated: run `make docs`. -->\n"


def pages(example: Plan) -> dict[Path, str]:
    found = {
        ROOT / "plan_output/example.plan.txt": "".join(f"{text}\n" for text, _ in plan_lines(example)),
        ROOT / "plan_output/example.plan.md": markdown.render(example),
        ROOT / "plan_output/example.plan.html": html.render(example),
    }
    for name, source in (("manifests.md", manifests), ("cli.md", commands)):
        path = ROOT / "docs" / name
        written = path.read_text(encoding="utf-8").partition(MARK)[0]
        found[path] = f"{written}{MARK}\n{source.reference_page()}"
    return found
