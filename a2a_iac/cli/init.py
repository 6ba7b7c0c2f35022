from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import a2a_iac
from a2a_iac.cli import options as o
from a2a_iac.cli.output import reporting


def init(
    directory: Annotated[
        Path | None, Argument(metavar="[DIR]", help="Where to write; by default manifests/.")
    ] = None,
    card: Annotated[
        str | None,
        Option("--card", metavar="FILE_OR_URL", help="Write an entry for the agent with this card."),
    ] = None,
    stack: Annotated[
        str | None,
        Option("--stack", metavar="NAME", help="Name the stack; by default it gets a unique name."),
    ] = None,
    manifests: o.Manifests = o.MANIFESTS,
    as_json: o.Json = False,
) -> None:
    """Write starter manifests and a sandbox environment."""
    with reporting(as_json) as out:
        root = directory or manifests
        written = out.result(a2a_iac.init(root, card=card, stack=stack))
        out.lines((f"  wrote {path}", None) for path in written.files)
        out.line("Next: a2a-iac apply" if root == o.MANIFESTS else f"Next: a2a-iac apply -f {root}")
