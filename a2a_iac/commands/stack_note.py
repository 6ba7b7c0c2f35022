"""Tie a stack's records on an instance to one environment."""

from a2a_iac.commands.instance import Instance
from a2a_iac.engine.ledger import notes
from a2a_iac.engine.plan.shared_rows import shared_by
from a2a_iac.engine.rows import Goal
from a2a_iac.engine.state import Survey


def keep_stack_note(
    instance: Instance, survey: Survey, goal: Goal, observe: notes.Observer | None = None, *, writing: bool
) -> None:
    """It is there before the stack's first record, and goes after its last."""
    shared, note = shared_by(survey, goal), None
    if writing or shared or survey.ledger:
        note = notes.StackNote(goal.stack, instance.target.name, survey.instance, shared)
    if note != survey.note:
        sys_id = notes.stack_note_id(goal.stack)
        notes.store(
            instance.client, {sys_id: notes.stack_text(note)}, {sys_id} if survey.note else set(), observe
        )
        survey.note = note
