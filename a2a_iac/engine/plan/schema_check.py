"""Hold the values to be written against the instance's dictionary, since a bad one is dropped in silence."""

from collections.abc import Container, Iterator, Mapping

from a2a_iac.engine.plan.secret_changes import Secrets
from a2a_iac.engine.state import Survey
from a2a_iac.engine.tables import Table
from a2a_iac.findings import Finding, did_you_mean, error, warning
from a2a_iac.servicenow.dictionary import Dictionary


def writable(dictionary: Dictionary, table: Table, values: Mapping[str, str]) -> dict[str, str]:
    """Without the weakly evidenced columns and choices that this instance does not have."""

    def exists(name: str, value: str) -> bool:
        column = dictionary.column(table.name, name)
        return not dictionary.lacks(table.name, name) and not (
            column and column.choices and value not in column.choices
        )

    return {name: value for name, value in values.items() if name not in table.weak or exists(name, value)}


def misfits(
    dictionary: Dictionary, table: Table, values: Mapping[str, str], any_length: Container[str] = ()
) -> Iterator[tuple[str, str]]:
    """A cause and a cure for each value that would not be stored as it is."""
    for name, value in writable(dictionary, table, values).items():
        column, where = dictionary.column(table.name, name), f"{table.name}.{name}"
        if value.lstrip()[:11].lower() == "javascript:":
            yield (
                f'the value for {where} starts with "javascript:", which the instance may run.',
                "Reword it.",
            )
        if dictionary.lacks(table.name, name):
            otherwise = "`a2a-iac doctor` compares the instance with what a2a-iac relies on."
            yield (
                f"the instance has no column {where}.",
                did_you_mean(name, dictionary.tables[table.name], otherwise),
            )
        elif column and column.length and len(value) > column.length and name not in any_length:
            yield f"{where} holds {column.length} characters, and the value has {len(value)}.", "Shorten it."
        elif column and column.choices and value and value not in column.choices:
            yield (
                f'"{value}" is not a choice of {where}.',
                f"It accepts: {', '.join(sorted(column.choices))}.",
            )


def schema_findings(survey: Survey, dictionary: Dictionary, secrets: Secrets) -> Iterator[Finding]:
    if dictionary.gap:
        message = (
            f"the dictionary cannot be read in full ({dictionary.gap}), "
            "so values are checked only as they are written."
        )
        yield warning(
            "dictionary", message, "Let this account read sys_db_object, sys_dictionary and sys_choice."
        )
    for state in survey.states.values():
        address = state.resource.address
        for row_id, edit in state.edits.items():
            table, row = survey.live.tables[edit.table], survey.rows.get(row_id)
            for cause, cure in misfits(dictionary, table, edit.after, row.limits if row else ()):
                yield error("schema", cause, cure, address)
            if row and row.secret and edit.secret:
                secret = {row.secret.column: secrets.value(row.secret) or ""}
                if any(misfits(dictionary, table, secret)):
                    message = (
                        f"{table.name}.{row.secret.column} is missing, or cannot hold `{row.secret.label}`."
                    )
                    yield error("schema", message, "Check the secret's length and form.", address)
