"""A saved plan's words could say anything, so what a person reads is worked out again from the instance."""

from collections.abc import Mapping
from dataclasses import replace

from a2a_iac.commands.apply.guards import offline_findings
from a2a_iac.commands.instance import Instance
from a2a_iac.commands.plan.comparison import Comparison
from a2a_iac.commands.plan.describe import described, picture
from a2a_iac.commands.plan.writers import with_writers
from a2a_iac.findings import Refusal, error
from a2a_iac.report.document import Plan
from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.history import WRITER, WRITTEN


def reworded(instance: Instance, plan: Plan, comparison: Comparison, writers: Mapping[str, Record]) -> Plan:
    """With the changes of the comparison, and with any finding that the file leaves out."""
    judge = instance.target.judge(plan.basis.entries)
    waits, _ = comparison.waiting(judge, can_elevate=instance.can_elevate)
    changes = described(comparison.context, comparison.changes, {wait.address for wait in waits})
    said = {(finding.code, finding.address) for finding in plan.findings}
    found = judge([*offline_findings(instance, plan), *comparison.findings])
    return replace(
        plan,
        changes=with_writers(changes, writers),
        waits=waits,
        agents=picture(comparison.context, changes),
        findings=[*plan.findings, *(each for each in found if (each.code, each.address) not in said)],
    )


def reworded_for_apply(instance: Instance, plan: Plan, comparison: Comparison) -> Plan:
    """Refuses a file that hid a widening from those who reviewed it."""
    # Taking the lock hides when the last apply ended, which is what tells a person's write from ours.
    writers = {
        each.address: {WRITER: each.changed_by or "", WRITTEN: each.changed_on or ""} for each in plan.changes
    }
    worded = reworded(instance, plan, comparison, writers)
    # The first release flagged fewer widenings, and its plans still apply.
    if plan.basis.managed is not None:
        return worded
    flagged = {(each.address, part) for each in plan.changes for part in each.wider_access.split("; ")}
    hint = "Nothing was changed. Plan again, and review that plan."
    unflagged = [
        error("plan", f"the saved plan does not say that it widens access: {part}.", hint, each.address)
        for each in worded.changes
        for part in each.wider_access.split("; ")
        if part and (each.address, part) not in flagged
    ]
    if unflagged:
        raise Refusal(*unflagged)
    return worded
