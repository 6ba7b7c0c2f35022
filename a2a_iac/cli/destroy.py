from typing import Annotated

from typer import Option

from a2a_iac.cli import options as o
from a2a_iac.cli.output import reporting


def destroy(
    manifests: o.Manifests = o.MANIFESTS,
    env: o.Env = None,
    var: o.Vars = None,
    only: Annotated[
        list[str] | None, Option("--only", metavar="ADDRESS", help="Delete only this; repeatable.")
    ] = None,
    yes: o.Yes = False,
    allow_delete: o.AllowDelete = False,
    lock_timeout: o.LockTimeout = 0,
    change: o.Change = None,
    policy: o.Policy = None,
    as_json: o.Json = False,
    out_dir: o.OutDir = o.OUT_DIR,
    verbose: o.Verbose = False,
) -> None:
    """Delete what the stack owns. Settings stay as they are."""
    with (
        reporting(as_json, verbose) as out,
        out.connect(manifests, env, var, out_dir, policy=policy) as stack,
    ):
        outcome = stack.destroy(
            only=only or (), yes=yes, allow_delete=allow_delete, lock_timeout=lock_timeout, change=change
        )
        out.ended(outcome, "Destroy")
