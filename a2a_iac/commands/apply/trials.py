"""Try the credentials that a plan is about to store."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from a2a_iac.commands.instance import Instance
from a2a_iac.findings import Finding, Refusal, errors
from a2a_iac.kinds import KINDS
from a2a_iac.kit.trial import Pending
from a2a_iac.report.document import Plan
from a2a_iac.servicenow.dictionary import Dictionary


@contextmanager
def trying_credentials(instance: Instance, plan: Plan) -> Iterator[Callable[[], list[Finding]]]:
    """Starts all the calls at once. Gives a function that waits for them, and raises if one was refused."""
    entries, judge = plan.basis.entries, instance.target.judge(plan.basis.entries)
    edits = {change.address: change.edits for change in plan.changes if change.action != "delete"}
    pending = Pending(entries, plan.basis.facts, edits, lambda: instance.snapshot(Dictionary()))
    with instance.caller(judge) as caller:
        calls = [
            caller.pool.submit(attempt)
            for kind in KINDS.values()
            if kind.try_credentials
            for attempt in kind.try_credentials(pending, caller)
        ]

        def verdict() -> list[Finding]:
            found = judge(finding for call in calls for finding in call.result())
            if errors(found):
                raise Refusal(*found)
            return found

        yield verdict
