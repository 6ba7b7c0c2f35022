"""Deliver a finished task to a registered callback. Nothing is ever sent beyond loopback."""

import base64
import ipaddress
import logging
from collections.abc import Callable
from urllib.parse import urlsplit

from .a2a import Json
from .cipher import unseal
from .instance import Instance
from .rules.callbacks import ALIAS
from .schema import Row

_log = logging.getLogger(__name__)


def prepare_push(instance: Instance, callback: Row, token: str, task: Json) -> Callable[[], None]:
    """Read the rows now; the function returned makes the one attempt, and touches no row."""
    url = callback["url"]
    headers = {"X-A2A-Notification-Token": token} if token else {}
    connection = instance.first(
        "http_connection", connection_alias=callback.get(ALIAS, "none"), active="true"
    )
    credential = connection and instance.get("discovery_credentials", connection["credential"])
    entity = None
    if credential and credential["active"] == "true":
        headers |= _static_header(credential)
        profile = instance.get("oauth_entity_profile", credential.get("oauth_entity_profile", ""))
        entity = profile and instance.get("oauth_entity", profile["oauth_entity"])

    def deliver() -> None:
        import httpx  # slow to import, and most runs push nothing

        try:
            if not all(map(is_loopback, [url, entity["token_url"]] if entity else [url])):
                return
            with httpx.Client(trust_env=False, timeout=5) as client:
                if entity:
                    form = {
                        "grant_type": "client_credentials",
                        "client_id": entity["client_id"],
                        "client_secret": unseal(entity["client_secret"]),
                    }
                    granted = client.post(entity["token_url"], data=form).json()
                    headers["Authorization"] = f"Bearer {granted['access_token']}"
                client.post(url, json=task, headers=headers)
        except (httpx.HTTPError, httpx.InvalidURL, ValueError, KeyError, TypeError) as error:
            _log.info("push to %s failed: %s", url, type(error).__name__)

    return deliver


def _static_header(credential: Row) -> dict[str, str]:
    match credential["sys_class_name"]:
        case "api_key_credentials":
            # The prefix column is ignored: a scheme has to be stored inside the key.
            return {credential["api_key_header_name"] or "Authorization": unseal(credential["api_key"])}
        case "basic_auth_credentials":
            pair = f"{credential['user_name']}:{unseal(credential['password'])}"
            return {"Authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}
    return {}


def is_loopback(url: str) -> bool:
    """By its spelling alone: no name is looked up."""
    try:
        parts = urlsplit(url)
        if "@" in parts.netloc:
            return False
        return parts.hostname == "localhost" or ipaddress.ip_address(parts.hostname or "").is_loopback
    except ValueError:
        return False
