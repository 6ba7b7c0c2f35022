from pathlib import Path
from typing import Annotated

from typer import Option

from a2a_iac.cli import options as o
from a2a_iac.cli.output import reporting


def verify(
    junit: Annotated[
        Path | None, Option("--junit", metavar="FILE", help="Also write the results as JUnit XML.")
    ] = None,
    send: Annotated[
        str | None, Option("--send", metavar="TEXT", help="Send this instead of the entries' tests.")
    ] = None,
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
    """Run each deployed agent's tests, at the endpoint that the instance's rows lead to."""
    with (
        reporting(as_json, verbose) as out,
        out.connect(manifests, env, var, policy=policy, trust=trust) as stack,
    ):
        from a2a_iac.report import trials

        found = out.result(stack.verify(only=only or (), send=send))
        out.lines(trials.lines(found.results))
        out.code = 0 if found.succeeded else 1
        if junit:
            junit.parent.mkdir(parents=True, exist_ok=True)
            junit.write_bytes(trials.junit(found.results))
