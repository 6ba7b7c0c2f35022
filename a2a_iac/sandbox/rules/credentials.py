"""What saving a credential, an OAuth entity or an API key brings about."""

import secrets

from ..cipher import seal
from ..records import Writer
from ..schema import Row
from ..wire import failed


def fill_type(writer: Writer, old: Row, new: Row) -> None:
    if not old and writer.instance.behaviour.credential_type_filled:
        new["type"] = new["type"] or new["sys_class_name"].removesuffix("_credentials")


def generate_client(writer: Writer, old: Row, new: Row) -> None:
    if not old and new["type"] == "client":
        new["client_id"] = new["client_id"] or secrets.token_hex(16)
        new["client_secret"] = new["client_secret"] or seal(secrets.token_urlsafe(16))


def create_default_profile(writer: Writer, old: Row, new: Row) -> None:
    """The profile follows neither a later rename nor the entity's deletion."""
    if not old and (new["type"] == "oauth_provider" or writer.instance.behaviour.client_profile_created):
        writer.insert(
            "oauth_entity_profile",
            name=f"{new['name']} default_profile",
            oauth_entity=new["sys_id"],
            grant_type=new["default_grant_type"],
            default="true",
        )


def pin_profile(writer: Writer, old: Row, new: Row) -> None:
    moved = old and new["oauth_entity"] != old["oauth_entity"]
    if moved and writer.instance.find("oauth_entity_profile_scope", oauth_entity_profile=new["sys_id"]):
        raise failed("A profile that has scopes cannot be moved to another entity")


def generate_token(writer: Writer, old: Row, new: Row) -> None:
    if not old:
        new["token"] = new["token"] or seal(f"now_{secrets.token_urlsafe(32)}")


def create_standard_claims(writer: Writer, old: Row, new: Row) -> None:
    if not old:
        for name in ("iss", "sub", "aud"):
            writer.insert(
                "jwt_claim_validation", jwt_provider=new["sys_id"], name=name, is_standard_claim="true"
            )
