"""The writes that the platform may decline, and the script templates that are tried until they are gone."""

from collections.abc import Iterator

from a2a_iac.engine.ids import part_of
from a2a_iac.engine.plan.secret_changes import digest
from a2a_iac.engine.rows import Row, Template, Value
from a2a_iac.engine.state import State, Survey


def template_digest(survey: Survey, state: State, row: Row) -> str:
    """Empty unless the row still holds the text that the platform gave it when a2a-iac created it.

    The ledger keeps the digest, so that a script which a person writes later is never taken for the template.
    """
    template = row.later.template
    held = survey.bound.get(row.id, {}).get(template.column) if template else ""
    # A script that the manifests set is no template, whatever it returns.
    if not (template and held and state.entry) or template.column in row.values:
        return ""
    recorded = state.entry.templates.get(part_of(row.id))
    if recorded == digest(held) or (state.is_being_created and not recorded and template.resembles(held)):
        return digest(held)
    return ""


def left_templates(survey: Survey, state: State) -> Iterator[tuple[Row, Template]]:
    for row in state.resource.managed_rows:
        if row.later.template and template_digest(survey, state, row):
            yield row, row.later.template


def tentative_values(survey: Survey, state: State, row: Row) -> dict[str, Value]:
    """What apply is to try on a row that exists."""
    values = dict(row.later.tentative) if state.is_being_created else {}
    template = row.later.template
    if template and (state.is_being_created or not template.accepted) and template_digest(survey, state, row):
        values[template.column] = ""
    return values
