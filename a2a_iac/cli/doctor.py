from typing import Annotated

from typer import Option

from a2a_iac.cli import options as o
from a2a_iac.cli.output import reporting
from a2a_iac.findings import Refusal, error


def doctor(
    write_test: Annotated[
        bool, Option("--write-test", help="Also create and delete one inactive throwaway agent.")
    ] = False,
    compare: Annotated[
        str | None,
        Option(
            "--compare", metavar="NAME", help="Instead, hold this agent against what a2a-iac would write."
        ),
    ] = None,
    yes: o.Yes = False,
    change: o.Change = None,
    manifests: o.Manifests = o.MANIFESTS,
    env: o.Env = None,
    var: o.Vars = None,
    as_json: o.Json = False,
    out_dir: o.Unused = None,
    verbose: o.Verbose = False,
) -> None:
    """Check an instance: sign-in, rights, release, and each table and column that a2a-iac relies on."""
    from a2a_iac.report.doctor import doctor_lines

    with reporting(as_json, verbose) as out, out.connect(manifests, env, var) as stack:
        if compare is not None:
            if write_test:
                raise Refusal(error("usage", "--compare writes nothing.", "Run --write-test on its own."))
            out.lines((line, None) for line in out.result(stack.compare(compare)).lines())
            return
        checks = out.result(stack.doctor(write_test=write_test, ask=not yes, change=change)).checks
        out.lines(doctor_lines(checks, verbose=verbose))
        out.code = 1 if any(check.result == "error" for check in checks) else 0
