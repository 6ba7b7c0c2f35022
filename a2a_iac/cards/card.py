"""An Agent Card of any protocol version, read into one shape."""

import json
import math
import re
from collections.abc import Collection
from pathlib import Path
from sys import intern
from typing import Any, NamedTuple

from a2a_iac.cards.fields import object_at, objects_at, strings, text_at, value_at
from a2a_iac.cards.security import Scheme, read_requirements, read_schemes
from a2a_iac.cards.shortening import compact
from a2a_iac.findings import Refusal, error
from a2a_iac.urls import is_url

MAX_BYTES = 1024 * 1024
MAX_DEPTH = 64
HEAD_KEYS = ("name", "description", "version", "url")
"""The keys that the instance keeps in columns of their own."""
VERSIONS = ("0.3",)
"""What an instance can call, unless its environment says otherwise."""

# Lone surrogates cannot be encoded, and databases cut text at a NUL.
CONTROL = re.compile("[\x00-\x1f\x7f\x85\u2028\u2029\ufffe\uffff]+")
"""What a name cannot hold: it goes into manifests, and into XML."""
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class Skill(NamedTuple):
    id: str
    name: str
    description: str
    tags: tuple[str, ...]


class Interface(NamedTuple):
    url: str
    transport: str
    version: str
    """The protocol's version, as written; empty if the card gives none."""
    tenant: str = ""

    @property
    def jsonrpc(self) -> bool:
        return re.sub("[^A-Z]", "", self.transport.upper()) in ("JSONRPC", "JSONRPCHTTP")

    @property
    def release(self) -> str:
        """Major and minor only, since patch numbers do not affect compatibility."""
        return ".".join(self.version.lstrip("vV").split(".")[:2])

    @property
    def compatible(self) -> bool:
        """Whether it claims `message/send`. Cards had no version before 0.2.5."""
        return self.jsonrpc and self.release in ("", "0.2", "0.3")

    def claims(self, versions: Collection[str]) -> bool:
        """Whether it says that it serves one of these versions over JSON-RPC."""
        if self.compatible:
            return "0.3" in versions
        return self.jsonrpc and self.release in ("1", "1.0") and "1.0" in versions


class Card(NamedTuple):
    head: dict[str, Any]
    """Its HEAD_KEYS, as written."""
    details: str
    """The rest, as JSON: a fraction of the size of the parsed form, and the very text that is stored."""
    name: str
    description: str
    version: str
    endpoint: str
    """Where a 0.3 JSON-RPC client should post; empty if the card gives nothing usable."""
    skills: tuple[Skill, ...]
    push: bool
    primary: Interface | None = None
    """The top-level `url`, which is the one ServiceNow reads."""
    interfaces: tuple[Interface, ...] = ()
    input_modes: tuple[str, ...] = ()
    required_extensions: tuple[str, ...] = ()
    schemes: tuple[Scheme, ...] = ()
    requirements: tuple[tuple[Scheme, ...], ...] = ()

    @property
    def raw(self) -> dict[str, Any]:
        return {**self.head, **json.loads(self.details)}

    @property
    def alternatives(self) -> tuple[tuple[Scheme, ...], ...]:
        """The ways to sign in. Many cards declare schemes and forget to require one."""
        return self.requirements or tuple((scheme,) for scheme in self.schemes)


def _listed_interfaces(raw: dict[str, Any]) -> list[Interface]:
    return [
        Interface(
            text_at(entry, "url"),
            text_at(entry, "protocolBinding") or text_at(entry, "transport") or "JSONRPC",
            text_at(entry, "protocolVersion") or text_at(raw, "protocolVersion"),
            text_at(entry, "tenant"),
        )
        for entry in objects_at(raw, "supportedInterfaces") + objects_at(raw, "additionalInterfaces")
        if text_at(entry, "url")
    ]


def _primary_interface(raw: dict[str, Any], listed: list[Interface]) -> Interface | None:
    """`listed` is best first. What the top level leaves unsaid, a listed entry for the same URL may say."""
    if not (url := text_at(raw, "url")):
        return None
    twin = next((entry for entry in listed if entry.url == url), Interface(url, "JSONRPC", ""))
    transport = text_at(raw, "preferredTransport") or twin.transport
    return Interface(url, transport, text_at(raw, "protocolVersion") or twin.version)


def _skill(entry: dict[str, Any]) -> Skill:
    key, name = text_at(entry, "id"), text_at(entry, "name")
    return Skill(key or name, name or key, text_at(entry, "description"), strings(entry.get("tags")))


def read_card(raw: dict[str, Any]) -> Card:
    """Never raises: what is wrong with a card is for the checks to say."""
    listed = sorted(_listed_interfaces(raw), key=lambda entry: (not entry.compatible, not entry.jsonrpc))
    primary = _primary_interface(raw, listed)
    interfaces = (primary, *listed) if primary else tuple(listed)
    # Failing JSON-RPC, the top-level URL serves whoever ignores the `transport` finding.
    urls = [entry.url for entry in interfaces if entry.jsonrpc] + [text_at(raw, "url")]
    capabilities = object_at(raw, "capabilities") or dict.fromkeys(strings(raw.get("capabilities")), True)
    skills = objects_at(raw, "skills")
    schemes = read_schemes(raw)
    return Card(
        head={key: value for key, value in raw.items() if key in HEAD_KEYS},
        details=intern(compact({key: value for key, value in raw.items() if key not in HEAD_KEYS})),
        name=CONTROL.sub(" ", text_at(raw, "name")).strip(),
        description=text_at(raw, "description"),
        version=text_at(raw, "version"),
        endpoint=next(filter(is_url, urls), ""),
        skills=tuple(map(_skill, skills)),
        push=value_at(capabilities, "pushNotifications") in (True, "true"),
        primary=primary,
        interfaces=interfaces,
        input_modes=strings(value_at(raw, "defaultInputModes"))
        + tuple(mode for skill in skills for mode in strings(value_at(skill, "inputModes"))),
        required_extensions=tuple(
            text_at(extension, "uri") or "(unnamed)"
            for extension in objects_at(capabilities, "extensions")
            if extension.get("required") in (True, "true")
        ),
        schemes=tuple(schemes.values()),
        requirements=read_requirements(raw, schemes),
    )


def storable(value: Any, depth: int = 0) -> Any:
    """Parsed JSON that can be written out again anywhere. Raises ValueError if there is no such form."""
    if isinstance(value, str):
        return _UNSTORABLE.sub("\ufffd", value)
    if depth > MAX_DEPTH:
        raise ValueError("it is nested too deeply")
    if isinstance(value, dict):
        return {storable(key): storable(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [storable(item, depth + 1) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("it holds NaN or an infinite number")
    return value


def parse_card(data: bytes, source: str) -> Card:
    try:
        raw = storable(json.loads(data))
    except RecursionError:
        reason = "it is nested too deeply"
    except ValueError as problem:
        reason = str(problem)
    else:
        if isinstance(raw, dict):
            return read_card(raw)
        reason = "it is not an object"
    hint = "An Agent Card is one JSON object; correct it, or point at the right document."
    raise Refusal(error("card-invalid", f"{source} is not a JSON Agent Card: {reason}.", hint))


def load_card(path: Path) -> Card:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as problem:
        reason = getattr(problem, "strerror", None) or problem
        hint = "Give the path of a readable JSON file, or a URL that starts with https://."
        raise Refusal(error("card-unreachable", f"cannot read {path}: {reason}.", hint)) from None
    if len(data) > MAX_BYTES:
        hint = "Check that this is the Agent Card; a card is a few kilobytes."
        raise Refusal(error("card-invalid", f"{path} is larger than 1 MB.", hint))
    return parse_card(data, str(path))
