"""A secret in a URL is exported as an unset variable, so that no plan can write a stand-in for it."""

import re
from typing import Any

from a2a_iac.addresses import key_of
from a2a_iac.kit.export import Export
from a2a_iac.kit.spec import Model, Template
from a2a_iac.manifest.write import escaped
from a2a_iac.urls import masked

_MASKED_PARAMETER = re.compile(r"([\w.-]+)=\*\*\*")
_USER_AND_PASSWORD = re.compile(r"(?<=://)[^/\s]*:[^/\s]*(?=@)")


def withhold_url_secrets(found: Export) -> None:
    for address, entry in found.entries.items():
        variables: list[str] = []
        found.entries[address] = _withheld(entry, f"{entry.kind}_{key_of(address)}", variables)
        for name in variables:
            message = f'a secret in a URL is not exported: the variable "{name}" stands for it.'
            found.warn(message, f"Move the secret to `auth`, or pass --var {name}=VALUE.", address)


def _withheld(value: Any, stem: str, variables: list[str]) -> Any:
    """Adds the names that it gives out to `variables`."""
    if isinstance(value, Model):
        changes = {key: _withheld(child, stem, variables) for key, child in value}
        return value.model_copy(update={k: v for k, v in changes.items() if v != getattr(value, k)})
    if not isinstance(value, str) or (masked(value) == value and not _USER_AND_PASSWORD.search(value)):
        return value

    def variable(label: str) -> str:
        name = re.sub(r"\W", "_", f"{stem}_{label}")
        if name in variables:
            name += f"_{len(variables) + 1}"
        variables.append(name)
        return f"{{{{ {name} }}}}"

    text = _USER_AND_PASSWORD.sub(lambda _: variable("user"), escaped(masked(value)))
    return Template(_MASKED_PARAMETER.sub(lambda match: f"{match[1]}={variable(match[1])}", text))
