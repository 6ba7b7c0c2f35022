"""Where an Agent Card is found: a discovery provider, and the row that joins it to the A2A protocol."""

from typing import Any

from a2a_iac.engine.rows import Ref, Row, Value
from a2a_iac.manifest.models import Provider
from a2a_iac.resources import alias
from a2a_iac.resources import tables as t
from a2a_iac.resources.kind import Build, Kind, View, lookup, ref
from a2a_iac.servicenow.calls import Record

PROTOCOL = lookup(
    t.PROTOCOL, "protocol", "Agent2Agent (A2A) protocol", fallback="3799a4ceffc66e10d635ffffffffffb9"
)
CARD_SUBFLOW = lookup(
    t.FLOW, "subflow", "External AI Agent Card - A2A Protocol", fallback="5826f16dff82621078a6ffffffffffda"
)


def subflow(name: str | None, stock: Row) -> Row:
    return lookup(t.FLOW, "subflow", name) if name and name != stock.initial["name"] else stock


def calling(build: Build, flow: Row, alias_key: str | None) -> dict[str, Value]:
    """The columns by which a provider row, for discovery or for an agent's calls, reaches out."""
    return {"api_type": t.FLOW, "api": ref(flow), "connection_credential_alias": alias.link(build, alias_key)}


def read_calling(view: View, record: Record | None, stock: Row) -> dict[str, str | None]:
    flow = view.live.follow(t.PROVIDER, record, "api")
    held = view.live.follow(t.PROVIDER, record, "connection_credential_alias")
    custom = flow and flow["sys_id"] != stock.fallback and flow.get("name") != stock.initial["name"]
    return {
        "alias": view.key("alias", held) if held else None,
        "subflow": flow.get("name") if flow and custom else None,
    }


def rows(build: Build, provider: Provider) -> list[Row]:
    flow, root = subflow(provider.subflow, CARD_SUBFLOW), build.id("provider")
    values = {"name": provider.name or build.key, "agent_card_url": provider.card_url}
    return [
        PROTOCOL,
        flow,
        Row(
            t.PROVIDER,
            root,
            ("name",),
            {**values, **calling(build, flow, provider.alias)},
            {"version": "v1"},
            filled="agent_card_url",
        ),
        # Without this row Studio takes the agent for a manual integration.
        Row(
            t.DISCOVERY,
            build.id("discovery"),
            ("provider",),
            {"provider": Ref(root), "protocol": ref(PROTOCOL), "type": "well_known_uri", "active": "true"},
        ),
    ]


def read(view: View, record: Record) -> dict[str, Any]:
    return {
        "name": record.get("name"),
        "card_url": record.get("agent_card_url"),
        **read_calling(view, record, CARD_SUBFLOW),
    }


KIND = Kind("provider", (t.PROVIDER, t.DISCOVERY), rows, read)
