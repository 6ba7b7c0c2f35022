from pathlib import Path
from typing import Annotated

from typer import Argument

from a2a_iac.cli import options as o
from a2a_iac.cli.output import reporting


def request_change(
    saved: Annotated[Path, Argument(metavar="PLAN", help="A saved <env>.plan.json.")],
    manifests: o.Manifests = o.MANIFESTS,
    env: o.Env = None,
    var: o.Vars = None,
    policy: o.Policy = None,
    as_json: o.Json = False,
    out_dir: o.Unused = None,
    verbose: o.Verbose = False,
) -> None:
    """Open a change request for a saved plan, and print its number."""
    with reporting(as_json, verbose) as out, out.connect(manifests, env, var, policy=policy) as stack:
        requested = out.result(stack.request_change(saved))
        if requested.number is None:
            out.aside("The plan writes nothing, so it needs no change request.")
            return
        out.aside(f"{'Opened' if requested.created else 'Found'}, in {requested.state}: {requested.link}")
        out.line(requested.number)
