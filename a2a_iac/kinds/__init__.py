"""A folder for each kind. The list below is the only one: sections, schema, docs and order come from it."""

from typing import Any

from a2a_iac.engine.tables import Tables
from a2a_iac.kinds.acl.kind import ACL
from a2a_iac.kinds.agent.kind import AGENT
from a2a_iac.kinds.alias.kind import ALIAS
from a2a_iac.kinds.alias.other_urls import urls_in
from a2a_iac.kinds.callback.kind import CALLBACK
from a2a_iac.kinds.channel.kind import CHANNEL
from a2a_iac.kinds.exposed_agent.kind import EXPOSED_AGENT
from a2a_iac.kinds.format_1 import entry_of_format_1
from a2a_iac.kinds.inbound_client.kind import INBOUND_CLIENT
from a2a_iac.kinds.provider.kind import PROVIDER
from a2a_iac.kinds.settings.kind import SETTINGS
from a2a_iac.kinds.shared_credential.kind import SHARED_CREDENTIAL
from a2a_iac.kinds.workflow.kind import WORKFLOW
from a2a_iac.kit.kind import Kind, Section
from a2a_iac.kit.markers import Link, fields_with
from a2a_iac.servicenow.dictionary import Dictionary

__all__ = ["INLINE", "KINDS", "SECTIONS", "entry_of_format_1", "tables", "urls_in"]

SECTIONS: dict[str, Section[Any]] = {}
"""By the kind in an address. Each comes after those that it links to."""


def _register(*sections: Section[Any]) -> None:
    for section in sections:
        for field, link in fields_with(section.spec, Link):
            if link.kind not in SECTIONS:
                raise TypeError(
                    f"{section.name}.{field} links to {link.kind}, which must be listed before it"
                )
        SECTIONS[section.name] = section


_register(
    SETTINGS,
    SHARED_CREDENTIAL,
    ALIAS,
    PROVIDER,
    ACL,
    CHANNEL,
    CALLBACK,
    AGENT,
    EXPOSED_AGENT,
    INBOUND_CLIENT,
    WORKFLOW,
)

KINDS: dict[str, Kind[Any]] = {name: each for name, each in SECTIONS.items() if isinstance(each, Kind)}
"""Those that have records of their own."""

INLINE = {link.kind for each in SECTIONS.values() for _, link in fields_with(each.spec, Link) if link.inline}
"""Those that some other kind lets be written in place of their key."""


def tables(dictionary: Dictionary) -> Tables:
    """docs/evidence.md gives the evidence for each."""
    return Tables(
        {name: kind.tables(dictionary) for name, kind in KINDS.items()},
        {name: kind.roots for name, kind in KINDS.items()},
        dictionary,
    )
