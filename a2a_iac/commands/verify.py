"""Run the calls with which each kind tests its deployed entries."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from a2a_iac.commands.instance import Instance
from a2a_iac.commands.plan.make import located
from a2a_iac.commands.selection import select
from a2a_iac.findings import Finding, Refusal, error, warning
from a2a_iac.kinds import KINDS
from a2a_iac.kit.build import Facts
from a2a_iac.kit.spec import Check, Entry
from a2a_iac.kit.trial import Trial
from a2a_iac.manifest.project import Project
from a2a_iac.report.trials import Verification

_AT_ONCE = 32


def verify(
    project: Project,
    instance: Instance,
    only: Sequence[str] = (),
    *,
    planning: bool = False,
    send: str | None = None,
) -> Verification:
    """Someone else's entry has no fingerprint here. Its secret is sent all the same, unless `planning`."""
    instance.target.check_secrets(project.entries)
    agreed = [each for each in project.entries.values() if getattr(each, "existing", False) and not planning]
    entries = project.entries if send is None else _sending(project.entries, send)
    # A call can involve entries that the chosen ones do not link to, so all are located.
    chosen, context = list(select(project, only)), located(project, instance, entries, only, Facts())
    with instance.caller(project.judge(), agreed) as caller, ThreadPoolExecutor(_AT_ONCE) as pool:
        jobs = context.survey.live.settle_whole(
            lambda: [
                job for kind in KINDS.values() if kind.verify for job in kind.verify(context, chosen, caller)
            ],
            {row.table for row in context.survey.rows.values()},
        )
        results = [trial for trials in pool.map(lambda job: job(), jobs) for trial in trials]
    return Verification(results, project.judge()(skipped_tests(results)))


def _sending(entries: Mapping[str, Entry], text: str) -> dict[str, Entry]:
    """The entries, with this text in place of their tests. It may take as long as the slowest of those."""
    if not text.strip():
        raise Refusal(error("usage", "--send has no text.", "Give the message to send."))
    changed = dict(entries)
    for address, entry in entries.items():
        if (tests := getattr(entry, "tests", None)) is not None:
            check = Check.model_construct(send=text)
            timeout = max(test.timeout for test in (check, *tests))
            changed[address] = entry.model_copy(
                update={"tests": [check.model_copy(update={"timeout": timeout})]}
            )
    return changed


def skipped_tests(trials: Sequence[Trial]) -> Iterator[Finding]:
    hint = "Run it where it can be reached, or test it on the instance and add `ignore: [test-skipped]`."
    for trial in trials:
        if trial.result == "skipped":
            yield warning("test-skipped", f'"{trial.name}" was not run: {trial.detail}', hint, trial.address)
