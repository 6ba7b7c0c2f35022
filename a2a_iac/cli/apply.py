from pathlib import Path
from typing import Annotated

from typer import Argument

from a2a_iac.cli import options as o
from a2a_iac.cli.output import reporting


def apply(
    saved: Annotated[
        Path | None, Argument(metavar="[PLAN]", help="A saved <env>.plan.json. Without one, plan first.")
    ] = None,
    manifests: o.Manifests = o.MANIFESTS,
    env: o.Env = None,
    var: o.Vars = None,
    only: o.Only = None,
    yes: o.Yes = False,
    allow_delete: o.AllowDelete = False,
    lock_timeout: o.LockTimeout = 0,
    change: o.Change = None,
    policy: o.Policy = None,
    trust: o.Trust = None,
    as_json: o.Json = False,
    out_dir: o.OutDir = o.OUT_DIR,
    verbose: o.Verbose = False,
) -> None:
    """Make the instance match the manifests, or carry out a saved plan."""
    with (
        reporting(as_json, verbose) as out,
        out.connect(manifests, env, var, out_dir, policy=policy, trust=trust) as stack,
    ):
        out.ended(
            stack.apply(
                saved,
                only=only or (),
                allow_delete=allow_delete,
                lock_timeout=lock_timeout,
                change=change,
                ask=not yes,
            )
        )
