from typing import Annotated

from typer import Option

from a2a_iac.cli import options as o
from a2a_iac.cli.output import reporting
from a2a_iac.findings import Refusal, error


def promote(
    source: o.Source,
    destination: o.Destination,
    manifests: o.Manifests = o.MANIFESTS,
    var: o.Vars = None,
    only: o.Only = None,
    yes: Annotated[bool, Option("-y", "--yes", help="Apply the plan, instead of only saving it.")] = False,
    allow_delete: o.AllowDelete = False,
    lock_timeout: o.LockTimeout = 0,
    change: o.Change = None,
    policy: o.Policy = None,
    trust: o.Trust = None,
    as_json: o.Json = False,
    out_dir: o.OutDir = o.OUT_DIR,
    verbose: o.Verbose = False,
) -> None:
    """Check that FROM matches the manifests and passes its tests, then plan TO."""
    with reporting(as_json, verbose) as out:
        if change and not yes:
            raise Refusal(
                error("usage", "without --yes, promote only saves a plan.", "Add it, or leave out --change.")
            )
        with out.connect(manifests, source, var, out_dir, policy=policy, trust=trust) as stack:
            made = stack.promote(destination, only=only or (), confirmed=yes)
        if any(finding.code == "untested" and not finding.address for finding in made.findings):
            out.line(f"{source} matches the manifests, but no test passed there.", "yellow")
        else:
            out.line(f"{source} matches the manifests and fails no test.", "green")
        if not yes:
            out.saved(made)
            return
        with out.connect(manifests, destination, var, out_dir, policy=policy, trust=trust) as stack:
            out.ended(stack.apply(made, allow_delete=allow_delete, lock_timeout=lock_timeout, change=change))
