"""A finding that is the same for many entries is told once, with the list."""

from collections.abc import Iterable
from dataclasses import replace

from a2a_iac.findings import Finding, as_one

_MANY = {"warning": 2, "error": 3}
"""Each error has to be mended where it is, so a pair of them keeps both places."""


def grouped(findings: Iterable[Finding]) -> list[Finding]:
    alike: dict[Finding, list[Finding]] = {}
    for finding in findings:
        alike.setdefault(replace(finding, address="", place="") if finding.address else finding, []).append(
            finding
        )
    told = []
    for common, each in alike.items():
        if len({finding.address for finding in each}) < _MANY[common.level]:
            told += each
        else:
            told.append(replace(as_one(each), address=""))
    return told
