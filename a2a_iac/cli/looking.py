"""The commands that read an instance."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from a2a_iac.cli import options as o
from a2a_iac.cli.output import reporting


def export(
    directory: Annotated[Path, Argument(metavar="DIR", help="Where to write the manifests.")],
    agent: Annotated[
        list[str] | None, Option("--agent", metavar="NAME", help="Only the agent of this name; repeatable.")
    ] = None,
    stack: Annotated[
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
    with reporting(as_json, verbose) as out:
        from a2a_iac.manifest.load import load_target
        from a2a_iac.operations import scaffolding
        from a2a_iac.operations.instance import connect

        target = load_target(manifests, env, o.variables(var))
        with connect(target) as instance, out.progress("Reading"):
            paths, findings = scaffolding.export(instance, directory, agent or (), stack)
        out.note(findings)
        out.lines((f"  wrote {path}", None) for path in paths)
        out.line(f"Next: a2a-iac plan -f {directory} -e {target.name}")
        out.data["files"] = [str(path) for path in paths]


def diff(
    source: o.Source,
    destination: o.Destination,
    manifests: o.Manifests = o.MANIFESTS,
    var: o.Vars = None,
    only: o.Only = None,
    detailed_exitcode: o.Detailed = False,
    as_json: o.Json = False,
    out_dir: o.Unused = None,
    verbose: o.Verbose = False,
) -> None:
    """Compare what the stack has on two live instances."""
    with reporting(as_json, verbose) as out:
        from a2a_iac.manifest.load import load_project
        from a2a_iac.operations.comparing import compare
        from a2a_iac.report import saved, terminal
        from a2a_iac.report.document import summarise

        first, second = (load_project(manifests, name, o.variables(var)) for name in (source, destination))
        with out.progress("Reading"):
            found = compare(first, second, only or [])
        out.lines(line for change in found for line in terminal.change_lines(change))
        out.line(
            f"{source} -> {destination}: {len(found) or 'no'} difference{'s' * (len(found) != 1)}. "
            "Secrets cannot be compared."
        )
        out.data |= {
            "from": source,
            "to": destination,
            "summary": summarise(found),
            "changes": saved.public_changes(found),
        }
        out.code = 2 if detailed_exitcode and found else 0


def verify(
    junit: Annotated[
        Path | None, Option("--junit", metavar="FILE", help="Also write the results as JUnit XML.")
    ] = None,
    manifests: o.Manifests = o.MANIFESTS,
    env: o.Env = None,
    var: o.Vars = None,
    only: o.Only = None,
    as_json: o.Json = False,
    out_dir: o.Unused = None,
    verbose: o.Verbose = False,
) -> None:
    """Run each deployed agent's tests, at the endpoint that the instance's rows lead to."""
    with reporting(as_json, verbose) as out:
        from a2a_iac.manifest.load import load_project
        from a2a_iac.operations import verifying
        from a2a_iac.operations.instance import connect
        from a2a_iac.report import trials

        project = load_project(manifests, env, o.variables(var))
        with connect(project.target) as instance, out.progress("Calling the agents"):
            results = verifying.verify(project, instance, only or ())
        out.lines(trials.lines(results))
        out.data |= {
            "summary": trials.counts(results),
            "tested": trials.PATH_TESTED,
            "results": [asdict(r) for r in results],
        }
        out.code = 1 if trials.counts(results)["failed"] else 0
        if junit:
            junit.parent.mkdir(parents=True, exist_ok=True)
            junit.write_bytes(trials.junit(results))


def status(
    manifests: o.Manifests = o.MANIFESTS,
    env: o.Env = None,
    var: o.Vars = None,
    only: o.Only = None,
    as_json: o.Json = False,
    out_dir: o.Unused = None,
    verbose: o.Verbose = False,
) -> None:
    """Show what is deployed, what has drifted, and how recent runs ended."""
    with reporting(as_json, verbose) as out:
        from dataclasses import replace

        from a2a_iac.manifest.load import load_project
        from a2a_iac.operations import status as operation
        from a2a_iac.operations.instance import connect
        from a2a_iac.report.status import status_lines

        project = load_project(manifests, env, o.variables(var))
        with connect(project.target) as instance, out.progress("Reading"):
            found = operation.status(project, instance, only or ())
        # What would stop a plan is part of the status, and no failure of this command.
        out.note(replace(finding, level="warning") for finding in found.findings)
        out.lines(status_lines(found))
        out.data |= asdict(found)


def doctor(
    write_test: Annotated[
        bool, Option("--write-test", help="Also create and delete one inactive throwaway agent.")
    ] = False,
    yes: o.Yes = False,
    manifests: o.Manifests = o.MANIFESTS,
    env: o.Env = None,
    var: o.Vars = None,
    as_json: o.Json = False,
    out_dir: o.Unused = None,
    verbose: o.Verbose = False,
) -> None:
    """Check an instance: sign-in, rights, release, and each table and column that a2a-iac relies on."""
    with reporting(as_json, verbose) as out:
        from a2a_iac.manifest.load import load_target
        from a2a_iac.operations import doctor as operation
        from a2a_iac.operations import experiment
        from a2a_iac.operations.instance import connect

        with connect(load_target(manifests, env, o.variables(var))) as instance:
            with out.progress("Checking"):
                checks = list(operation.examine(instance))
            passed = {check.name for check in checks if check.result == "ok"}
            if write_test and "sign-in" in passed:
                if not yes:
                    out.ask(
                        f"Create and delete a throwaway agent on {instance.identity}?", "yes", "Pass --yes."
                    )
                checks += experiment.write_test(instance, elevated="elevation" in passed)
            out.data["checks"] = [asdict(check) for check in checks]
            out.data["schema"] = operation.schema(instance.dictionary) if "sign-in" in passed else {}
        colours = {"ok": None, "warning": "yellow", "error": "red"}
        out.lines(
            (f"  {check.result:<8}{check.name}: {check.detail}", colours[check.result]) for check in checks
        )
        counts = {result: sum(check.result == result for check in checks) for result in colours}
        out.line(f"Checks: {', '.join(f'{count} {result}' for result, count in counts.items())}.")
        out.code = 1 if counts["error"] else 0
