"""Put each change into words, so that none of its edits goes unsaid.

The records are read back as an entry, as they are and as the edits will leave them. What differs is said in
the manifest's words, and every edit that those words do not account for is said by its table and column.
"""

from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from a2a_iac.addresses import kind_of
from a2a_iac.commands.deployed import host_of, view
from a2a_iac.commands.extra import extra_sources
from a2a_iac.commands.plan import lines
from a2a_iac.engine.plan.changes import Change
from a2a_iac.engine.plan.deletions import lost_root
from a2a_iac.engine.plan.future import future_of
from a2a_iac.engine.plan.secret_changes import AGAIN
from a2a_iac.engine.state import Place, State, Survey
from a2a_iac.kinds import KINDS
from a2a_iac.kit.access import NOBODY, Access, widening
from a2a_iac.kit.build import Context
from a2a_iac.kit.listing import AgentLine
from a2a_iac.kit.markers import needs_of
from a2a_iac.kit.reading import Reading, View
from a2a_iac.report.text import visible


class _Side(NamedTuple):
    """A resource before or after its change."""

    reading: Reading[Any]
    headline: list[str]
    access: Access


def described(context: Context, changes: Mapping[str, Change], waiting: Collection[str]) -> list[Change]:
    """`waiting`: the addresses that will wait for a person."""
    if not changes:
        return []
    live = context.survey.live

    def attempt() -> list[Change]:
        found, misses = [], live.misses
        for state, old, new in _sides(context.survey, changes):
            # Once a record is lacking, this attempt only finds out what else to fetch.
            if live.misses == misses:
                found.append(_described(context, state, changes[state.resource.prefix], old, new, waiting))
        return found

    return live.settle(attempt)


def ask_for_words(survey: Survey, prefixes: Collection[str]) -> None:
    """Have the next round of reads bring the records that `described` will need for these resources."""
    survey.live.ask(lambda: deque(_sides(survey, prefixes), maxlen=0))


def _sides(survey: Survey, prefixes: Collection[str]) -> Iterator[tuple[State, _Side | None, _Side | None]]:
    """One resource at a time, so that the readings of a thousand cards are never held together."""
    states = [survey.states[prefix] for prefix in prefixes]
    addresses = {place[1]: s.resource.address for s in survey.states.values() if (place := _root(survey, s))}
    managed = {record["sys_id"] for record in survey.bound.values()}
    managed |= {edit.id for state in states for edit in state.all_edits()}
    others = {entry.host for entry in survey.ledger.values()}
    others |= {place[1] for s in states if s.resource.host and (place := _root(survey, s))}
    now, then = (
        view(live, addresses, others)._replace(managed=managed)
        for live in (survey.live, future_of(survey, states))
    )
    for state in states:
        yield state, _side(now, state, _former_root(survey, state)), _side(then, state, _root(survey, state))


def _root(survey: Survey, state: State) -> Place | None:
    root = state.resource.root
    return (root.table, survey.eventual_id(root)) if root else None


def _former_root(survey: Survey, state: State) -> Place | None:
    if state.resource.absent and state.entry and (host := host_of(survey.live, state.entry)):
        return KINDS[kind_of(state.entry.address)].table_of(survey.live, host), host["sys_id"]
    return lost_root(survey, state) or _root(survey, state)


def _side(records: View, state: State, place: Place | None) -> _Side | None:
    record = records.live.held(*place) if place else None
    if not record:
        return None
    kind = KINDS[kind_of(state.resource.address)]
    reading = kind.read(records, record)
    return _Side(reading, list(filter(None, kind.headline(reading))), kind.admits(records.live, record))


def _described(
    context: Context,
    state: State,
    change: Change,
    old: _Side | None,
    new: _Side | None,
    waiting: Collection[str],
) -> Change:
    survey, resource = context.survey, state.resource
    said: dict[str, list[str]] = {}
    details = []
    if change.loses_secret:
        details.append("its secret is deleted: a2a-iac never had it, and cannot put it back")
    elif change.deletes and (removal := KINDS[kind_of(change.address)].on_delete):
        details.append(f"{', '.join(old.headline)}: {removal}" if old and new else removal)
    elif change.deletes and state.entry and state.entry.host:
        details.append("it stays, and loses only what this entry added")
    elif change.action == "replace" and old:
        details.append(f"replaces: {', '.join(old.headline)}")
    if change.action == "update" and old and new:
        said = lines.differences(old.reading, new.reading)
    elif new:
        said = lines.contents(new.reading, new.headline, resource.address)
    details += (line for group in said.values() for line in group)
    details += lines.of_secrets(survey, state)
    details += lines.of_columns(
        survey, state, said.keys() if change.action == "update" else (), _extra(context, state)
    )
    details += lines.of_gates(
        survey, state, stays_off=any(a in waiting for a in (change.address, *resource.needs))
    )
    details += lines.of_records(survey, state)
    shown = None if change.action == "update" else new or old
    before, after = old.access if old and change.action == "update" else None, new.access if new else NOBODY
    if state.holds:
        # `enable` makes no plan, so this is the last one to show what it will let in.
        before, after = before and before._replace(active=True), after._replace(active=True)
    wider = widening(before, after)
    return replace(
        change,
        headline=visible(", ".join(shown.headline)) if shown else "",
        details=tuple(map(visible, (*details, *change.notes))),
        wider_access="; ".join(filter(None, [wider, *_secrets_restored(survey, state)])),
    )


def _secrets_restored(survey: Survey, state: State) -> Iterator[str]:
    for row_id, edit in state.edits.items():
        if edit.secret == AGAIN and (secret := survey.rows[row_id].secret) and secret.admits:
            yield f"whoever has the secret in {secret.ref} can sign in again"


def _extra(context: Context, state: State) -> set[tuple[str, str]]:
    if not state.resource.rows or state.resource.address not in context.entries:
        return set()
    sources = extra_sources(context.build(state.resource.address))
    return {
        (table, column) for each in sources for table, values in each.entry.extra.items() for column in values
    }


def picture(context: Context, changes: Sequence[Change]) -> list[AgentLine]:
    """Every agent that the plan covers, as it will be."""
    return list(_picture(context, {change.address: change.action for change in changes}))


def _picture(context: Context, actions: Mapping[str, str]) -> Iterator[AgentLine]:
    drawers = {name: kind.drawn for name, kind in KINDS.items() if kind.drawn}
    held = {state.resource.address for state in context.survey.states.values() if state.holds}
    for address, entry in context.entries.items():
        if entry.kind in drawers and (line := drawers[entry.kind](context.build(address))):
            touched = any(need in actions for need in needs_of(entry))
            action = actions.get(address, "update" if touched else "")
            yield replace(line, active=line.active and address not in held, action=action)
    for address, action in actions.items():
        if action == "delete" and kind_of(address) in drawers:
            yield AgentLine(address, action=action)
