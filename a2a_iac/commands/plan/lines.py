"""The lines of a change. No text is ever cut."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from a2a_iac.addresses import key_of
from a2a_iac.cards.compare import card_changes, card_lines
from a2a_iac.engine.plan.diff import differences as differing_columns
from a2a_iac.engine.plan.gates import closings
from a2a_iac.engine.plan.secret_changes import FIRST, digest, mark_of
from a2a_iac.engine.plan.templates import tentative_values
from a2a_iac.engine.rows import Generated, Ref, SecretColumn, Value
from a2a_iac.engine.state import Edit, State, Survey
from a2a_iac.engine.tables import Switch
from a2a_iac.kit.build import name_of
from a2a_iac.kit.reading import Reading, words
from a2a_iac.kit.spec import as_data
from a2a_iac.report.text import told_apart
from a2a_iac.urls import masked

_SHORT = 20
"""Values up to this length, such as "true", can be equal in two columns by chance."""


def shown(text: str | None) -> str:
    """Quoted where its white space would otherwise not show."""
    if not text:
        return "(none)"
    return text if text == " ".join(text.split()) else json.dumps(text, ensure_ascii=False)


def _from_to(before: str | None, after: str | None) -> str:
    old, new = told_apart(shown(before), shown(after))
    if old != new and masked(old) == masked(new):
        return f"{old} -> {new} (the masked value changes)"
    return f"{old} -> {new}"


def differences(old: Reading[Any], new: Reading[Any]) -> dict[str, list[str]]:
    """By label."""
    before, after = words(old), words(new)
    found = {
        label: [f"{label}: {_from_to(before.get(label), after.get(label))}"]
        for label in after | before
        if before.get(label) != after.get(label)
    }
    card = []
    if old.card and new.card:
        card = card_changes(old.card, new.card)
    elif old.card or new.card:
        card = ["added", *card_lines(new.card)] if new.card else ["missing"]
    return found | ({"card": [f"card: {line}" for line in card]} if card else {})


def contents(new: Reading[Any], headline: Collection[str], address: str) -> dict[str, list[str]]:
    """By label, what a new resource holds, apart from defaults and from what its first line says."""
    given, obvious = {*as_data(new.entry), *new.texts}, {*headline, key_of(address)}
    found = {
        label: [f"{label}: {shown(text)}"]
        for label, text in words(new).items()
        if label.partition(".")[0] in given and text not in obvious
    }
    if new.card:
        repeated = {line for group in found.values() for line in group}
        found["card"] = [f"card: {line}" for line in card_lines(new.card) if line not in repeated]
    return found


def of_secrets(survey: Survey, state: State) -> Iterator[str]:
    for row_id, edit in state.edits.items():
        if edit.secret and (secret := survey.rows[row_id].secret):
            mark = mark_of(state, survey.rows[row_id]) if edit.secret != FIRST else None
            yield f"{secret.label}: ({edit.secret}){_how_sent(secret, mark or {})}"


def _how_sent(secret: SecretColumn, mark: Mapping[str, str]) -> str:
    """What differs from the last time. The instance cannot show it, so the ledger's mark is asked."""
    text = "" if mark.get("source") == digest(str(secret.ref)) else f" from {secret.ref}"
    for label, key, value in (("scheme", "scheme", secret.scheme), ("username", "user", secret.user)):
        if value != mark.get(key, ""):
            text += f", {label}: {_from_to(mark.get(key), value) if 'fingerprint' in mark else shown(value)}"
    return text


def of_columns(
    survey: Survey, state: State, said: Collection[str], extra: Collection[tuple[str, str]]
) -> Iterator[str]:
    """Each changed column that the labels in `said` do not account for, and `extra` on new records."""
    told: set[tuple[str, str]] = set()
    untold, copies = [], []
    for row_id, edit in state.edits.items():
        labels = survey.rows[row_id].labels if row_id in survey.rows else {}
        for column, value in edit.after.items():
            name = f"{edit.table}.{column}"
            if (edit.table, column) in extra and row_id in survey.rows:
                value = _as_written(survey, survey.rows[row_id].values.get(column, value))
            if edit.action == "create":
                if (edit.table, column) in extra:
                    yield f"{name}: {shown(value)}"
            elif column in survey.live.tables[edit.table].secrets:
                yield f"{column}: (emptied, since none is declared)"
            elif labels.get(column) in said:
                told.add((edit.before[column], value))
            else:
                remark = _which(survey, state, edit) + _if_followed(survey, row_id, edit, column)
                untold.append((name, edit.before[column], value, remark))
    for name, before, after, which in untold:
        if (before, after) in told and len(after) > _SHORT:
            copies.append(name)
        else:
            yield f"{name}: {_from_to(before, after)}{which}"
    if copies:
        yield f"copied to: {', '.join(copies)}"
    yield from _of_tentative_columns(survey, state)
    yield from _of_long_columns(survey, state)


def _which(survey: Survey, state: State, edit: Edit) -> str:
    """Names the record, if its table alone does not."""
    rows = {row.id for row in state.resource.rows if row.written and row.table == edit.table}
    if len(rows | {key for key, each in state.edits.items() if each.table == edit.table}) < 2:
        return ""
    live = survey.live
    record = live.held(edit.table, edit.id)
    linked = [
        live.held(table, record.get(column, ""))
        for column, tables in live.tables[edit.table].refs.items()
        for table in tables
    ]
    name = next((each["name"] for each in (record, *linked) if each.get("name")), "")
    return f' (record {edit.id}, of "{name}")' if name else f" (record {edit.id})"


def _if_followed(survey: Survey, row_id: str, edit: Edit, column: str) -> str:
    """A copy of a column that the platform derives is written only if the platform changes that."""
    value = survey.rows[row_id].values.get(column) if column in edit.unknown else None
    if isinstance(value, Ref) and value.column != "sys_id":
        return f" (if the instance changes {survey.rows[value.id].table}.{value.column})"
    return ""


def _as_written(survey: Survey, value: Value) -> str:
    """A reference in `extra` is a lookup by name."""
    return value if isinstance(value, str) else name_of(survey.rows[value.id])


def _of_tentative_columns(survey: Survey, state: State) -> Iterator[str]:
    """What an interrupted creation has yet to try, and the templates that are tried again."""
    for row in state.resource.managed_rows:
        if record := survey.bound.get(row.id):
            edit = differing_columns(survey, row, tentative_values(survey, state, row), record)
            for column, value in edit.after.items():
                yield f"{row.table}.{column}: {shown(edit.before[column])} -> {shown(value)}"


def _of_long_columns(survey: Survey, state: State) -> Iterator[str]:
    for row in state.resource.rows:
        written = state.edits[row.id].after if row.id in state.edits else {}
        for column in (column for column in written if column in row.limits):
            value, length = row.values[column], row.limits[column].length
            whole = len(value if isinstance(value, str) else survey.eventually(value)[0])
            if len(written[column]) < whole:
                yield f"{row.table}.{column}: shortened from {whole} characters, to fit its {length}"
            elif whole > length:
                yield (
                    f"{row.table}.{column}: {whole} characters, sent whole; "
                    f"if the instance keeps only its declared {length}, a shortened copy is stored"
                )


def of_gates(survey: Survey, state: State, *, stays_off: bool) -> Iterator[str]:
    for row, gate in closings(survey, state):
        names = [f"{row.table}.{column}" for column in gate.closed]
        if isinstance(gate, Switch):
            names = [row.labels.get(column, name) for column, name in zip(gate.closed, names, strict=True)]
        if stays_off:
            yield f"{', '.join(names)}: true -> false; it is switched off until a person has acted"
        else:
            yield f"{', '.join(names)}: off while its other records change, then on again"


def of_records(survey: Survey, state: State) -> Iterator[str]:
    created = [edit.table for edit in state.edits.values() if edit.action == "create"]
    root = state.resource.root
    if root and root.id in state.edits and root.id not in survey.bound:
        # These come with the root, and are then written like any other.
        generated = [row for row in state.resource.rows if isinstance(row.source, Generated)]
        created += [row.table for row in generated if row.id not in state.edits]
    deleted = sorted(table for table, _ in (*state.surplus, *state.to_delete))
    for verb, tables in (("created", created), ("deleted", deleted)):
        if tables:
            yield f"records {verb}: {_counted(tables)}"
    costs = (survey.live.tables[edit.table].cost for edit in state.all_edits())
    yield from (f"warning: {cost}" for cost in dict.fromkeys(costs) if cost)


def _counted(tables: Iterable[str]) -> str:
    return ", ".join(name if count == 1 else f"{name} x{count}" for name, count in Counter(tables).items())
