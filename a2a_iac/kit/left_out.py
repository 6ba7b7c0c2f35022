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
    recorded, extra = build.context.survey.ledger.get(build.prefix), build.entry.extra.get(row.table, {})
    once_set = recorded.chosen.get(part_of(row.id), []) if recorded else []
    if _cloned_past_the_ledger(build):
        once_set = list(defaults)
    ours = {column: value for column, value in defaults.items() if column not in extra}
    undone = {column: value for column, value in ours.items() if column in once_set}
    return replace(row, values={**undone, **row.values}, defaults=ours)


def _cloned_past_the_ledger(build: Build[Any]) -> bool:
    """A clone that keeps this instance's ledger brings what the source's keys set, and no word of it."""
    survey = build.context.survey
    state = survey.states.get(build.prefix)
    if not (state and state.cloned and state.entry):
        return False
    return not (state.entry.adopted or survey.is_elsewhere(state.entry))
