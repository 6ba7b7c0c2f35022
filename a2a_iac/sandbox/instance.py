"""One instance's state: its rows, schema, clock and restrictions."""

import time
from dataclasses import dataclass, field

from .behaviour import Behaviour
from .dictionary import build_dictionary
from .schema import DICTIONARY, Row, Table, Variant, build_schema
from .seeds import VIRTUAL_AGENT
from .store import Snapshot, Store, column_sql
from .wire import Refusal

_UNFILTERABLE = ("sys_gen_ai_feature_mapping", "sys_gen_ai_strategy_mapping")
_VIRTUAL_AGENT_NAMES = {False: "Now Assist in Virtual Agent", True: "Virtual Agent"}


@dataclass
class Restrictions:
    """What an instance's own ACLs keep from REST callers, admins included."""

    hidden_rows: set[tuple[str, str]] = field(default_factory=set)  # family, sys_id
    hidden_columns: set[tuple[str, str]] = field(default_factory=set)  # family, column
    dropped_writes: set[tuple[str, str]] = field(default_factory=set)  # family, column
    denied_tables: set[str] = field(default_factory=set)
    unfilterable_tables: set[str] = field(default_factory=lambda: set(_UNFILTERABLE))


class Instance:
    def __init__(self, store: Store, behaviour: Behaviour) -> None:
        self.store = store
        self.behaviour = behaviour
        self.restrictions = Restrictions()
        self.lengths: tuple[tuple[str, str, int | None], ...] = ()
        self.custom_columns: tuple[tuple[str, str, str], ...] = ()
        self.person = "hand"  # the user name behind edits by hand and admin actions
        self.clock_offset = 0.0
        self.scripts_seen: list[str] = []
        self.schema = self.full_schema = build_schema(Variant())
        self._variant = Variant()
        self._published: Snapshot | None = None
        self._short_name: bool | None = None
        self.follow_switches()

    def follow_switches(self) -> None:
        """Bring the schema and the stock rows into line with switches that may have changed."""
        now = self.behaviour
        self._variant = Variant(
            now.agents_installed,
            now.later_release,
            now.alias_description,
            now.callback_link_column,
            now.api_key_scope_column,
            now.role_mapping_table,
            now.sdk_lengths,
            self.custom_columns,
            self.lengths,
        )
        self.schema = build_schema(self._variant)
        if self._short_name != now.virtual_agent_short_name:
            self._short_name = now.virtual_agent_short_name
            profile = self.get("sys_cs_context_profile", VIRTUAL_AGENT)
            if profile and profile["name"] == _VIRTUAL_AGENT_NAMES[not self._short_name]:
                self.store.put(profile | {"name": _VIRTUAL_AGENT_NAMES[self._short_name]})

    def now(self) -> float:
        return time.time() + self.clock_offset

    def timestamp(self, seconds_ahead: float = 0) -> str:
        return time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(self.now() + seconds_ahead))

    def table(self, name: str) -> Table:
        schema = self.schema
        if name not in schema:
            raise Refusal(400, f"Invalid table {name}")
        if name in DICTIONARY:
            now = self.behaviour
            dictionary = build_dictionary(
                self._variant, defaults=now.dictionary_defaults, large=now.large_dictionary
            )
            if dictionary is not self._published:
                self.store.replace_dictionary(dictionary)
                self._published = dictionary
        return schema[name]

    def find(self, name: str, /, **equal: str) -> list[Row]:
        """Whole rows, oldest first, with no ACL applied. Case is ignored, as in the platform's database."""
        table = self.table(name)
        if not equal.keys() <= table.columns.keys():
            return []
        columns = [table.columns[column] for column in equal]
        if columns:
            self.store.index(table, columns[0])
        # The unary plus keeps SQLite on the first column's index, which callers make the selective one.
        terms = [f"{'+' * bool(i)}{column_sql(column)} = ?" for i, column in enumerate(columns)]
        found = self.store.select(table, " AND ".join(terms) or "1", tuple(equal.values()))
        return [self._whole(row) for row in found]

    def first(self, name: str, /, **equal: str) -> Row | None:
        return next(iter(self.find(name, **equal)), None)

    def get(self, name: str, sys_id: str) -> Row | None:
        return self.first(name, sys_id=sys_id) if sys_id and name in self.schema else None

    def property_is_true(self, name: str) -> bool:
        return bool(self.find("sys_properties", name=name, value="true"))

    def _whole(self, stored: Row) -> Row:
        # From the unvaried schema too, so that rules can read a column that a test has removed.
        name = stored["sys_class_name"]
        full = self.full_schema[name]
        return full.blank | self.schema.get(name, full).blank | stored
