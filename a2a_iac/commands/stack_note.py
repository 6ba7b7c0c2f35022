"""Tie a stack's records on an instance to one environment."""

from a2a_iac.commands.instance import Instance
from a2a_iac.engine.ledger import notes
from a2a_iac.engine.plan.shared_rows import shared_by
from a2a_iac.engine.rows import Goal
from a2a_iac.engine.state import Survey
from a2a_iac.findings import Refusal, error


def check_environment(instance: Instance, survey: Survey) -> None:
    """A copy of an environment's file would strip its protection, and skip its policy."""
    note, target = survey.note, instance.target
    if note is None or note.instance != survey.instance:
        return
    if note.environment not in (target.name, target.environment.renamed_from):
        message = (
            f'the stack "{note.stack}" on {note.instance} is the environment {note.environment}, '
            f"and not {target.name}."
        )
        hint = (
            f"Correct `instance` in the file of {target.name}. "
            f"If the environment was renamed, add `renamed_from: {note.environment}` there."
        )
        raise Refusal(error("environment", message, hint))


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
