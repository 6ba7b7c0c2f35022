"""The instance's own account of its tables, columns and choices."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.client import Client
from a2a_iac.servicenow.queries import Answer, Query

# Read with the first round, to save a second one; any other parent is followed when it turns up.
_USUAL_PARENTS = ("sys_metadata", "sys_connection", "discovery_credentials", "inbound_auth_profile")
# The variables of flows and actions are listed as the columns of thousands of tables that hold no rows.
_PSEUDO_TABLE = "var__m_"
_COLUMN = ("name", "element", "internal_type", "max_length", "reference", "choice")
# Types whose max_length limits what is stored. For others it only sizes a form field, or is nominal.
_BOUNDED = ("string", "string_full_utf8", "translated_text", "translated_field", "url", "json", "password2")


class Column(NamedTuple):
    type: str
    length: int | None
    reference: str
    choices: frozenset[str]


class Dictionary(NamedTuple):
    tables: Mapping[str, Mapping[str, Column]] = {}
    """Inherited columns included."""
    gap: str = ""
    """Why it may be incomplete."""
    whole: frozenset[str] = frozenset()
    """The tables in which a missing column does prove something."""

    def column(self, table: str, name: str) -> Column | None:
        return self.tables.get(table, {}).get(name)

    def lacks(self, table: str, name: str) -> bool:
        return table in self.whole and name not in self.tables[table]

    def link(self, table: str, target: str) -> str | None:
        """The one column of `table` that refers to `target`, for links whose name no source gives."""
        names = [name for name, column in self.tables.get(table, {}).items() if column.reference == target]
        return names[0] if len(names) == 1 else None

    def fit(self, table: str, name: str, text: str, otherwise: int = 40) -> str:
        """Shorten a label that a2a-iac makes up itself."""
        column = self.column(table, name)
        return text[: column.length if column else otherwise].rstrip()


def read_dictionary(client: Client, tables: Collection[str]) -> Dictionary:
    objects: dict[str, Record] = {}
    entries: list[Record] = []
    options: list[Record] = []
    names, gap, partial = tuple({*tables, *_USUAL_PARENTS}), "", set[str]()
    while names:
        found, columns, choices = client.read(
            [
                Query("sys_db_object", "name", names, ("super_class",)),
                Query("sys_dictionary", "name", names, _COLUMN),
                Query("sys_choice", "name", names, ("element", "value", "inactive")),
            ]
        )
        gap = gap or found.gap or columns.gap
        partial |= _partly_hidden(client, names, columns)
        objects |= {record["sys_id"]: record for record in found.records}
        entries += columns.records
        options += [] if choices.gap else choices.records
        parents = {record.get("super_class", "") for record in objects.values()} - {"", *objects}
        [more] = client.read([Query("sys_db_object", "sys_id", tuple(parents), ("name", "super_class"))])
        gap = gap or more.gap
        objects |= {record["sys_id"]: record for record in more.records}
        names = tuple(record["name"] for record in more.records if "name" in record)
    if not entries or any("element" not in entry for entry in entries):
        return Dictionary(gap=gap or "it lists no columns")
    partial |= {record.get("name", "") for record in objects.values() if "super_class" not in record}
    chains = {table: _chain(table, objects) for table in tables}
    described = _assemble(chains, objects, entries, options)
    known = {record.get("name") for record in objects.values()} - partial
    whole = frozenset(table for table in described if known.issuperset(chains[table]))
    return Dictionary(described, gap or ("" if len(whole) == len(described) else "a parent is hidden"), whole)


def _partly_hidden(client: Client, names: tuple[str, ...], columns: Answer) -> set[str]:
    """Even an admin is not shown a few rows, so find out which of these tables they belong to."""
    if not columns.gap:
        return set()
    if not columns.records:
        return set(names)
    each = client.read([Query("sys_dictionary", "name", (name,), ("name",)) for name in names])
    return {name for name, answer in zip(names, each, strict=True) if answer.gap}


def _chain(table: str, objects: Mapping[str, Record]) -> list[str]:
    """The table and its ancestors. One that cannot be read has an empty name."""
    parents = {record.get("name"): record.get("super_class") for record in objects.values()}
    chain = [table]
    while (parent := parents.get(chain[-1])) and (
        name := objects.get(parent, {}).get("name", "")
    ) not in chain:
        chain.append(name)
    return chain


def _assemble(
    chains: Mapping[str, list[str]],
    objects: Mapping[str, Record],
    entries: list[Record],
    options: list[Record],
) -> dict[str, dict[str, Column]]:
    names = {sys_id: record.get("name", "") for sys_id, record in objects.items()}
    own, values = defaultdict(list), defaultdict(set)
    for entry in entries:
        own[entry["name"]].append(entry)
    for option in options:
        if option.get("inactive") != "true":
            values[option["name"], option.get("element")].add(option.get("value", ""))
    result: dict[str, dict[str, Column]] = {}
    # Most tables inherit the same columns, with the same choices.
    known: dict[tuple[str, frozenset[str]], Column] = {}
    with_choices, no_choices = {element for _, element in values}, frozenset[str]()
    for table, chain in chains.items():
        for entry in (entry for name in reversed(chain) for entry in own[name] if entry["element"]):
            element, choices = entry["element"], no_choices
            # Choice mode 2 only suggests values.
            if element in with_choices and entry.get("choice") != "2":
                choices = choices.union(*(values[name, element] for name in chain))
            if (key := (entry["sys_id"], choices)) not in known:
                known[key] = _column(entry, names, choices)
            result.setdefault(table, {})[element] = known[key]
    return result


def _column(entry: Record, table_names: Mapping[str, str], choices: frozenset[str]) -> Column:
    kind, length, target = (entry.get(key, "") for key in ("internal_type", "max_length", "reference"))
    limit = int(length) or None if length.isdecimal() and kind in _BOUNDED else None
    return Column(kind, limit, table_names.get(target, target), choices)


def referring_columns(client: Client, tables: Collection[str]) -> tuple[list[tuple[str, str, str]], str]:
    """(table, column, target) for every reference to these tables, and why there may be more."""
    fields = ("name", "element", "internal_type")
    [answer] = client.read([Query("sys_dictionary", "reference", tuple(tables), fields)])
    links = [
        (entry["name"], entry["element"], entry["reference"])
        for entry in answer.records
        if entry.get("internal_type") == "reference" and entry.get("name") and entry.get("element")
    ]
    return [link for link in links if not link[0].startswith(_PSEUDO_TABLE)], answer.gap
