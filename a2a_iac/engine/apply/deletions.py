"""Which of a resource's records may be deleted next."""

from a2a_iac.engine.apply.steps import Phase, Step
from a2a_iac.engine.plan.deletions import pointing_at
from a2a_iac.engine.state import Place, State, Survey
from a2a_iac.engine.tables import ConnectionGate


def deletion_steps(survey: Survey, state: State, *, can_elevate: bool) -> list[Step]:
    """Switch off what is going, then delete each record once nothing points to it. ACLs go last of all."""
    tables = survey.live.tables
    only_acls_left = all(tables[table].elevated for table, _ in state.to_delete)
    if only_acls_left and not can_elevate:
        return []
    due = {place: r for place, r in state.to_delete.items() if tables[place[0]].elevated == only_acls_left}
    closing = [
        Step(Phase.PRUNE, "update", table, sys_id, dict(gate.closed))
        for (table, sys_id), record in due.items()
        if (gate := tables[table].gate) and not isinstance(gate, ConnectionGate) and gate.is_open(record)
    ]
    cascading = _cascading(survey, state)
    free = [
        Step(Phase.PRUNE, "delete", table, sys_id)
        for table, sys_id in due
        if (table, sys_id) not in cascading
        and all(
            (source.name, r["sys_id"]) in cascading for source, _, r in pointing_at(survey, table, sys_id)
        )
    ]
    # A row that only the platform can make goes last, in case the deletion is cut short and then withdrawn.
    return closing or [step for step in free if not tables[step.table].foreign] or free


def _cascading(survey: Survey, state: State) -> set[Place]:
    """The records that the platform will delete by itself, with their parent."""
    found = set()
    for (name, sys_id), record in state.to_delete.items():
        table = survey.live.tables[name]
        if table.parent.cascades:
            column = table.parent.column
            if any((target, record.get(column)) in state.to_delete for target in table.refs[column]):
                found.add((name, sys_id))
    return found
