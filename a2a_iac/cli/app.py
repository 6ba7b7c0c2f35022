"""The program: its commands, and how it ends."""

import gc
import os
import sys
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from a2a_iac.cli.output import Exit
from a2a_iac.cli.streams import with_streams

COMMANDS = (
    "init",
    "validate",
    "plan",
    "request-change",
    "apply",
    "destroy",
    "export",
    "diff",
    "promote",
    "disable",
    "enable",
    "card",
    "verify",
    "status",
    "inventory",
    "doctor",
    "schema",
    "sandbox",
)
"""Each is a function in the module of its name."""


@cache
def build_app(names: tuple[str, ...] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(program)
    for name in (name.replace("-", "_") for name in names):
        command = getattr(import_module(f"a2a_iac.cli.{name}"), name)
        # Without a short help of its own, the list of commands cuts each description to one line.
        app.command(short_help=command.__doc__)(command)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"a2a-iac {version('a2a-iac')}")
        raise typer.Exit


def program(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Plan and apply ServiceNow's A2A agents from YAML.

    Exit codes: 0 done; 1 error; 2 there are changes (only with --detailed-exitcode); 3 applied, but a step
    waits for a person.
    """


def run(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    # Only the command that is named has to be loaded.
    app = build_app((arguments[0],)) if arguments and arguments[0] in COMMANDS else build_app()
    try:
        app(arguments, prog_name="a2a-iac")
    except Exit as end:
        return end.code
    except SystemExit as end:
        # The parser's own code for bad usage is 2, which here means "there are changes".
        return 1 if end.code else 0
    return 0


def main() -> NoReturn:
    # The imports make many objects and no garbage.
    gc.set_threshold(1_000_000)
    # Spares a search of every installed package. A plugin would also be shown each manifest.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # Without this, importing httpx also loads its own command line, and with it Rich and Pygments.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    # Every file is closed and the streams are flushed. An ordinary exit would free each object in turn, and
    # wait for calls to agents that nobody needs any more.
    os._exit(with_streams(run))
