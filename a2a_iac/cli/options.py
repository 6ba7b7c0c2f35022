"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from a2a_iac.findings import Refusal, error

MANIFESTS = Path("manifests")
OUT_DIR = Path("plan_output")


def _environments(context: Context) -> list[str]:
    from a2a_iac.manifest.load import environment_names

    return environment_names(Path(context.params.get("manifests") or MANIFESTS))


Manifests = Annotated[Path, Option("-f", "--manifests", metavar="DIR", help="The manifest directory.")]
Env = Annotated[
    str | None,
    Option(
        "-e",
        "--env",
        metavar="NAME",
        help="The environment; needed when there are several.",
        autocompletion=_environments,
    ),
]
Vars = Annotated[list[str] | None, Option("--var", metavar="NAME=VALUE", help="Set a variable; repeatable.")]
Only = Annotated[
    list[str] | None,
    Option("--only", metavar="ADDRESS", help="Only this and what it depends on; repeatable."),
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
OutDir = Annotated[Path, Option("--out-dir", metavar="DIR", help="Where plans, reports and journals go.")]
# So that one set of options can be given to every command of a pipeline.
Unused = Annotated[Path | None, Option("--out-dir", hidden=True)]
Verbose = Annotated[bool, Option("-v", "--verbose", help="Show tables and columns, and log each request.")]
Yes = Annotated[bool, Option("-y", "--yes", help="Do not ask for confirmation.")]
AllowDelete = Annotated[bool, Option("--allow-delete", help="Allow a plan that deletes resources.")]
LockTimeout = Annotated[
    float, Option("--lock-timeout", metavar="SECONDS", min=0, help="How long to wait for another apply.")
]
Change = Annotated[
    str | None,
    Option("--change", metavar="NUMBER", help="Refuse unless this change request allows the work now."),
]
Policy = Annotated[
    Path | None,
    Option("--policy", metavar="FILE", help="A second policy that must be met. Default: $A2A_IAC_POLICY."),
]
Trust = Annotated[
    list[str] | None,
    Option("--trust", metavar="HOST", help="Let secrets go to this host before they are stored; repeatable."),
]
Detailed = Annotated[bool, Option("--detailed-exitcode", help="Exit 2 when there are changes.")]
Switchable = Annotated[str, Argument(metavar="NAME", help="Its name in Studio, its address or its sys_id.")]
Source = Annotated[
    str, Argument(metavar="FROM", help="The source environment.", autocompletion=_environments)
]
Destination = Annotated[
    str, Argument(metavar="TO", help="The target environment.", autocompletion=_environments)
]


def variables(pairs: list[str] | None) -> dict[str, str]:
    if any(not pair.partition("=")[0] or "=" not in pair for pair in pairs or ()):
        raise Refusal(
            error(
                "usage", "--var takes NAME=VALUE.", "For example: --var advisor_url=https://advisor.acme.io"
            )
        )
    return {name: value for name, _, value in (pair.partition("=") for pair in pairs or ())}
