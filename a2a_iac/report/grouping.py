"""A finding that is the same for many entries is told once, with the list."""

from collections.abc import Iterable
from dataclasses import replace

from a2a_iac.findings import Finding

_MANY = 3


def grouped(findings: Iterable[Finding]) -> list[Finding]:
    alike: dict[Finding, list[Finding]] = {}
    for finding in findings:
        alike.setdefault(replace(finding, address="", place="") if finding.address else finding, []).append(
            finding
        )
    told = []
    for common, each in alike.items():
        addresses = list(dict.fromkeys(finding.address for finding in each))
        if len(addresses) < _MANY:
            told += each
        else:
            hint = f"{common.hint} For {len(addresses)} entries: {', '.join(addresses)}.".lstrip()
            told.append(replace(common, hint=hint, place=each[0].place))
    return told
