import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from a2a_iac.cli import options as o
from a2a_iac.cli.output import reporting


def export(
    directory: Annotated[Path, Argument(metavar="DIR", help="Where to write the manifests, or add to them.")],
    agent: Annotated[
        list[str] | None,
        Option(
            "--agent", metavar="NAME", help="Only the agent, workflow or client of this name; repeatable."
        ),
    ] = None,
    name: Annotated[
        str | None,
        Option("--stack", metavar="NAME", help="The stack to write; by default the manifests' own."),
    ] = None,
    manifests: o.Manifests = o.MANIFESTS,
    env: o.Env = None,
    var: o.Vars = None,
    as_json: o.Json = False,
    out_dir: o.Unused = None,
    verbose: o.Verbose = False,
) -> None:
    """Write manifests for what is on the instance, ready to adopt it."""
    with reporting(as_json, verbose) as out, out.connect(manifests, env, var) as stack:
        written = out.result(stack.export(directory, agents=agent or (), stack=name))
        out.lines((f"  wrote {path}", None) for path in written.files)
        out.line(f"Next: a2a-iac {shlex.join(written.next)}")
