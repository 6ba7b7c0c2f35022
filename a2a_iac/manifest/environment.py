"""The format of an environment file."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from a2a_iac.kit.spec import Model, Secret
from a2a_iac.kit.values import Instance, Many, Mistake, Name, boolean, chosen, typed
from a2a_iac.manifest.change import ChangeControl
from a2a_iac.policy.spec import Policy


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


def _sign_in(value: Any) -> Any:
    return None if chosen(value, ["none"]) else typed("basic", "oauth", "api_key", "token")(value)


def _elevation(value: Any) -> Any:
    # Validated here, since the union would report each mistake once for each of its members.
    if value is None:
        return None
    return False if boolean(value) is False or chosen(value, ["none"]) else Elevation.model_validate(value)


def _version(value: Any) -> Any:
    if str(value) not in ("0.3", "1.0"):
        raise Mistake("must be 0.3 or 1.0.", 'Write a list, such as ["0.3", "1.0"].')
    return str(value)


class Environment(Model):
    """One instance, and what differs there."""

    extends: str | None = Field(None, description="A file to merge under this one, relative to it.")
    renamed_from: Name | None = Field(None, description="The name that this environment had before a rename.")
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
    a2a_versions: Many[Annotated[Literal["0.3", "1.0"], BeforeValidator(_version)]] = Field(
        ["0.3"], min_length=1, description="The versions of A2A that this instance can call."
    )
    vars: dict[str, Any] = Field({}, description="Variables for templates, besides `env` and `sandbox_url`.")
    overrides: dict[str, Any] = Field(
        {}, description="Merged over the manifests: maps merge, lists replace, null removes."
    )
    change: ChangeControl = Field(ChangeControl(), description="The change request that a write needs.")
    policy: Policy = Field(Policy.model_construct(), description="What this environment refuses.")
