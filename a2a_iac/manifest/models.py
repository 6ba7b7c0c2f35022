"""The manifest format. Descriptions here become the JSON Schema and the reference page."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from a2a_iac.secrets import SecretRef

Url = str
Mode = Literal["sync", "async"]


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Secret(Model):
    env: str | None = None
    file: str | None = None
    keep: bool = False

    @property
    def ref(self) -> SecretRef:
        return SecretRef(self.env, self.file)


class NoAuth(Model):
    type: Literal["none"] = "none"


class ApiKeyAuth(Model):
    type: Literal["api_key"]
    header: str = "Authorization"
    scheme: str = ""
    key: Secret


class OAuthAuth(Model):
    type: Literal["oauth"]
    token_url: Url
    client_id: str
    client_secret: Secret
    scopes: list[str] = []


Auth = Annotated[NoAuth | ApiKeyAuth | OAuthAuth, Field(discriminator="type")]


class Entry(Model):
    """What every kind accepts."""

    protect: bool = False
    adopt: bool | str = False
    release: bool = False
    moved_from: str | None = None
    ignore: list[str] = []
    extra: dict[str, dict[str, str]] = {}


class Alias(Entry):
    name: str | None = None
    url: Url | None = None
    auth: Auth = NoAuth()
    existing: bool = False


class Provider(Entry):
    name: str | None = None
    card_url: Url
    alias: str | None = None
    subflow: str | None = None
    card_file: str | None = None


class Acl(Entry):
    access: Literal["roles", "authenticated", "public"] = "roles"
    roles: list[str] = []


class Channel(Entry):
    type: Literal["panel", "chat"]
    assistant: str | None = None


class Callback(Entry):
    url: Url
    auth: Auth = NoAuth()
    verify: Literal["manual", "probe"] = "manual"


class Messages(Model):
    in_progress: str | None = None
    completed: str | None = None


class Check(Model):
    send: str
    expect: str | None = None


class Agent(Entry):
    provider: str
    alias: str
    acl: str
    name: str | None = None
    description: str | None = None
    mode: Mode = "sync"
    callback: str | None = None
    channels: list[str] = []
    messages: Messages = Messages()
    active: bool = True
    environments: list[str] | None = None
    tests: list[Check] = []
    subflow: str | None = None


class ExposedAgent(Entry):
    name: str | None = None
    environments: list[str] | None = None
    tests: list[Check] = []


class InboundOAuth(Model):
    type: Literal["oauth"]
    client_id: str
    client_secret: Secret


class InboundKey(Model):
    type: Literal["api_key"]
    key: Secret | None = None


class InboundClient(Entry):
    name: str | None = None
    user: str
    auth: Annotated[InboundOAuth | InboundKey, Field(discriminator="type")]
    callback: str | None = None
    environments: list[str] | None = None


class Settings(Model):
    external_agents: bool | None = None
    third_party_access: bool | None = None
    communication_mode: Mode | None = None


class Stack(Model):
    """The merged manifests for one environment, with inline entries declared under their own sections."""

    version: Literal[1] = 1
    stack: str
    settings: Settings = Settings()
    aliases: dict[str, Alias] = {}
    providers: dict[str, Provider] = {}
    acls: dict[str, Acl] = {}
    channels: dict[str, Channel] = {}
    callbacks: dict[str, Callback] = {}
    agents: dict[str, Agent] = {}
    exposed_agents: dict[str, ExposedAgent] = {}
    inbound_clients: dict[str, InboundClient] = {}


SECTIONS = {
    "alias": "aliases",
    "provider": "providers",
    "acl": "acls",
    "channel": "channels",
    "callback": "callbacks",
    "agent": "agents",
    "exposed_agent": "exposed_agents",
    "inbound_client": "inbound_clients",
}
"""The kind in an address, and its section."""


class BasicSignIn(Model):
    type: Literal["basic"]
    username: str
    password: Secret


class OAuthSignIn(Model):
    type: Literal["oauth"]
    client_id: str
    client_secret: Secret


class KeySignIn(Model):
    type: Literal["api_key"]
    key: Secret


class TokenSignIn(Model):
    type: Literal["token"]
    token: Secret


class Elevation(Model):
    username: str
    password: Secret


class Policy(Model):
    forbid: list[str] = []


class Environment(Model):
    instance: str
    auth: (
        Annotated[BasicSignIn | OAuthSignIn | KeySignIn | TokenSignIn, Field(discriminator="type")] | None
    ) = None
    elevation: Elevation | Literal[False] | None = None
    vars: dict[str, Any] = {}
    overrides: dict[str, Any] = {}
    policy: Policy = Policy()
