"""Once it is certain that a plan will write, ask what that calls for beside the plan's other requests."""

from collections.abc import Mapping
from concurrent.futures import Future
from functools import partial

from a2a_iac.commands.instance import Instance
from a2a_iac.commands.plan.describe import ask_for_words
from a2a_iac.commands.plan.writers import last_writers
from a2a_iac.engine.plan.changes import Change
from a2a_iac.engine.rows import Resource
from a2a_iac.engine.state import Survey
from a2a_iac.findings import Finding
from a2a_iac.kit.build import Context
from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.capture import capture_findings


def is_new(survey: Survey, resource: Resource) -> bool:
    """Whether the first round of reads already shows that a resource has no records."""
    if resource.prefix in survey.ledger or resource.adopt or resource.release:
        return False
    root = resource.root
    if root is None or not root.own or root.table in survey.live.unlisted:
        return False
    return not survey.live.under(resource.prefix)


class HeadStart:
    def __init__(self, instance: Instance, *, applying: bool = False) -> None:
        """`applying`: the plan will be applied with no question."""
        self._instance, self._client, self._applying = instance, instance.client, applying
        self._captured: Future[list[Finding]] | None = None
        self._writers: Future[dict[str, Record]] | None = None

    def note_changes(self, context: Context, changes: Mapping[str, Change]) -> None:
        if any(change.edits for change in changes.values()):
            self.expect_writes()
        if updates := {prefix: change for prefix, change in changes.items() if change.action == "update"}:
            ask = partial(last_writers, self._instance, context.survey, context.stack, updates.values())
            self._writers = self._client.lanes.errand(ask)
            if not any(state.problems for state in context.survey.states.values()):
                ask_for_words(context.survey, updates)

    def writers(self) -> dict[str, Record]:
        return self._writers.result() if self._writers else {}

    def expect_writes(self) -> None:
        if self._captured:
            return
        self._captured = self._client.lanes.errand(partial(capture_findings, self._client))
        if self._applying:
            # The lock will name the account.
            self._client.lanes.errand(self._client.user)

    def findings(self) -> list[Finding]:
        return self._captured.result() if self._captured else []
