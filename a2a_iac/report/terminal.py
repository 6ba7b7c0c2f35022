"""Plans and outcomes as lines for a terminal, each with its colour."""

import json
from collections.abc import Iterable, Iterator

from a2a_iac.engine.plan.changes import Change
from a2a_iac.engine.plan.waits import Wait
from a2a_iac.engine.state import Edit
from a2a_iac.report.document import SIGNS, Outcome, Plan

Line = tuple[str, str | None]
_COLOURS = {"create": "green", "update": "yellow", "replace": "red", "delete": "red"}


def change_lines(change: Change, width: int = 27) -> Iterator[Line]:
    yield (
        f"  {SIGNS[change.action]} {change.address:<{width}} {change.headline}".rstrip(),
        _COLOURS[change.action],
    )
    yield from ((f"      {line}", None) for line in change.details)
    if change.wider_access:
        yield f"      ! wider access: {change.wider_access}", "red"


def _edit_lines(edit: Edit) -> Iterator[Line]:
    yield f"        {SIGNS[edit.action]} {edit.table} {edit.id}", "bright_black"
    for column, value in edit.after.items():
        old = f"{json.dumps(edit.before[column])} -> " if column in edit.before else ""
        new = "(known after apply)" if column in edit.unknown else json.dumps(value)
        yield f"            {column}: {old}{new}", "bright_black"


def plan_lines(plan: Plan, *, verbose: bool = False) -> Iterator[Line]:
    width = min(40, max((len(change.address) for change in plan.changes), default=0) + 2)
    for change in plan.changes:
        yield from change_lines(change, max(width, 27))
        for edit in change.edits if verbose else ():
            yield from _edit_lines(edit)
    summary = f"Plan for {plan.title}: {plan.counts}. Stack: {plan.stack}."
    if plan.changes:
        yield "", None
        yield summary, None
    else:
        yield f"No changes. {summary}", "green"


def wait_lines(heading: str, waits: Iterable[Wait], update_set: str) -> Iterator[Line]:
    lines = [
        (f"  {wait.address}: {wait.message}" + (f" [{wait.code}]" if wait.code else ""), None)
        for wait in waits
    ]
    if lines:
        yield "", None
        yield heading, "yellow"
        yield from lines
    if update_set:
        yield (
            f"  The update set is {update_set}. After apply, "
            "import it under Retrieved Update Sets and commit it.",
            None,
        )


def outcome_lines(outcome: Outcome, command: str) -> Iterator[Line]:
    if outcome.exit_code == 1:
        yield f"Done: {', '.join(outcome.done) or 'nothing'}", None
        yield from ((f"Failed: {address}", "red") for address in outcome.failed)
        yield from (
            (f"Skipped: {address}, which depends on {cause}", "yellow")
            for address, cause in outcome.skipped.items()
        )
        if outcome.unfinished:
            yield f"Not finished, and perhaps partly written: {', '.join(outcome.unfinished)}", "yellow"
    if outcome.switched_off:
        yield (
            f"Switched off, and inactive until a later apply can finish: {', '.join(outcome.switched_off)}",
            "red",
        )
    yield from wait_lines("Waiting for a person; apply again afterwards:", outcome.waits, outcome.update_set)
    if outcome.journal:
        counts = f"{len(outcome.done)} done, {len({wait.address for wait in outcome.waits})} waiting"
        verdict = {
            0: f"{command} complete: {len(outcome.done)} done",
            3: f"Applied: {counts}",
            1: f"{command} is incomplete; run it again to go on",
        }
        yield (
            f"{verdict[outcome.exit_code]}. Journal: {outcome.journal}",
            {0: "green", 3: "yellow", 1: "red"}[outcome.exit_code],
        )
