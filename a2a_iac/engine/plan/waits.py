"""The steps that only a person can take."""

from collections.abc import Iterator
from dataclasses import dataclass

from a2a_iac.engine.plan.gates import closings, open_gates
from a2a_iac.engine.plan.prerequisites import awaited
from a2a_iac.engine.plan.templates import left_templates
from a2a_iac.engine.state import State, Survey
from a2a_iac.engine.tables import Switch


@dataclass(frozen=True)
class Wait:
    address: str
    message: str
    code: str = ""
    """The finding that goes with it, if one does. To ignore that is to accept the wait."""


def waits(survey: Survey, *, can_elevate: bool) -> list[Wait]:
    found = []
    for state in survey.states.values():
        found += [Wait(state.resource.address, message) for message in _steps(survey, state, can_elevate)]
        found += _holds(survey, state)
    waiting = {wait.address for wait in found}
    for state in survey.states.values():
        if names := awaited(survey, state, waiting, can_elevate=can_elevate):
            message = f"it waits for {', '.join(names)} to be switched on; then apply again."
            found.append(Wait(state.resource.address, message))
    return found


def _steps(survey: Survey, state: State, can_elevate: bool) -> Iterator[str]:
    if not can_elevate and any(survey.live.tables[edit.table].elevated for edit in state.all_edits()):
        if state.resource.absent:
            yield "import the update set to remove its ACL."
        elif _stays_on(survey, state):
            yield "import the update set for its ACL; until then its old access is still in effect."
        else:
            yield "import the update set for its ACL; until then it stays inactive."
    for row in state.resource.managed_rows:
        if row.later.awaited:
            edit = state.edits.get(row.id)
            expected = survey.bound.get(row.id, {}) | (edit.after if edit else {})
            if any(expected.get(column) != value for column, value in row.later.awaited.items()):
                yield row.later.instruction
    templates = {
        f"{row.table}.{each.column}": each for row, each in left_templates(survey, state) if not each.accepted
    }
    if templates:
        cures = " ".join(dict.fromkeys(each.cure for each in templates.values()))
        yield f"the instance has kept its template in {' and '.join(templates)}; it may stop calls. {cures}"
    for row, record in state.undeclared:
        if (row.table, record["sys_id"]) not in state.to_delete:
            place = f"{row.table}/{record['sys_id']}"
            yield f"deactivate {place}: it is not declared, and it is in effect beside ours."


def _holds(survey: Survey, state: State) -> Iterator[Wait]:
    address = state.resource.address
    secrets = [survey.held_secrets[row.id] for row in state.resource.rows if row.id in survey.held_secrets]
    for hold in (*state.holds, *secrets):
        cure = f"{hold.cure}, or lift" if hold.cure else "Lift"
        yield Wait(address, f"held: {hold.cause}. {cure} the hold with `a2a-iac enable {address}`.", "held")


def _stays_on(survey: Survey, state: State) -> bool:
    closed = {row.id for row, _ in closings(survey, state)}.union(state.edits)
    return any(isinstance(gate, Switch) and row.id not in closed for row, gate in open_gates(survey, state))
