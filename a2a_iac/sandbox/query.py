"""Encoded queries, translated into SQL. Values are always bound; names come only from the schema."""

import json
import re
from dataclasses import dataclass, field

from .instance import Instance
from .schema import Column, Table
from .store import column_sql
from .wire import Refusal

_TERM = re.compile(
    r"([a-z0-9_.]+)"
    r"(!=|<=|>=|=|<|>|ISEMPTY|ISNOTEMPTY|INSTANCEOF|NOT IN|IN|NOT LIKE|LIKE|STARTSWITH|ENDSWITH|BETWEEN)(.*)",
    re.DOTALL,
)
_MATCH_OPERATORS = ("=", "!=", "IN", "NOT IN", "ISEMPTY", "ISNOTEMPTY")
_LAST_CHARACTER = "\U0010ffff"

Steps = list[tuple[Table, Column]]


@dataclass(frozen=True)
class Condition:
    sql: str
    parameters: list[object] = field(default_factory=list)


def walk(instance: Instance, table: Table, path: str) -> Steps:
    """The columns along a dotted path; none if any of them does not exist."""
    steps: Steps = []
    current: Table | None = table
    for name in path.split("."):
        if current is None or name not in current.columns:
            return []
        column = current.columns[name]
        steps.append((current, column))
        current = instance.schema.get(column.reference)
    return steps


def translate(instance: Instance, table: Table, query: str) -> tuple[Condition, str]:
    """The query's WHERE condition and ORDER BY list."""
    # Alternatives (^NQ) of conjunctions (^) of alternatives (^OR).
    branches: list[list[list[Condition]]] = [[]]
    order = []
    invalid = False
    terms = _split(query, instance.behaviour.caret_escape)
    if terms and table.name in instance.restrictions.unfilterable_tables:
        raise _forbidden()
    for text in terms:
        if text.startswith("ORDERBY"):
            _check_range(instance, table)
            column = table.columns.get(text.removeprefix("ORDERBY").removeprefix("DESC"))
            if column:
                order.append(_ordered(column) + (" DESC" if text.startswith("ORDERBYDESC") else ""))
            continue
        if text.startswith("NQ"):
            branches.append([])
        if not (text.startswith("OR") and branches[-1]):
            branches[-1].append([])
        match = _TERM.fullmatch(text[2:] if text.startswith(("NQ", "OR")) else text)
        steps = walk(instance, table, match[1]) if match else []
        if not match or not steps:
            invalid = True
        elif any((t.family, c.name) in instance.restrictions.hidden_columns for t, c in steps):
            raise _forbidden()
        elif match[3].lstrip().lower().startswith("javascript:"):
            # The platform would run this. One that it cannot evaluate is dropped, as here.
            instance.scripts_seen.append(match[3])
        else:
            if match[2] not in _MATCH_OPERATORS:
                _check_range(instance, steps[-1][0])
            branches[-1][-1].append(_follow(instance, steps, match[2], match[3]))

    if invalid and instance.behaviour.unknown_query_column == "forbid":
        raise _forbidden()
    if invalid and instance.behaviour.unknown_query_column == "no_rows":
        return Condition("0"), "sys_id"
    where = _join("OR", [_join("AND", [_join("OR", group) for group in branch]) for branch in branches])
    # The unary plus stops SQLite from scanning in id order when an index would serve the filter.
    return where, ", ".join(f"+{term}" for term in [*order, "sys_id"])


def _check_range(instance: Instance, table: Table) -> None:
    """Sorting and range operators need a query_range ACL, and admin does not override a missing one."""
    denied = instance.behaviour.query_range_denied
    if denied == "all" or (denied == "sn_aia" and table.name.startswith("sn_aia_")):
        raise _forbidden()


def _split(query: str, caret_escape: bool) -> list[str]:
    if caret_escape:
        terms = [term.replace("^^", "^") for term in re.findall(r"(?:[^^]|\^\^)+", query)]
    else:
        terms = query.split("^")
    return [term for term in terms if term not in ("", "EQ")]


def _join(operator: str, parts: list[Condition]) -> Condition:
    if len(parts) > 100:  # SQLite limits the depth of an expression
        half = len(parts) // 2
        parts = [_join(operator, parts[:half]), _join(operator, parts[half:])]
    sql = f" {operator} ".join(f"({part.sql})" for part in parts) or "1"
    return Condition(sql, [parameter for part in parts for parameter in part.parameters])


def _follow(instance: Instance, steps: Steps, operator: str, value: str) -> Condition:
    (table, column), *rest = steps
    if rest or operator in ("=", "IN", "STARTSWITH"):
        instance.store.index(table, column)
    if not rest:
        return _compare(instance, column, operator, value)
    inner = _follow(instance, rest, operator, value)
    # The plus drops sys_id's text affinity, which would rule out the reference's index.
    sql = f"{column_sql(column)} IN (SELECT +sys_id FROM {rest[0][0].family} WHERE {inner.sql})"
    if operator == "ISEMPTY":
        sql += f" OR {column_sql(column)} = ''"
    return Condition(sql, inner.parameters)


def _compare(instance: Instance, column: Column, operator: str, value: str) -> Condition:
    sql = column_sql(column)
    exact = f"({sql}) COLLATE BINARY" if instance.behaviour.case_sensitive else sql
    match operator:
        case "=" | "!=":
            return Condition(f"{exact} {operator} ?", ["" if value == "NULL" else value])
        case "IN" | "NOT IN":
            return Condition(
                f"{exact} {operator} (SELECT value FROM json_each(?))", [json.dumps(value.split(","))]
            )
        case "INSTANCEOF":
            classes = instance.schema[value].classes if value in instance.schema else ()
            return Condition(f"{sql} IN (SELECT value FROM json_each(?))", [json.dumps(classes)])
        case "ISEMPTY" | "ISNOTEMPTY":
            return Condition(f"{sql} {'=' if operator == 'ISEMPTY' else '!='} ''")
        case "STARTSWITH":
            return Condition(f"{sql} >= ? AND {sql} < ?", [value, value + _LAST_CHARACTER])
        case "LIKE" | "NOT LIKE":
            return Condition(f"instr(lower({sql}), lower(?)) {'>' if operator == 'LIKE' else '='} 0", [value])
        case "ENDSWITH":
            return Condition(f"lower(substr({sql}, -?, ?)) = lower(?)", [len(value), len(value), value])
        case "BETWEEN":
            low, _, high = value.partition("@")
            return Condition(f"{_ordered(column)} BETWEEN ? AND ?", [low, high])
        case _:
            return Condition(f"{_ordered(column)} {operator} ?", [value])


def _ordered(column: Column) -> str:
    """Integers compare as numbers, and an empty one sorts first."""
    sql = column_sql(column)
    return f"CAST(nullif({sql}, '') AS INTEGER)" if column.type == "integer" else sql


def _forbidden() -> Refusal:
    detail = "Field(s) present in the query do not have permission to be read"
    return Refusal(403, "Insufficient rights to query records", detail)
