import re
from typing import Annotated, Any

from pydantic import Field, ValidatorFunctionWrapHandler, WrapValidator

from a2a_iac.kinds.credentials import NO_AUTH, Auth
from a2a_iac.kit.markers import Called, Column, Link, Unique, is_key
from a2a_iac.kit.spec import Entry
from a2a_iac.kit.values import Flag, Name, Seconds, Url

ANY_MID_SERVER = "auto"


def platform_id(name: str) -> str:
    """The platform derives an alias's `id` from its name, so "a b" and "a-b" collide."""
    return re.sub(r"\W", "_", name, flags=re.ASCII)


def _key_or_credential(value: Any, inline: ValidatorFunctionWrapHandler) -> Any:
    return value if is_key(value) else inline(value)


class Alias(Entry):
    """A Connection & Credential Alias, with its connection and credential."""

    kind = "alias"

    name: Annotated[
        Name | None,
        Column("alias", "name", unset="key"),
        Unique("name"),
        Unique("platform id", lambda name: platform_id(name).lower()),
    ] = Field(None, description="Its name on the instance. Default: the key.")
    url: Annotated[
        Url | None,
        Column("connection", "connection_url", unset="unmanaged"),
        Called("the endpoint", endpoint=True, routed=True),
    ] = Field(None, description="The endpoint to call. Default: the one in the agent's card.")
    auth: Annotated[Auth, WrapValidator(_key_or_credential), Link("credential", or_value=True)] = Field(
        NO_AUTH,
        description="The credential that the instance sends, or a key of `credentials`. "
        "On an existing alias, it serves only a2a-iac's own checks.",
    )
    mid_server: Name | None = Field(None, description="The MID Server that makes the calls, or `auto`.")
    mid_cluster: Name | None = Field(None, description="The MID Server cluster that makes the calls.")
    connect_timeout: Seconds | None = Field(None, description="Seconds that the instance tries to connect.")
    existing: Flag = Field(False, description="Someone else's alias: looked up by name, never written.")

    def completed_by_users(self) -> bool:
        return not self.url

    def behind_firewall(self) -> bool:
        return bool(self.mid_server or self.mid_cluster)
