"""Insert, update and delete, with what the platform does on any write: audit columns and business rules."""

import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from .cipher import seal
from .instance import Instance
from .schema import METADATA, Row, Table
from .wire import Refusal, failed

# A rule gets the row as it was and as it will be. The first is empty on insert, the second on delete.
Rule = Callable[["Writer", Row, Row], None]


@dataclass(frozen=True)
class Rules:
    """Business rules by table. A table's rules also run for its children."""

    before_save: Mapping[str, Rule] = field(default_factory=dict)
    after_save: Mapping[str, Rule] = field(default_factory=dict)
    after_delete: Mapping[str, Rule] = field(default_factory=dict)


@dataclass(frozen=True)
class Writer:
    """Writes as one user in one scope. Whether that user may is settled beforehand."""

    instance: Instance
    rules: Rules
    user_name: str
    scope: str = "global"

    def insert(self, name: str, /, **values: str) -> Row:
        instance = self.instance
        table = instance.table(name)
        row = instance.full_schema[name].blank | table.defaults
        if METADATA in table.lineage:
            row["sys_scope"] = self.scope
        row |= self._stored(table, values)
        row["sys_id"] = row["sys_id"] or uuid.uuid4().hex
        row |= {"sys_class_name": name, "sys_mod_count": "0"}
        row |= dict.fromkeys(("sys_created_on", "sys_updated_on"), instance.timestamp())
        row |= dict.fromkeys(("sys_created_by", "sys_updated_by"), self.user_name)
        with instance.store.transaction():
            # All children of sys_metadata share its primary key.
            root = instance.schema[table.lineage[-1]]
            if values.get("sys_id") and instance.store.count(root, "sys_id = ?", (row["sys_id"],)):
                raise collision({}, row)
            self._run(self.rules.before_save, table, {}, row)
            self._save(table, {}, row)
        return row

    def update(self, old: Row, /, **values: str) -> Row:
        table = self.instance.table(old["sys_class_name"])
        row = old | self._stored(table, values) | {"sys_id": old["sys_id"]}
        with self.instance.store.transaction():
            self._run(self.rules.before_save, table, old, row)
            # A write that changes nothing leaves no trace, not even in the audit columns.
            if row != old:
                row["sys_mod_count"] = str(int(old["sys_mod_count"]) + 1)
                row |= {"sys_updated_on": self.instance.timestamp(), "sys_updated_by": self.user_name}
                self._save(table, old, row)
        return row

    def delete(self, old: Row) -> None:
        with self.instance.store.transaction():
            self.instance.store.remove(old)
            self._run(self.rules.after_delete, self.instance.table(old["sys_class_name"]), old, {})

    def delete_all(self, name: str, /, **equal: str) -> None:
        for row in self.instance.find(name, **equal):
            self.delete(row)

    def _stored(self, table: Table, values: Row) -> Row:
        """Unknown columns are ignored and short ones cut text, both without a word."""
        stored = {}
        for name, value in values.items():
            # A leading underscore marks a rule's own note on the row, which no API shows.
            if name.startswith("_"):
                stored[name] = value
            elif column := table.columns.get(name):
                # Above 255 the database holds large text, and the dictionary's length binds only forms.
                cuts = column.length <= 255 or self.instance.behaviour.long_columns_cut
                text = value[: column.length] if cuts else value
                if column.type == "boolean":
                    text = as_text(text.lower() in ("true", "1"))
                stored[name] = seal(text) if column.secret else text
        return stored

    def _save(self, table: Table, old: Row, row: Row) -> None:
        if METADATA in table.lineage:
            row["sys_name"] = row.get("name", "")[:255]
            row["sys_update_name"] = f"{table.name}_{row['sys_id']}"
        self.instance.store.put(row)
        self._run(self.rules.after_save, table, old, row)

    def _run(self, rules: Mapping[str, Rule], table: Table, old: Row, new: Row) -> None:
        for name in table.lineage:
            if name in rules:
                rules[name](self, old, new)


def collision(old: Row, new: Row) -> Refusal:
    """A unique index refuses with a 403 that names neither the index nor the other row."""
    action = "update" if old else "insert"
    return failed(f"Error during {action} of {new['sys_class_name']} ({new.get('name') or new['sys_id']})")


def as_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value).encode(errors="replace").decode()
