from typing import Annotated

from typer import Option, echo

from a2a_iac.cli import options as o
from a2a_iac.cli.output import reporting
from a2a_iac.urls import masked


def validate(
    show: Annotated[
        bool, Option("--show", help="Print the resolved manifests, under each environment's settings.")
    ] = False,
    manifests: o.Manifests = o.MANIFESTS,
    env: o.Env = None,
    var: o.Vars = None,
    policy: o.Policy = None,
    as_json: o.Json = False,
    out_dir: o.Unused = None,
    verbose: o.Verbose = False,
) -> None:
    """Check the manifests for every environment, with no network and no secrets."""
    with reporting(as_json, verbose) as out, out.connect(manifests, env, var, policy=policy) as stack:
        from a2a_iac.manifest.write import dump

        found = out.result(stack.validate(show=show))
        if not show:
            out.line(f"The manifests are valid for {', '.join(found.environments)}.", "green")
        elif not as_json:
            for name, resolved in found.environments.items():
                # As comments, so that each document stays a valid manifest.
                target = "".join(f"# {line}\n" for line in dump(found.targets[name]).split("\n") if line)
                echo(masked(f"--- # {name}\n{target}{dump(resolved)}"), nl=False)
