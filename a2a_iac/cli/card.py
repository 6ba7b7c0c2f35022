from typing import Annotated

from typer import Argument

import a2a_iac
from a2a_iac.cli import options as o
from a2a_iac.cli.output import reporting

_VERDICTS = {
    "usable": ("ServiceNow can use this card.", "green"),
    "doubtful": ("Calls from ServiceNow may fail: see the warnings.", "yellow"),
    "unusable": ("ServiceNow cannot use this card.", "red"),
}


def card(
    source: Annotated[str, Argument(metavar="FILE_OR_URL", help="With a file, no network is touched.")],
    as_json: o.Json = False,
) -> None:
    """Say whether ServiceNow can use an Agent Card."""
    with reporting(as_json) as out:
        out.data["usable"] = False
        found = a2a_iac.card(source)
        out.line(f"{found.name[:200]} {found.version[:40]} at {found.endpoint[:200] or '(no endpoint)'}")
        out.line(f"Skills: {', '.join(found.skills)[:400] or 'none'}")
        out.result(found)
        out.line(*_VERDICTS[found.verdict])
