from typing import Annotated

from typer import Option

from a2a_iac.cli import options as o
from a2a_iac.cli.output import reporting


def disable(
    name: o.Switchable,
    reason: Annotated[str, Option("--reason", metavar="TEXT", help="Why; every plan shows it.")] = "",
    manifests: o.Manifests = o.MANIFESTS,
    env: o.Env = None,
    var: o.Vars = None,
    as_json: o.Json = False,
    out_dir: o.Unused = None,
    verbose: o.Verbose = False,
) -> None:
    """Switch something off now, and keep apply from switching it on."""
    with reporting(as_json, verbose) as out, out.connect(manifests, env, var) as stack:
        done = out.result(stack.disable(name, reason=reason))
        out.line(f'The {done.kind.replace("_", " ")} "{done.name}" is off.', "green")
        if done.stack:
            out.line(f'It is {done.address} of the stack "{done.stack}", and is held until `a2a-iac enable`.')
