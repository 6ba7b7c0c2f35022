from a2a_iac.cli import options as o
from a2a_iac.cli.output import reporting


def status(
    manifests: o.Manifests = o.MANIFESTS,
    env: o.Env = None,
    var: o.Vars = None,
    only: o.Only = None,
    policy: o.Policy = None,
    trust: o.Trust = None,
    as_json: o.Json = False,
    out_dir: o.Unused = None,
    verbose: o.Verbose = False,
) -> None:
    """Show what is deployed, what has drifted, and how recent runs ended."""
    with (
        reporting(as_json, verbose) as out,
        out.connect(manifests, env, var, policy=policy, trust=trust) as stack,
    ):
        from a2a_iac.report.status import status_lines

        out.lines(status_lines(out.result(stack.status(only=only or ()))))
