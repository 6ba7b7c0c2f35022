"""What a person still has to do for entries whose records are as declared."""

from dataclasses import replace

from a2a_iac.engine.plan.waits import Wait
from a2a_iac.findings import Finding
from a2a_iac.kinds import KINDS
from a2a_iac.kit.build import Context
from a2a_iac.policy.judge import Judge


def follow_ups(context: Context, judge: Judge) -> tuple[list[Finding], list[Wait]]:
    """The findings that stand, and a wait for each of those without which nothing works."""
    found = context.survey.live.settle(
        lambda: [
            (address, each)
            for address, entry in context.entries.items()
            if entry.kind in KINDS and not entry.release
            for each in KINDS[entry.kind].follow_up(context.build(address))
        ]
    )
    findings, waits = [], []
    for address, each in found:
        for finding in judge([replace(each.finding, address=address)]):
            findings.append(finding)
            if each.waits:
                waits.append(Wait(address, f"{finding.message} {finding.hint}"))
    return findings, waits
