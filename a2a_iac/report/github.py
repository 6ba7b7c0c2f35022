"""Under GitHub Actions: findings as annotations on the manifest's line, and reports in the step summary."""

import os
import re
from pathlib import Path

from a2a_iac.findings import Finding
from a2a_iac.report.text import inert


def active() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def _escape(text: str, characters: str) -> str:
    return re.sub(f"[{characters}]", lambda match: f"%{ord(match[0]):02X}", inert(text))


def annotation(finding: Finding) -> str:
    properties = {}
    if place := re.fullmatch(r"(.+?):(\d+):(\d+)", finding.place):
        file = os.path.relpath(place[1], os.environ.get("GITHUB_WORKSPACE") or ".")
        properties = {"file": Path(file).as_posix(), "line": place[2], "col": place[3]}
    listed = ",".join(
        f"{name}={_escape(value, '%:,')}" for name, value in (properties | {"title": finding.code}).items()
    )
    text = f"{finding.address}: " * bool(finding.address) + f"{finding.message} {finding.hint}"
    return f"::{finding.level} {listed}::{_escape(text, '%')}"


def summarise(markdown: str) -> None:
    if active() and (path := os.environ.get("GITHUB_STEP_SUMMARY")):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(markdown)
