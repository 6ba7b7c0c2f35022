from collections.abc import Mapping
from typing import Any

from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.engine.rows import Own, Ref, Row
from a2a_iac.kinds.provider import tables as t
from a2a_iac.kinds.provider.spec import Provider
from a2a_iac.kit.build import Build, is_record_of, lookup, name_of, ref
from a2a_iac.kit.reading import Reading, View
from a2a_iac.servicenow.calls import Record


def calling_rows(
    build: Build[Any],
    part: str,
    source: Own,
    subflow: str | None,
    stock: Row,
    initial: Mapping[str, str] = {},
) -> list[Row]:
    """A provider row, for discovery or for an agent's calls, after the subflow that it runs."""
    flow = lookup(t.FLOW, "subflow", subflow) if subflow and subflow != name_of(stock) else stock
    values = {"api_type": t.FLOW, "api": ref(flow)}
    return [
        flow,
        build.row(part, t.PROVIDER, source, values, {**initial, "version": "v1"}, {"api": "subflow"}),
    ]


def read_subflow(live: Snapshot, record: Record | None, stock: Row) -> str | None:
    flow = live.follow(t.PROVIDER, record, "api")
    return flow.get("name") if flow and not is_record_of(stock, flow) else None


def rows(build: Build[Provider]) -> list[Row]:
    # Studio gives the row for an agent's calls the same name, but no card URL.
    source = Own(("name",), filled="agent_card_url")
    joined = {"provider": Ref(build.id("provider")), "protocol": ref(t.A2A)}
    return [
        t.A2A,
        *calling_rows(build, "provider", source, build.entry.subflow, t.CARD_SUBFLOW),
        # Without this row Studio takes the agent for a manual integration.
        build.row(
            "discovery",
            t.DISCOVERY,
            Own(("provider",)),
            joined | {"type": "well_known_uri", "active": "true"},
        ),
    ]


def read(view: View, record: Record) -> Reading[Provider]:
    records = {"provider": record}
    return Reading(
        view.read(Provider, records, subflow=read_subflow(view.live, record, t.CARD_SUBFLOW)), records
    )
