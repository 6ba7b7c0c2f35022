"""The rows that all stacks of an instance share, such as its settings."""

from collections.abc import Iterator

from a2a_iac.engine.ids import resource_prefix
from a2a_iac.engine.ledger.notes import stack_notes
from a2a_iac.engine.rows import Borrowed, Goal, Resource
from a2a_iac.engine.state import State, Survey
from a2a_iac.findings import Finding, error


def _shared_values(resource: Resource) -> dict[str, str]:
    """A borrowed row that is never handed back has no owner: any stack may declare it."""
    root = resource.root
    if root is None or resource.release or root.undo or not isinstance(root.source, Borrowed):
        return {}
    return {column: value for column, value in root.values.items() if isinstance(value, str)}


def shared_by(survey: Survey, goal: Goal) -> dict[str, dict[str, str]]:
    """What the stack declares of them, including what this run leaves out."""
    before = survey.note.shared if survey.note and survey.note.instance == survey.instance else {}
    spared = {a: values for a, values in before.items() if resource_prefix(goal.stack, a) in goal.spared}
    return spared | {r.first_address: values for r in goal.resources if (values := _shared_values(r))}


def disagreements(survey: Survey, goal: Goal) -> Iterator[Finding]:
    changing = [s.resource for s in survey.states.values() if s.edits and _shared_values(s.resource)]
    if not changing:
        return
    for note in stack_notes(survey.every_note):
        if note.stack == goal.stack or note.instance != survey.instance:
            continue
        for resource in changing:
            if note.shared.get(resource.first_address) not in (None, _shared_values(resource)):
                message = f'the stack "{note.stack}" declares another value, and the instance has only one.'
                hint = "Leave it to one stack: remove it here, or remove it there and apply that first."
                yield error("clash", message, hint, resource.address)


def is_contested(state: State) -> bool:
    """Whether another stack could lay claim to the same record at the same moment."""
    takes_over = bool(state.resource.adopt) and not (state.entry and state.entry.adopted)
    return takes_over or any(isinstance(row.source, Borrowed) for row in state.resource.rows)
