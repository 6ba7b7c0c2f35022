"""Recover entries and cards from the rows that a saved plan of format 1 holds.

Those rows never change, so this module spells out their layout and shares nothing with today's kinds.
"""

import json
from collections.abc import Callable, Mapping
from hashlib import sha256
from typing import Any

from a2a_iac.cards.checks import check_description

Data = dict[str, Any]
_EXTERNAL = "sn_aia_external_agent_"
_MANAGED = {
    "sys_alias": "name",
    "http_connection": "connection_alias active credential connection_url",
    "api_key_credentials": "api_key_header_name active",
    "oauth_2_0_credentials": "oauth_entity_profile active",
    "oauth_entity_profile": "grant_type",
    "oauth_entity": "type active client_id",
    "oauth_entity_scope": "oauth_entity oauth_entity_scope",
    f"{_EXTERNAL}provider": "agent_card_url api_type",
    f"{_EXTERNAL}discovery": "type active",
    f"{_EXTERNAL}callback_registry": "url state",
    f"{_EXTERNAL}configuration": "synchronous",
    f"{_EXTERNAL}card": "name description version url details",
    f"{_EXTERNAL}skill": "name description tags",
    "sn_aia_agent": "name description agent_type channel processing_message post_processing_message",
    "sn_aia_agent_config": "active",
    "sys_security_acl": "operation decision_type security_attribute active",
    "sn_aia_skill_metadata": "document_table",
    "sys_gen_ai_skill": "skill_table",
    "std_http_auth": "type active",
    "http_key_auth": "active",
    "api_key": "name active",
}
"""The columns that held text and came from a key. Any other came from `extra`."""


class _Resource:
    def __init__(self, data: Data, everyone: Mapping[str, Data]) -> None:
        self.data, self.everyone = data, everyone
        self.rows: list[Data] = data.get("rows", [])
        self.facts: Data = {}
        self.also_managed: set[tuple[str, str]] = set()

    def row(self, table: str) -> Data:
        return next((row for row in self.rows if row["table"] == table), {})

    def values(self, table: str) -> Data:
        return dict(self.row(table).get("values", {}))

    def name(self, reference: Data) -> str:
        """The name that a lookup asks for."""
        row = next(row for row in self.rows if row["id"] == reference["id"])
        return str(next(iter(row["initial"].values())))

    def needed(self, kind: str) -> list[str]:
        return [need.partition(".")[2] for need in self.data.get("needs", ()) if need.startswith(f"{kind}.")]

    def link(self, kind: str) -> str | None:
        return next(iter(self.needed(kind)), None)

    def extra(self) -> dict[str, Data]:
        found: dict[str, Data] = {}
        for row in self.rows:
            for column, value in row.get("values", {}).items():
                managed = (
                    column in _MANAGED.get(row["table"], "").split()
                    or (row["table"], column) in self.also_managed
                )
                if isinstance(value, str) and not managed:
                    found.setdefault(row["table"], {})[column] = value
        return found


def entry_of_format_1(address: str, resources: Mapping[str, Data]) -> tuple[Data, Data]:
    """An entry, and its `card`, `endpoint`, `answering`, further `entries` and `ignored` findings.

    `resources` are those of the plan, by address.
    """
    resource = _Resource(resources[address], resources)
    entry = _READERS[address.partition(".")[0]](resource)
    entry = {key: value for key, value in entry.items() if value is not None}
    return entry | ({"extra": extra} if (extra := resource.extra()) else {}), resource.facts


def _secret(row: Data) -> Data:
    return row["secret"]["ref"] or {"keep": True}


def _auth(resource: _Resource) -> Data:
    if key := resource.row("api_key_credentials"):
        header, scheme = key["values"]["api_key_header_name"], key["secret"].get("scheme", "")
        return {"type": "api_key", "header": header, "scheme": scheme, "key": _secret(key)}
    if entity := resource.row("oauth_entity"):
        scopes = [
            row["values"]["oauth_entity_scope"]
            for row in resource.rows
            if row["table"] == "oauth_entity_scope"
        ]
        resource.also_managed.add(("oauth_entity", "token_url"))
        client = {key: entity["values"][key] for key in ("token_url", "client_id")}
        return {"type": "oauth", **client, "client_secret": _secret(entity), "scopes": scopes}
    return {"type": "none"}


def _setting(resource: _Resource) -> Data:
    resource.also_managed = {("sys_properties", "value"), ("sys_cs_channel", "synchronous")}
    name, values = resource.data["address"].partition(".")[2], resource.rows[-1]["values"]
    if "synchronous" in values:
        return {"name": name, "value": "sync" if values["synchronous"] == "true" else "async"}
    return {"name": name, "value": values["value"] == "true"}


def _alias(resource: _Resource) -> Data:
    alias = resource.row("sys_alias")
    if alias.get("origin") == "lookup":
        return {"name": alias["initial"]["name"], "existing": True}
    url = resource.values("http_connection").get("connection_url")
    resource.facts = {"endpoint": url} if url else {}
    return {"name": alias["values"]["name"], "url": url, "auth": _auth(resource)}


def _calling(resource: _Resource) -> Data:
    resource.also_managed.add((f"{_EXTERNAL}provider", "connection_credential_alias"))
    return {
        "alias": resource.link("alias"),
        "subflow": resource.name(resource.values(f"{_EXTERNAL}provider")["api"]),
    }


def _provider(resource: _Resource) -> Data:
    resource.also_managed.add((f"{_EXTERNAL}provider", "name"))
    values = resource.values(f"{_EXTERNAL}provider")
    return {"name": values["name"], "card_url": values["agent_card_url"], **_calling(resource)}


def _callback(resource: _Resource) -> Data:
    values = resource.values(f"{_EXTERNAL}callback_registry")
    resource.facts = {"answering": "state" in values}
    return {
        "url": values["url"],
        "auth": _auth(resource),
        "verify": "probe" if "state" in values else "manual",
    }


def _agent(resource: _Resource) -> Data:
    agent, card = resource.values("sn_aia_agent"), resource.values(f"{_EXTERNAL}card")
    if resource.values("sys_security_acl")["security_attribute"]:
        resource.also_managed.add(("sys_security_acl", "local_or_existing"))
    if "details" in card:
        own = {key: card[key] for key in ("name", "description", "version", "url")}
        resource.facts = {"card": json.loads(card["details"]) | own}
        resource.facts["ignored"] = check_description(agent["description"] or card["description"])
    messages = {"in_progress": agent["processing_message"], "completed": agent["post_processing_message"]}
    return {
        "name": agent.get("name"),
        "description": agent["description"],
        **{kind: resource.link(kind) for kind in ("provider", "acl", "callback")},
        **_calling(resource),
        "channels": _channels(resource),
        "mode": "sync" if resource.values(f"{_EXTERNAL}configuration")["synchronous"] == "true" else "async",
        "messages": {key: text for key, text in messages.items() if text},
        "active": resource.values("sn_aia_agent_config")["active"],
    }


def _users(part: _Resource) -> list[_Resource]:
    """An ACL had no rows, so what it said shows only in the agents that use it."""
    address = part.data["address"]
    return [_Resource(other, {}) for other in part.everyone.values() if address in other.get("needs", ())]


def _acl(resource: _Resource) -> Data:
    for user in _users(resource):
        if not user.values("sys_security_acl")["security_attribute"]:
            links = [row["values"] for row in user.rows if row["table"] == "sys_security_acl_role"]
            roles = [user.name(link["sys_user_role"]) for link in links]
            return {"access": "public"} if roles == ["public"] else {"roles": roles}
    return {"access": "authenticated"}


def _channels(agent: _Resource) -> list[str]:
    """Channels of one assistant shared a row, so which key meant which is lost. Each gets a new key."""
    channels = {}
    for row in agent.rows:
        if row["table"] == "sys_cs_context_profile_skill":
            name = agent.name(row["values"]["context_profile"])
            channel = {"type": "panel"} if name == "Now Assist panel" else {"type": "chat", "assistant": name}
            channels[f"assistant-{sha256(name.encode()).hexdigest()[:8]}"] = channel
    agent.facts["entries"] = {f"channel.{key}": channel for key, channel in channels.items()}
    return list(channels)


def _exposed_agent(resource: _Resource) -> Data:
    resource.also_managed.add(("sn_aia_agent_config", "public"))
    return {"name": resource.row("sn_aia_agent")["initial"]["name"]}


def _inbound_client(resource: _Resource) -> Data:
    resource.also_managed |= {("oauth_entity", column) for column in ("name", "user", "inbound_grant_type")}
    root = resource.row("api_key")
    auth: Data = {"type": "api_key"}
    if not root:
        root = resource.row("oauth_entity")
        auth = {"type": "oauth", "client_id": root["values"]["client_id"], "client_secret": _secret(root)}
    values = root["values"]
    return {
        "name": values["name"],
        "user": resource.name(values["user"]),
        "auth": auth,
        "callback": resource.link("callback"),
    }


_READERS: dict[str, Callable[[_Resource], Data]] = {
    "settings": _setting,
    "alias": _alias,
    "provider": _provider,
    "acl": _acl,
    "channel": lambda _: {"type": "panel"},  # Unused: see `_channels`.
    "callback": _callback,
    "agent": _agent,
    "exposed_agent": _exposed_agent,
    "inbound_client": _inbound_client,
}
