"""The manifest format. Descriptions here become the JSON Schema and the reference page."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from a2a_iac.manifest.values import (
    Adopt,
    Code,
    ColumnValue,
    Flag,
    Header,
    Identifier,
    Instance,
    Key,
    LiteralSecret,
    Many,
    Mistake,
    Name,
    Text,
    Url,
    boolean,
    chosen,
    one_of,
    typed,
)
from a2a_iac.secrets import SecretRef

Mode = Annotated[Literal["sync", "async"], one_of("sync", "async")]


class Model(BaseModel):
    # Deferred, and defaults made with model_construct, so that a run builds only the validators it uses.
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Secret(Model):
    """Where a secret comes from: exactly one of these keys, and never the value itself."""

    env: str | None = Field(None, description="The environment variable that holds it.")
    file: Name | None = Field(None, description="The file that holds it, relative to the manifests.")
    keep: Flag = Field(False, description="Leave the instance's value alone.")

    @model_validator(mode="before")
    @classmethod
    def _is_reference(cls, value: Any) -> Any:
        forms = "Write {env: NAME}, {file: PATH} or {keep: true}."
        if isinstance(value, cls):
            return value
        if not isinstance(value, dict):
            hint = f"{forms} If the real value was committed, rotate it."
            raise LiteralSecret("is a secret, so it cannot be written in a manifest.", hint)
        given = [k for k, v in value.items() if v is not None and (k != "keep" or boolean(v) is not False)]
        if len(given) != 1 or not value.keys() <= {"env", "file", "keep"}:
            raise Mistake("needs exactly one of env, file and keep.", forms)
        if isinstance(name := value.get("env"), str) and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            hint = "Give the name alone, such as ADVISOR_KEY: no `$`, and not its value."
            raise Mistake("is not the name of an environment variable.", hint, ("env",))
        return value

    @property
    def ref(self) -> SecretRef:
        return SecretRef(self.env, self.file)


class NoAuth(Model):
    """No credential."""

    type: Literal["none"] = Field("none", description="The kind of credential.")


class ApiKeyAuth(Model):
    """A key sent in a header."""

    type: Literal["api_key"] = Field(description="The kind of credential.")
    header: Header = Field("Authorization", description="The header's name; \"\" for the platform's default.")
    scheme: Text = Field("", description="A word to send before the key, such as Bearer.")
    key: Secret = Field(description="The key.")


class OAuthAuth(Model):
    """OAuth 2.0 client credentials."""

    type: Literal["oauth"] = Field(description="The kind of credential.")
    token_url: Url = Field(description="Where the instance gets its tokens.")
    client_id: Name = Field(description="The client's id.")
    client_secret: Secret = Field(description="The client's secret.")
    scopes: Many[Name] = Field([], description="The scopes to ask for.")


Auth = Annotated[
    NoAuth | ApiKeyAuth | OAuthAuth,
    Field(discriminator="type"),
    BeforeValidator(typed("none", "api_key", "oauth")),
]


class Entry(Model):
    """What every kind accepts."""

    protect: Flag = Field(False, description="Refuse to delete it, until this is applied as false.")
    adopt: Adopt = Field(
        False, description="Take over the existing record: true finds it by name, a sys_id picks one."
    )
    release: Flag = Field(False, description="Stop managing it, and keep its records.")
    moved_from: Key | None = Field(
        None, description="The key it first had, which keeps its records' ids. Leave it in for good."
    )
    ignore: Many[Code] = Field([], description="Finding codes that are accepted for it.")
    extra: dict[Identifier, dict[Identifier, ColumnValue]] = Field(
        {}, description="Columns that have no key here, as {TABLE: {COLUMN: VALUE}}."
    )


class Alias(Entry):
    """A Connection & Credential Alias, with its connection and credential."""

    name: Name | None = Field(None, description="Its name on the instance. Default: the key.")
    url: Url | None = Field(None, description="The endpoint to call. Default: the one in the agent's card.")
    auth: Auth = Field(NoAuth.model_construct(), description="The credential that the instance sends.")
    existing: Flag = Field(False, description="Someone else's alias: looked up by name, never written.")


class Provider(Entry):
    """Where an Agent Card is discovered."""

    name: Name | None = Field(None, description="Its name on the instance. Default: the key.")
    card_url: Url = Field(description="The URL of the Agent Card.")
    alias: Name | None = Field(None, description="The key of an alias, for a card that is not public.")
    subflow: Name | None = Field(None, description="A subflow to use instead of the stock card subflow.")
    card_file: Name | None = Field(
        None, description="A reviewed copy of the card, relative to the manifests. Nothing is fetched."
    )


class Acl(Entry):
    """Who may use an agent."""

    access: Annotated[
        Literal["roles", "authenticated", "public"], one_of("roles", "authenticated", "public")
    ] = Field("roles", description="Holders of a role, anyone signed in, or anyone at all.")
    roles: Many[Name] = Field([], description="Role names, of which a user needs one. Only for `roles`.")


class Channel(Entry):
    """Where people meet an agent."""

    type: Annotated[Literal["panel", "chat"], one_of("panel", "chat")] = Field(
        description="The Now Assist panel, or a chat assistant."
    )
    assistant: Name | None = Field(None, description="The assistant's name. Required for `chat`.")


class Callback(Entry):
    """An entry in the callback registry, for asynchronous replies."""

    url: Url = Field(description="Where replies are sent.")
    auth: Auth = Field(NoAuth.model_construct(), description="The credential that the instance sends.")
    verify: Annotated[Literal["manual", "probe"], one_of("manual", "probe")] = Field(
        "manual",
        description="`manual`: a person presses Verify URL. `probe`: apply does, once the URL answers it.",
    )


class Messages(Model):
    """What a user sees while an agent works."""

    in_progress: Text | None = Field(None, description="Shown while it runs.")
    completed: Text | None = Field(None, description="Shown when it has finished.")


class Check(Model):
    """A test that `verify` and `promote` run."""

    send: Text = Field(description="The message to send.")
    expect: Text | None = Field(None, description="Text that the reply must contain.")


_ENVIRONMENTS = "The environments that have it. Default: all. What only it uses is left out with it."


class Agent(Entry):
    """An external agent that ServiceNow calls over A2A."""

    provider: Name = Field(description="Its provider: a key, or an entry written inline.")
    alias: Name = Field(description="The alias it is called through: a key, or an entry written inline.")
    acl: Name = Field(description="Who may use it: a key, or an entry written inline.")
    name: Name | None = Field(None, description="Its name. Default: the card's, when first created.")
    description: Text | None = Field(None, description="What it is for. Default: the card's.")
    mode: Mode = Field("sync", description="Whether it replies at once, or later through `callback`.")
    callback: Name | None = Field(None, description="Needed for `async`: a key, or an entry written inline.")
    channels: Many[Name] = Field([], description="The keys of the channels that offer it.")
    messages: Messages = Field(Messages.model_construct(), description="What a user sees while it works.")
    active: Flag = Field(True, description="Whether it can be used.")
    environments: Many[Name] | None = Field(None, description=_ENVIRONMENTS)
    tests: Many[Check] = Field([], description="Messages for `verify` and `promote` to send.")
    subflow: Name | None = Field(None, description="A subflow to use instead of the stock send subflow.")


class ExposedAgent(Entry):
    """An existing internal agent, made discoverable over A2A."""

    name: Name | None = Field(None, description="The internal agent's name. Default: the key.")
    environments: Many[Name] | None = Field(None, description="The environments that have it. Default: all.")
    tests: Many[Check] = Field([], description="Messages for `verify` and `promote` to send.")


class InboundOAuth(Model):
    """The client signs in with OAuth 2.0 client credentials."""

    type: Literal["oauth"] = Field(description="The kind of credential.")
    client_id: Name = Field(description="The client's id.")
    client_secret: Secret = Field(description="The client's secret.")


class InboundKey(Model):
    """The client sends an API key."""

    type: Literal["api_key"] = Field(description="The kind of credential.")
    key: Secret | None = Field(None, description="The key that the platform generated, for `verify` to send.")


class InboundClient(Entry):
    """An outside system that may call the exposed agents."""

    name: Name | None = Field(None, description="Its name on the instance. Default: the key.")
    user: Name = Field(description="The user name of the existing service account that it acts as.")
    auth: Annotated[
        InboundOAuth | InboundKey, Field(discriminator="type"), BeforeValidator(typed("oauth", "api_key"))
    ] = Field(description="How it signs in.")
    callback: Name | None = Field(
        None, description="Needed when `communication_mode` is async: a key, or an entry written inline."
    )
    environments: Many[Name] | None = Field(None, description=_ENVIRONMENTS)


class Settings(Model):
    """Instance-wide switches. Only those given are managed, and none is ever reverted."""

    external_agents: Flag | None = Field(None, description="Let ServiceNow call external agents.")
    third_party_access: Flag | None = Field(None, description="Let outside systems call exposed agents.")
    communication_mode: Mode | None = Field(None, description="The mode in AI Agent Studio's settings.")


class Stack(Model):
    """The merged manifests for one environment, with inline entries declared under their own sections."""

    version: Literal[1] = Field(1, description="The format's version. It may be repeated in each file.")
    stack: Name = Field(description="Who owns the records, and the seed of their ids. Declared once.")
    settings: Settings = Field(Settings.model_construct(), description="Instance-wide switches.")
    aliases: dict[str, Alias] = Field({}, description="Connections and their credentials, by key.")
    providers: dict[str, Provider] = Field({}, description="Where Agent Cards are discovered, by key.")
    acls: dict[str, Acl] = Field({}, description="Who may use agents, by key.")
    channels: dict[str, Channel] = Field({}, description="Where people meet agents, by key.")
    callbacks: dict[str, Callback] = Field({}, description="Where asynchronous replies go, by key.")
    agents: dict[str, Agent] = Field({}, description="External agents, by key.")
    exposed_agents: dict[str, ExposedAgent] = Field({}, description="Internal agents to expose, by key.")
    inbound_clients: dict[str, InboundClient] = Field({}, description="Callers of exposed agents, by key.")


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

MODELS: dict[str, type[Entry]] = {
    "alias": Alias,
    "provider": Provider,
    "acl": Acl,
    "channel": Channel,
    "callback": Callback,
    "agent": Agent,
    "exposed_agent": ExposedAgent,
    "inbound_client": InboundClient,
}

INLINE = {"agent": ("provider", "alias", "acl", "callback"), "inbound_client": ("callback",)}
"""The references that may be written as entries. Each key is named after the kind that it refers to."""


def _readable(secret: Secret) -> Secret:
    if secret.keep:
        raise Mistake(
            "cannot be {keep: true}: signing in needs its value.", "Use {env: NAME} or {file: PATH}."
        )
    return secret


OwnSecret = Annotated[Secret, AfterValidator(_readable)]


class BasicSignIn(Model):
    """Sign in with a password."""

    type: Literal["basic"] = Field(description="The way to sign in.")
    username: Name = Field(description="The account's user name.")
    password: OwnSecret = Field(description="Its password.")


class OAuthSignIn(Model):
    """Sign in with OAuth 2.0 client credentials."""

    type: Literal["oauth"] = Field(description="The way to sign in.")
    client_id: Name = Field(description="The client's id.")
    client_secret: OwnSecret = Field(description="The client's secret.")


class KeySignIn(Model):
    """Sign in with a REST API key."""

    type: Literal["api_key"] = Field(description="The way to sign in.")
    key: OwnSecret = Field(description="The key.")


class TokenSignIn(Model):
    """Sign in with a bearer token obtained elsewhere."""

    type: Literal["token"] = Field(description="The way to sign in.")
    token: OwnSecret = Field(description="The token.")


class Elevation(Model):
    """An account that can elevate to security_admin, which writing ACLs needs."""

    username: Name = Field(description="The account's user name.")
    password: OwnSecret = Field(description="Its password.")


class Policy(Model):
    """What an environment refuses."""

    forbid: Many[Code] = Field([], description="Finding codes that are errors here, whatever `ignore` says.")


def _sign_in(value: Any) -> Any:
    return None if chosen(value, ["none"]) else typed("basic", "oauth", "api_key", "token")(value)


def _elevation(value: Any) -> Any:
    # Validated here, since the union would report each mistake once for each of its members.
    if value is None:
        return None
    return False if boolean(value) is False or chosen(value, ["none"]) else Elevation.model_validate(value)


class Environment(Model):
    """One instance, and what differs there."""

    instance: Instance = Field(description="The instance's name or URL, or `sandbox` for the embedded one.")
    auth: Annotated[
        Annotated[BasicSignIn | OAuthSignIn | KeySignIn | TokenSignIn, Field(discriminator="type")] | None,
        BeforeValidator(_sign_in),
    ] = Field(None, description="How to sign in. Required, except for the sandbox.")
    elevation: Annotated[Elevation | Literal[False] | None, BeforeValidator(_elevation)] = Field(
        None, description="The account that writes ACLs. Without one, or with false, an admin imports them."
    )
    data: str | None = Field(
        None,
        description="The sandbox's data file, relative to the manifests. By default `.a2a-iac/<env>.db`.",
    )
    vars: dict[str, Any] = Field({}, description="Variables for templates, besides `env` and `sandbox_url`.")
    overrides: dict[str, Any] = Field(
        {}, description="Merged over the manifests: maps merge, lists replace, null removes."
    )
    policy: Policy = Field(Policy.model_construct(), description="What this environment refuses.")
