"""The tables of the command reference, from the command line's own declarations."""

from typing import Any

from typer.main import get_command

from a2a_iac.cli.app import build_app


def reference_page() -> str:
    commands = get_command(build_app()).commands
    uses: dict[tuple[str, str], list[str]] = {}
    rows = []
    for name, command in commands.items():
        shown = [parameter for parameter in command.params if not parameter.hidden]
        arguments = [p.metavar for p in shown if p.param_type_name == "argument"]
        rows.append(f"| `{' '.join([name, *arguments])}` | {command.help} |")
        for option in (p for p in shown if p.param_type_name == "option"):
            uses.setdefault(_option(option), []).append(name)
    options = [f"| {flag} | {text} | {_among(names, commands)} |" for (flag, text), names in uses.items()]
    return "\n".join(
        [
            *("## Commands", "", "| Command | Does |", "|---|---|", *rows, ""),
            *("## Options", "", "| Option | Does | Commands |", "|---|---|---|", *options, ""),
        ]
    )


def _option(option: Any) -> tuple[str, str]:
    value = "" if option.is_flag else f" {option.metavar or 'N'}"
    default = f" Default: `{option.default}`." if option.default else ""
    return f"`{', '.join(option.opts)}{value}`", option.help + default


def _among(names: list[str], commands: dict[str, Any]) -> str:
    others = [name for name in commands if name not in names]
    return f"all but {', '.join(others)}" if len(others) < len(names) else ", ".join(names)
