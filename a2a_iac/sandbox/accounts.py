"""Users, their roles and their passwords."""

import base64
from dataclasses import dataclass

from .cipher import unseal
from .instance import Instance
from .schema import Row
from .wire import Call


@dataclass(frozen=True)
class Caller:
    user: Row
    roles: frozenset[str]
    elevated: bool = False


def roles_of(instance: Instance, user: Row) -> frozenset[str]:
    grants = instance.find("sys_user_has_role", user=user["sys_id"])
    return frozenset(role["name"] for g in grants if (role := instance.get("sys_user_role", g["role"])))


def usable(user: Row | None) -> Row | None:
    """The user, unless something about the account bars every kind of sign-in."""
    if user and user["active"] == "true" and "true" not in (user["locked_out"], user["password_needs_reset"]):
        return user
    return None


def user_with_password(instance: Instance, user_name: str, password: str) -> Row | None:
    user = usable(instance.first("sys_user", user_name=user_name))
    return user if user and password and unseal(user["user_password"]) == password else None


def authorization(call: Call, scheme: str) -> str:
    """What follows this scheme in the Authorization header, if it is the one used."""
    given, _, credentials = call.headers.get("authorization", "").partition(" ")
    return credentials.strip() if given.lower() == scheme else ""


def basic_credentials(call: Call) -> tuple[str, str]:
    try:
        name, _, password = base64.b64decode(authorization(call, "basic")).decode().partition(":")
    except ValueError:
        return "", ""
    return name, password
