"""Rows that wait until others are on: see `Later.once_on`. The plan tells of it, and apply keeps to it."""

from collections.abc import Collection, Iterator

from a2a_iac.engine.ids import RESOURCE_DIGITS
from a2a_iac.engine.plan.gates import closings
from a2a_iac.engine.rows import Row
from a2a_iac.engine.state import State, Survey
from a2a_iac.engine.tables import Switch


def must_wait(survey: Survey, row: Row) -> bool:
    return not all(_is_on(survey, each) for each in row.later.once_on)


def _is_on(survey: Survey, row_id: str) -> bool:
    record = survey.bound.get(row_id)
    is_open = record is not None and survey.live.tables[survey.rows[row_id].table].is_open(record)
    return is_open and not _access_changes(survey, survey.states.get(row_id[:RESOURCE_DIGITS]))


def _access_changes(survey: Survey, state: State | None) -> bool:
    return state is not None and any(survey.live.tables[edit.table].elevated for edit in state.all_edits())


def awaited(survey: Survey, state: State, waiting: Collection[str], *, can_elevate: bool) -> list[str]:
    """What rows need, and an apply will not leave on. `waiting`: the addresses that a person holds up."""
    return list(
        dict.fromkeys(
            label
            for row in _due(survey, state)
            for row_id, label in row.later.once_on.items()
            if not _will_be_on(survey, row_id, waiting, can_elevate)
        )
    )


def _due(survey: Survey, state: State) -> Iterator[Row]:
    """Those with prerequisites that are to be inserted or switched on."""
    for row in (row for row in state.resource.managed_rows if row.later.once_on):
        gate, record = survey.live.tables[row.table].gate, survey.bound.get(row.id)
        if gate and not gate.is_open(row.values):
            continue
        closes = any(row.id == closed.id for closed, _ in closings(survey, state))
        if record is None or closes or (gate and not gate.is_open(record)):
            yield row


def _will_be_on(survey: Survey, row_id: str, waiting: Collection[str], can_elevate: bool) -> bool:
    row, holder = survey.rows[row_id], survey.states.get(row_id[:RESOURCE_DIGITS])
    gate = survey.live.tables[row.table].gate
    if holder is None or holder.resource.release or gate is None:
        return _is_on(survey, row_id)
    if not gate.is_open(row.values) or (_access_changes(survey, holder) and not can_elevate):
        return False
    held_up = any(address in waiting for address in (holder.resource.address, *holder.resource.needs))
    return _is_on(survey, row_id) or not (held_up and isinstance(gate, Switch))
