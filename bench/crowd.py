"""An instance that already holds other people's records, in the tables that a2a-iac reads."""

from collections.abc import Iterator
from itertools import count, islice

from a2a_iac.sandbox import Behaviour, Sandbox
from a2a_iac.sandbox.records import Rules, Writer
from a2a_iac.sandbox.seeds import derived_id
from bench.rows import agent_rows, internal_name

_LINKS = ("reference", "document_id")
_NAMES = ("name", "id", "internal_name", "user_name")


class Crowded(Sandbox):
    def __init__(self, behaviour: Behaviour, records: int) -> None:
        super().__init__(behaviour=behaviour)
        # With no business rules, which would add rows of their own.
        writer = Writer(self._instance, Rules(), "someone.else")
        rows = (row for number in count() for row in _neighbour(f"neighbour_{number}"))
        tables = set()
        with self._store.transaction():
            for table, values in islice(rows, records):
                writer.insert(table, **values)
                tables.add(table)
        # The sandbox would otherwise build each index during the first measured run that needs it.
        for table in tables:
            schema = self._instance.schema[table]
            for column in schema.columns.values():
                if column.name in _NAMES or column.type in _LINKS:
                    self._store.index(schema, column)


def _neighbour(name: str) -> Iterator[tuple[str, dict[str, str]]]:
    """A whole agent, and one record in each of the tables where a real instance has thousands."""
    rows = agent_rows(name, "Done", lambda part: derived_id(f"{name} {part}"))
    rows["agent"][1]["internal_name"] = internal_name(name)
    rows["alias"][1]["id"] = name
    agent, alias = (rows[part][1]["sys_id"] for part in ("agent", "alias"))
    yield from rows.values()
    yield "sn_aia_agent_config", {"agent": agent}
    yield "sn_aia_version", {"target_table": "sn_aia_agent", "target_id": agent, "state": "published"}
    yield "sys_wdf_external_connection_mapping", {"asset_id": alias, "table_name": "sys_alias"}
    yield "sn_aia_execution_plan", {"agent": agent, "state": "completed"}
    yield "sys_user", {"user_name": name}
    for table in ("sys_user_preference", "sys_user_role", "sys_properties", "sys_hub_flow"):
        yield table, {"name": name}
