"""Results go to stdout, as text or as one JSON object. Findings, progress and questions go to stderr."""

import json
import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import typer

import a2a_iac
from a2a_iac.cli.options import OUT_DIR, variables
from a2a_iac.dialog import Dialog
from a2a_iac.findings import Finding, Refusal, error, errors, system_error
from a2a_iac.report import github
from a2a_iac.report.grouping import grouped
from a2a_iac.report.text import inert
from a2a_iac.results import FORMAT
from a2a_iac.urls import masked

if TYPE_CHECKING:
    from rich.progress import Progress

    from a2a_iac.api import Outcome, Plan, Stack


class _Printable(Protocol):
    def as_json(self) -> dict[str, Any]: ...


Result = TypeVar("Result", bound=_Printable)


class Exit(BaseException):
    def __init__(self, code: int) -> None:
        self.code = code


def _print(text: str, colour: str | None, *, aside: bool) -> None:
    typer.secho(inert(text), fg=None if os.environ.get("NO_COLOR") else colour, err=aside)


@dataclass
class Output(Dialog):
    as_json: bool
    verbose: bool
    data: dict[str, Any] = field(default_factory=dict)
    findings: dict[Finding, None] = field(default_factory=dict)
    code: int = 0
    _bar: "Progress | None" = None

    def connect(
        self,
        manifests: Path,
        env: str | None,
        var: list[str] | None,
        out_dir: Path = OUT_DIR,
        *,
        policy: Path | None = None,
        trust: list[str] | None = None,
    ) -> "Stack":
        return a2a_iac.connect(
            manifests,
            env,
            variables=variables(var),
            out_dir=out_dir,
            dialog=self,
            policy=policy,
            trust=trust or (),
        )

    def result(self, result: Result) -> Result:
        """Print its findings, and keep it for --json."""
        # With --json no wait is printed, so its finding is.
        waits = () if self.as_json else getattr(result, "waits", ())
        self.note(getattr(result, "findings", ()), {(wait.address, wait.message) for wait in waits})
        if self.as_json:
            self.data |= result.as_json()
        return result

    def review(self, plan: "Plan", *, asking: bool) -> None:
        from a2a_iac.report.terminal import plan_lines

        drawing = self._bar if self._bar and self._bar.live.is_started else None
        if drawing:
            drawing.stop()
        self.lines(plan_lines(self.result(plan), verbose=self.verbose), needed=asking)
        if drawing:
            drawing.start()

    def saved(self, plan: "Plan") -> None:
        from a2a_iac.report.terminal import wait_lines

        self.review(plan, asking=False)
        self.lines(wait_lines("Apply will leave this to a person:", plan.waits, plan.update_set))
        if plan.changes:
            self.line(f"Saved as {plan.file}, with .md and .html reports beside it.")

    def ended(self, outcome: "Outcome", command: str = "Apply") -> None:
        from a2a_iac.report.terminal import outcome_lines

        self.lines(outcome_lines(self.result(outcome), command))
        self.code = outcome.exit_code

    def say(self, text: str) -> None:
        self.line(text, "yellow")

    def lines(self, lines: Iterable[tuple[str, str | None]], *, needed: bool = False) -> None:
        """`needed` lines come before a question, so with --json they go to stderr."""
        if needed or not self.as_json:
            for text, colour in lines:
                _print(text, colour, aside=self.as_json)

    def line(self, text: str, colour: str | None = None) -> None:
        self.lines([(text, colour)])

    def aside(self, text: str) -> None:
        """Words beside a result that a script reads."""
        _print(text, None, aside=True)

    def note(self, findings: Iterable[Finding], waits: Collection[tuple[str, str]] = ()) -> None:
        """A warning with the address and message of one of the `waits` is printed as that wait."""
        new = dict.fromkeys(finding for finding in findings if finding not in self.findings)
        self.findings |= new
        for finding in grouped(f for f in new if f.level == "error" or (f.address, f.message) not in waits):
            _print(
                f"{finding.level}: {finding} [{finding.code}]",
                "red" if finding.level == "error" else "yellow",
                aside=True,
            )
        if github.active():
            for finding in grouped(new):
                typer.echo(github.annotation(finding), err=self.as_json)

    def confirm(self, question: str, word: str, otherwise: str) -> bool:
        if not sys.stdin.isatty():
            return super().confirm(question, word, otherwise)
        if self._bar:
            self._bar.stop()  # It would draw over the question.
        typed = typer.prompt(
            inert(f'{question} Type "{word}" to go on'), default="", show_default=False, err=True
        )
        return bool(typed.strip() == word)

    @contextmanager
    def progress(self, label: str, total: int | None = None) -> Iterator[Callable[[], None]]:
        if not sys.stderr.isatty():
            yield lambda: None
            return
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(label, total=total)
            self._bar = bar
            yield lambda: bar.advance(task)


@contextmanager
def reporting(as_json: bool = False, verbose: bool = False) -> Iterator[Output]:
    """The body of every command. It ends the program with the right code, and with no traceback."""
    out = Output(as_json, verbose)
    if verbose:
        import logging

        logging.basicConfig(format="%(message)s")
        logging.getLogger("a2a_iac").setLevel(logging.DEBUG)
    try:
        yield out
    except Refusal as refusal:
        out.note(refusal.findings)
        if refusal.stack:
            out.data["stack"] = refusal.stack
        out.code = 1
    except BrokenPipeError:
        raise
    except OSError as problem:
        out.note([system_error(problem)])
    except (KeyboardInterrupt, typer.Abort):
        out.note([error("interrupted", "interrupted.", "")])
    if as_json:
        document = {"format": FORMAT, **out.data, "findings": [asdict(finding) for finding in out.findings]}
        typer.echo(masked(json.dumps(document, indent=2)))
    raise Exit(1 if errors(out.findings) else out.code)
