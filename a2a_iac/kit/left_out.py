"""What becomes of a column whose key the entry leaves out."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from a2a_iac.engine.ids import part_of
from a2a_iac.engine.rows import Row
from a2a_iac.kit.build import Build


def with_defaults(build: Build[Any], row: Row, defaults: Mapping[str, str]) -> Row:
    """The row, with these columns back at their defaults where a key that once set them is gone.

    A column that no key ever set keeps what a person, or `extra`, put there.
    """
    extra = build.entry.extra.get(row.table, {})
    ours = {column: value for column, value in defaults.items() if column not in extra}
    undone = {column: value for column, value in ours.items() if may_have_been_set(build, row.id, column)}
    return replace(row, values={**undone, **row.values}, defaults=ours)


def may_have_been_set(build: Build[Any], row_id: str, column: str) -> bool:
    """Whether the column's value came from an optional key, as of the last apply."""
    recorded = build.context.survey.ledger.get(build.prefix)
    if recorded and column in recorded.chosen.get(part_of(row_id), []):
        return True
    return column in build.context.survey.bound.get(row_id, {}) and _cloned_past_the_ledger(build)


def _cloned_past_the_ledger(build: Build[Any]) -> bool:
    """A clone that keeps this instance's ledger brings what the source's keys set, and no word of it."""
    survey = build.context.survey
    state = survey.states.get(build.prefix)
    if not (state and state.cloned and state.entry):
        return False
    return not (state.entry.adopted or survey.is_elsewhere(state.entry))
