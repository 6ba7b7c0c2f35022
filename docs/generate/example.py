"""The plan of the example manifests on an empty sandbox."""

import re
import shutil
from contextlib import chdir
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console
from rich.text import Text

from a2a_iac import connect
from a2a_iac.report.document import Plan
from a2a_iac.report.terminal import plan_lines


def example_plan(manifests: Path) -> Plan:
    with TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(manifests, "manifests", ignore=shutil.ignore_patterns(".a2a-iac"))
        with connect("manifests", "sandbox") as stack:
            return stack.plan()


def picture(plan: Plan) -> str:
    console = Console(record=True, width=118, file=StringIO())
    for text, colour in plan_lines(plan):
        console.print(Text(text, style=colour or ""))
    svg = console.export_svg(title="a2a-iac plan -e sandbox", unique_id="plan")
    # Rich links its font from a CDN, which a README's picture may not load.
    return re.sub(r"\s*@font-face \{.*?\}", "", svg, flags=re.DOTALL)
