from a2a_iac.cli import options as o
from a2a_iac.cli.output import reporting


def diff(
    source: o.Source,
    destination: o.Destination,
    manifests: o.Manifests = o.MANIFESTS,
    var: o.Vars = None,
    only: o.Only = None,
    detailed_exitcode: o.Detailed = False,
    policy: o.Policy = None,
    as_json: o.Json = False,
    out_dir: o.Unused = None,
    verbose: o.Verbose = False,
) -> None:
    """Compare what the stack has on two live instances."""
    with reporting(as_json, verbose) as out, out.connect(manifests, source, var, policy=policy) as stack:
        from a2a_iac.report.terminal import change_lines

        changes = out.result(stack.diff(destination, only=only or ())).changes
        out.lines(line for change in changes for line in change_lines(change))
        count = "1 difference" if len(changes) == 1 else f"{len(changes) or 'no'} differences"
        out.line(f"{source} -> {destination}: {count}. Secrets cannot be compared.")
        out.code = 2 if detailed_exitcode and changes else 0
