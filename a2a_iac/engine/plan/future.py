"""The records as they will be once a plan is applied."""

from collections.abc import Iterable

from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.engine.state import State, Survey


def future_of(survey: Survey, states: Iterable[State]) -> Snapshot:
    """With the edits of these resources. Like any fork, it is made and used within `Snapshot.settle`."""
    future = survey.live.fork()
    for state in states:
        for table, sys_id in (*state.surplus, *state.to_delete):
            future.drop(table, sys_id)
        for row_id, edit in state.edits.items():
            computed = survey.rows[row_id].unique if row_id in survey.rows else {}
            record = {**future.held(edit.table, edit.id), **computed, **edit.after, "sys_id": edit.id}
            future.put(edit.table, record, newborn=edit.action == "create")
    return future
