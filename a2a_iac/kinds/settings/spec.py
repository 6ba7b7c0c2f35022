from collections.abc import Mapping

from pydantic import Field

from a2a_iac.kit.spec import Entry, Mode, Model, Setting
from a2a_iac.kit.values import Flag

OUTBOUND, INBOUND, MODE = "external_agents", "third_party_access", "communication_mode"
GRANT = "client_credentials"
"""Not a key of the section: an inbound OAuth client implies it."""


class Settings(Model):
    """Instance-wide switches. Only those given are managed, and none is ever reverted."""

    external_agents: Flag | None = Field(None, description="Let ServiceNow call external agents.")
    third_party_access: Flag | None = Field(None, description="Let outside systems call exposed agents.")
    communication_mode: Mode | None = Field(None, description="The mode in AI Agent Studio's settings.")


class InstanceSetting(Setting):
    kind = "settings"


def setting(name: str, value: bool | str) -> dict[str, Entry]:
    """The entry, by its address."""
    return {f"{InstanceSetting.kind}.{name}": InstanceSetting.model_construct(name=name, value=value)}


def declared(entries: Mapping[str, Entry], name: str) -> bool | str | None:
    entry = entries.get(f"{InstanceSetting.kind}.{name}")
    return entry.value if isinstance(entry, Setting) else None
