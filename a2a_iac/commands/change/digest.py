"""What ties a change request to one plan, and to the rest of that plan."""

import json
from collections.abc import Iterator
from hashlib import sha256

from a2a_iac.engine.ledger.unfinished import Allowance
from a2a_iac.engine.state import Edit
from a2a_iac.kit.markers import needs_of
from a2a_iac.kit.spec import as_data
from a2a_iac.report.document import Basis, Plan
from a2a_iac.servicenow.change_requests import ChangeRequest

_MARK = "a2a-iac:"


def _hashed(value: object) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def digest(plan: Plan) -> str:
    """Of the stack, the instance and what is written. Wording, findings, order and time play no part."""
    changes = [
        _hashed(
            [each.address, each.action, sorted(each.notes), sorted(map(_edit, each.edits)), each.overwrites]
        )
        for each in plan.changes
    ]
    return _MARK + _hashed([plan.stack, plan.instance, sorted(changes)])


def _edit(edit: Edit) -> str:
    # A deletion's `before` is whichever columns of the record this release reads.
    before = {} if edit.action == "delete" else edit.before
    secret = repr(edit.source) if edit.secret else ""
    return _hashed([edit.action, edit.table, edit.id, before, edit.after, secret])


def carried(request: ChangeRequest) -> str:
    """Empty for a request that a person opened, whose correlation_id may mean something else."""
    text = request.correlation_id.strip().lower()
    return text if text.startswith(_MARK) else ""


def allowances(plan: Plan, request: ChangeRequest) -> set[Allowance]:
    """What the plan needs of the request: for each resource, to be brought to its declared state.

    The rest of a plan is no subset of its edits, since a half-built resource has gates to open and rows that
    the platform made. But it has the same goals. Leave to delete is a goal of its own.
    """
    found = set()
    for change in plan.changes:
        absent = plan.basis.absent.get(change.address)
        goal = [
            [carried(request), plan.stack, plan.instance],
            dict(_declared(plan.basis, change.address)),
            bool(absent and absent.release),
            plan.basis.managed,
        ]
        found |= {
            Allowance(request.number, change.address, _hashed([goal, deletes])[:32])
            for deletes in (False, change.deletes)
        }
    return found


def _declared(basis: Basis, address: str) -> Iterator[tuple[str, object]]:
    """All that the rows of an address are built from."""
    if entry := basis.entries.get(address):
        card = basis.facts.cards.get(address)
        yield (
            address,
            [as_data(entry), card and [card.raw, card.endpoint], basis.facts.endpoints.get(address)],
        )
        for need in needs_of(entry):
            yield from _declared(basis, need)
