import re
from pathlib import Path
from typing import Annotated

from typer import Option

from a2a_iac.cli import options as o
from a2a_iac.cli.output import reporting
from a2a_iac.findings import Refusal, error


def sandbox(
    port: Annotated[int, Option(min=0, max=65535, help="The port on 127.0.0.1; 0 takes a free one.")] = 8765,
    data: Annotated[
        Path | None, Option(metavar="FILE", help="The data file; by default the sandbox environment's.")
    ] = None,
    latency: Annotated[int, Option(metavar="MS", min=0, help="Delay each request.")] = 0,
    switches: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="Set a switch; repeatable.")
    ] = None,
    update_set: Annotated[
        Path | None,
        Option("--import", metavar="FILE", help="Import an update set as an admin would, and exit."),
    ] = None,
    callback: Annotated[
        str | None, Option("--verify-callback", metavar="URL", help="Press Verify URL, and exit.")
    ] = None,
    credential: Annotated[
        str | None,
        Option("--get-oauth-token", metavar="CREDENTIAL", help="Press Get OAuth Token, and exit."),
    ] = None,
    change: Annotated[
        str | None,
        Option("--approve-change", metavar="NUMBER", help="Approve it for the next hour, and exit."),
    ] = None,
    manifests: o.Manifests = o.MANIFESTS,
    env: o.Env = None,
) -> None:
    """Serve the embedded instance on loopback."""
    with reporting() as out:
        from contextlib import closing, suppress
        from threading import Event

        from a2a_iac.commands.sandbox import data_file
        from a2a_iac.sandbox import Behaviour, Sandbox

        path = data or data_file(manifests, env)
        try:
            with closing(
                Sandbox(
                    path, port=port, behaviour=Behaviour.parse([f"request_ms={latency}", *(switches or ())])
                )
            ) as served:
                if update_set:
                    out.line(
                        f"Imported {served.import_update_set(update_set.read_bytes())} updates into {path}."
                    )
                if callback:
                    served.verify_callback(callback)
                    out.line(f"Verified {callback} in {path}.")
                if credential:
                    served.get_oauth_token(credential)
                    out.line(f"Stored a token for {credential} in {path}.")
                if change:
                    served.approve_change(change)
                    out.line(f"Approved {change} in {path}.")
                if not (update_set or callback or credential or change):
                    with served, suppress(KeyboardInterrupt):
                        out.line(
                            f"Serving {served.url} from {path}. Sign in as admin, "
                            "password sandbox. Ctrl-C stops it."
                        )
                        while not Event().wait(1):
                            pass
        except ValueError as problem:
            raise Refusal(error("sandbox", re.sub(r"(?<![.?])$", ".", str(problem)), "")) from None
