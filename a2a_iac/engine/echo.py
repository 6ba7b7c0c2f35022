"""A 2xx proves nothing: compare what came back with what was sent."""

from collections.abc import Container

from a2a_iac.engine.tables import Table
from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.writing import Write


def mismatch(table: Table, write: Write, echo: Record, unchecked: Container[str] = ()) -> str:
    """What the instance stored differently; empty if nothing."""
    if not echo.get("sys_id"):
        return f"the instance did not show the record that it wrote in {table.name}."
    for column, sent in write.values.items():
        held = echo.get(column)
        if column in unchecked or column in table.secrets or (held is None and column in table.weak):
            continue
        if held is None:
            return (
                f"{table.name}.{column} did not come back: it is unknown here, or hidden from this account."
            )
        if not table.same(column, sent, held):
            cut = (
                f"it was cut to {len(held)} characters"
                if held and sent.startswith(held)
                else f"it reads {held[:80]!r}"
            )
            return f"the instance accepted the write but did not store {table.name}.{column}: {cut}."
    if write.method == "POST" and echo.get("sys_scope", "") not in ("", write.scope):
        return (
            f"{table.name}.sys_scope is {echo['sys_scope']}: make Global this account's current application."
        )
    return ""
