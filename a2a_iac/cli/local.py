"""The commands that need no instance."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from a2a_iac.cli import options as o
from a2a_iac.cli.output import reporting
from a2a_iac.findings import Refusal, error, errors


def init(
    directory: Annotated[
        Path | None, Argument(metavar="[DIR]", help="Where to write; by default manifests/.")
    ] = None,
    card: Annotated[
        str | None, Option("--card", metavar="URL", help="Write an entry for the agent with this card.")
    ] = None,
    manifests: o.Manifests = o.MANIFESTS,
    as_json: o.Json = False,
) -> None:
    """Write starter manifests and a sandbox environment."""
    with reporting(as_json) as out:
        from a2a_iac.operations.starting import start

        root = directory or manifests
        paths, findings = start(root, card)
        out.note(findings)
        out.lines((f"  wrote {path}", None) for path in paths)
        out.line(f"Next: a2a-iac apply{f' -f {root}' * (root != o.MANIFESTS)}")
        out.data["files"] = [str(path) for path in paths]


def validate(
    show: Annotated[bool, Option("--show", help="Print the resolved manifests.")] = False,
    manifests: o.Manifests = o.MANIFESTS,
    env: o.Env = None,
    var: o.Vars = None,
    as_json: o.Json = False,
    out_dir: o.Unused = None,
    verbose: o.Verbose = False,
) -> None:
    """Check the manifests for every environment, with no network and no secrets."""
    with reporting(as_json, verbose) as out:
        from a2a_iac.manifest.load import load_projects
        from a2a_iac.manifest.write import dump, plain

        projects = load_projects(manifests, env, o.variables(var))
        out.note(finding for project in projects for finding in project.findings)
        out.data["environments"] = {
            project.target.name: plain(project.stack) if show else {} for project in projects
        }
        if not show:
            out.line(f"The manifests are valid for {', '.join(out.data['environments'])}.", "green")
        for name, resolved in out.data["environments"].items() if show and not as_json else ():
            echo(f"--- # {name}\n{dump(resolved)}", nl=False)


def card(
    source: Annotated[str, Argument(metavar="FILE_OR_URL", help="With a file, no network is touched.")],
    as_json: o.Json = False,
) -> None:
    """Say whether ServiceNow can use an Agent Card."""
    with reporting(as_json) as out:
        from a2a_iac.operations.inspecting import inspect

        out.data["usable"] = False
        found, findings = inspect(source)
        skills = [skill.id for skill in found.skills]
        out.data |= {
            "usable": not errors(findings),
            "name": found.name,
            "version": found.version,
            "endpoint": found.endpoint,
            "skills": skills,
        }
        out.line(f"{found.name[:200]} {found.version[:40]} at {found.endpoint[:200] or '(no endpoint)'}")
        out.line(f"Skills: {', '.join(skills)[:400] or 'none'}")
        out.note(findings)
        out.line(
            *(
                ("ServiceNow cannot use this card.", "red")
                if errors(findings)
                else ("ServiceNow can use this card.", "green")
            )
        )


def schema(
    environment: Annotated[
        bool, Option("--environment", help="The schema of an environment file instead.")
    ] = False,
) -> None:
    """Print the manifests' JSON Schema."""
    from a2a_iac.manifest.schema import schema_text

    echo(schema_text(environment=environment), nl=False)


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
    manifests: o.Manifests = o.MANIFESTS,
    env: o.Env = None,
) -> None:
    """Serve the embedded instance on loopback."""
    with reporting() as out:
        from contextlib import closing, suppress
        from threading import Event

        from a2a_iac.operations.sandboxing import data_file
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
                if not (update_set or callback):
                    with served, suppress(KeyboardInterrupt):
                        out.line(
                            f"Serving {served.url} from {path}. Sign in as admin, "
                            "password sandbox. Ctrl-C stops it."
                        )
                        while not Event().wait(1):
                            pass
        except ValueError as problem:
            raise Refusal(error("sandbox", re.sub(r"(?<![.?])$", ".", str(problem)), "")) from None
