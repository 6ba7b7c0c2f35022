"""A secret that signs in to an instance is never handed to an agent, a callback or a client."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from os.path import realpath
from pathlib import Path
from typing import NamedTuple

from a2a_iac.findings import Finding, Refusal, error
from a2a_iac.kit.spec import Entry, secrets_of
from a2a_iac.secrets import SecretRef

# A shorter secret, such as a plain word, can be part of another by chance.
_DISTINCTIVE = 12


class SignInSecret(NamedTuple):
    environment: str
    ref: SecretRef


def same_source(root: Path, entries: Mapping[str, Entry], sign_ins: Sequence[SignInSecret]) -> list[Finding]:
    """Reads no secret."""
    environments = {_source(root, ref): environment for environment, ref in sign_ins}
    return [
        _refused(address, f"{ref} signs in to {environments[_source(root, ref)]}")
        for address, ref in _refs(entries)
        if _source(root, ref) in environments
    ]


def same_value(root: Path, entries: Mapping[str, Entry], sign_ins: Sequence[SignInSecret]) -> list[Finding]:
    guarded = {value: environment for environment, ref in sign_ins if (value := _value(root, ref))}
    found = []
    for address, ref in _refs(entries):
        value = _value(root, ref)
        if environment := next((name for own, name in guarded.items() if _holds(value, own)), None):
            found.append(_refused(address, f"{ref} holds the secret that signs in to {environment}"))
    return found


def _refs(entries: Mapping[str, Entry]) -> Iterator[tuple[str, SecretRef]]:
    for address, entry in entries.items():
        yield from ((address, secret.ref) for secret in secrets_of(entry) if not secret.keep)


def _source(root: Path, ref: SecretRef) -> tuple[str, str]:
    # Windows ignores the case of a variable's name.
    return ("file", realpath(ref.path(root))) if ref.file else ("env", (ref.env or "").upper())


def _value(root: Path, ref: SecretRef) -> str:
    """What cannot be read cannot be sent, and whatever needs it reports that."""
    with suppress(Refusal):
        return ref.read(root) or ""
    return ""


def _holds(value: str, own: str) -> bool:
    """Also behind a scheme, as in "Bearer SECRET"."""
    return value == own or value.endswith(f" {own}") or (len(own) >= _DISTINCTIVE and own in value)


def _refused(address: str, fault: str) -> Finding:
    return error("secret", f"{fault}, so it cannot be used here.", "Give it a secret of its own.", address)
