"""The record of one apply, as JSON lines that are written as things happen."""

import json
import os
import socket
import subprocess
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path
from threading import Lock
from typing import Any

from a2a_iac.engine.plan.changes import Change
from a2a_iac.report.document import Outcome, Plan
from a2a_iac.servicenow.writing import Write
from a2a_iac.urls import masked


def operator() -> str:
    name = next(
        filter(None, map(os.environ.get, ("GITHUB_ACTOR", "GITLAB_USER_LOGIN", "USER", "USERNAME"))),
        "someone",
    )
    return f"{name}@{socket.gethostname()}"


def _commit(root: Path) -> str | None:
    with suppress(OSError, subprocess.SubprocessError):
        command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        return subprocess.run(
            command, cwd=root, capture_output=True, text=True, check=True, timeout=10
        ).stdout.strip()
    return None


def _of_change(change: Change) -> dict[str, Any]:
    before = {edit.id: edit.before for edit in change.edits if edit.before}
    return {"address": change.address, "action": change.action, "details": change.details, "before": before}


def _line(event: str, **fields: Any) -> dict[str, Any]:
    return {"event": event, "time": datetime.now(UTC).isoformat(timespec="milliseconds"), **fields}


class Journal(ExitStack):
    def __init__(self, out_dir: Path, plan: Plan, root: Path, account: str) -> None:
        super().__init__()
        self._writing = Lock()
        out_dir.mkdir(parents=True, exist_ok=True)
        self.path = out_dir / f"{plan.environment}.{datetime.now(UTC):%Y%m%dT%H%M%S%fZ}.journal.jsonl"
        self._file = self.enter_context(self.path.open("x", encoding="utf-8", buffering=1))
        start = _line(
            "start",
            stack=plan.stack,
            environment=plan.environment,
            instance=plan.instance,
            operator=operator(),
            account=account,
            commit=_commit(root),
            changes=plan.changes,
        )
        # It has all the plan's text, so it is not made in one piece.
        self._append(json.JSONEncoder(default=_of_change).iterencode(start))

    def note(self, event: str, **fields: Any) -> None:
        self._append([json.dumps(_line(event, **fields))])

    def _append(self, pieces: Iterable[str]) -> None:
        with self._writing:
            self._file.writelines(map(masked, pieces))
            self._file.write("\n")

    def end(self, outcome: Outcome) -> None:
        names = ("done", "failed", "skipped", "unfinished", "switched_off")
        self.note("end", **{name: getattr(outcome, name) for name in names})

    def write(self, address: str, phase: str, write: Write, outcome: str) -> None:
        """Columns are named and values left out, so neither a secret nor its fingerprint can get in."""
        self.note(
            "write",
            address=address,
            phase=phase,
            method=write.method,
            table=write.table,
            sys_id=write.sys_id,
            columns=list(write.values),
            outcome=outcome,
        )
