from pathlib import Path
from typing import Annotated

from typer import Option

from a2a_iac.cli import options as o
from a2a_iac.cli.output import reporting


def inventory(
    csv: Annotated[Path | None, Option("--csv", metavar="FILE", help="Also write it as CSV.")] = None,
    html: Annotated[Path | None, Option("--html", metavar="FILE", help="Also write it as one page.")] = None,
    manifests: o.Manifests = o.MANIFESTS,
    env: o.Env = None,
    var: o.Vars = None,
    policy: o.Policy = None,
    as_json: o.Json = False,
    out_dir: o.Unused = None,
    verbose: o.Verbose = False,
) -> None:
    """List everything A2A on the instance, whoever made it. Exits 1 if a policy is broken."""
    with reporting(as_json, verbose) as out, out.connect(manifests, env, var, policy=policy) as stack:
        from a2a_iac.report.inventory import inventory_lines

        found = stack.inventory()
        out.lines(inventory_lines(found))
        out.result(found)
        for path, render in ((csv, found.as_csv), (html, found.as_html)):
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(render(), encoding="utf-8", newline="")
