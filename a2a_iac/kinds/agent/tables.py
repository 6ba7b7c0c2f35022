import json
import re
from collections.abc import Iterator

from a2a_iac.cards.card import HEAD_KEYS
from a2a_iac.cards.compare import canonical
from a2a_iac.engine.tables import PLAIN, STAMP, WEAK, Field, Parent, Switch, Table, plain, to
from a2a_iac.kinds.acl import tables as acl
from a2a_iac.kinds.channel import tables as channel
from a2a_iac.kinds.provider.tables import DISCOVERY, FLOW, PROVIDER, PROVIDER_TABLE
from a2a_iac.kit.build import lookup
from a2a_iac.servicenow.dictionary import Dictionary
from a2a_iac.servicenow.history import EXECUTION_PLAN, EXECUTION_TASK

AGENT = "sn_aia_agent"
CONFIG = "sn_aia_agent_config"
VERSION = "sn_aia_version"
STRATEGY = "sn_aia_strategy"
CONFIGURATION = "sn_aia_external_agent_configuration"
CARD = "sn_aia_external_agent_card"
CARD_SKILL = "sn_aia_external_agent_skill"

LINK = "external_agent_configuration"
"""The column that makes an agent callable."""

EXECUTOR = lookup(
    STRATEGY,
    "strategy",
    "External Agent Executor",
    also=("AIA-External Agent Executor",),
    fallback="de4aa3e60bd02210175740976877b262",
)
# Studio's help names the card subflow for this step too, but only this one has been seen to send a message.
SEND_SUBFLOW = lookup(
    FLOW, "subflow", "External AI Agent Provider - A2A Protocol", fallback="1f6acb7eff426e50d635ffffffffffd9"
)
ACL_KIND = lookup(acl.ACL_TYPE, "ACL type", "gen_ai_agent", fallback="fc55e9f79f8222109570e67e8a0a1c34")


def _details(text: str) -> object:
    try:
        details = dict(json.loads(text))
    except (ValueError, TypeError):
        return text
    return canonical({key: value for key, value in details.items() if key not in HEAD_KEYS})


def _tags(text: str) -> object:
    """Whether Studio stores tags as a JSON list or with commas is not established."""
    return sorted(re.findall(r"\w+", text))


AGENT_TABLE = Table(
    AGENT,
    plain("name", "description", "agent_type", "applicability_script")
    | plain("processing_message", "post_processing_message")
    | {
        "internal_name": Field(computed_from="name"),
        LINK: to(CONFIGURATION),
        "strategy": Field(to=(STRATEGY,), guessed=True),
        "channel": Field(guessed=True),
        "parent": to(AGENT),
    },
    loss="its run history is deleted with it",
)
CONFIG_TABLE = Table(
    CONFIG,
    plain("active", "public") | STAMP | {"agent": to(AGENT), "current_version": WEAK},
    Parent("agent", generates=True, cascades=True),
    Switch(),
)
_SKILLS = Table(
    CARD_SKILL,
    {"name": PLAIN, "description": WEAK, "tags": Field(weak=True, meaning=_tags), "card": to(CARD)},
    Parent("card", exclusive=True),
)
_TABLES = (
    AGENT_TABLE,
    CONFIG_TABLE,
    Table(
        VERSION,
        {"state": PLAIN, "applicability_script": WEAK, "target_id": to(AGENT)},
        Parent("target_id", generates=True, cascades=True),
        owner="others",
        optional=True,
    ),
    Table(CONFIGURATION, {"synchronous": PLAIN, "external_agent_provider": to(PROVIDER), "name": WEAK}),
    PROVIDER_TABLE,
    Table(
        CARD,
        plain(*HEAD_KEYS)
        | {"details": Field(meaning=_details), "agent": to(AGENT), "discovery_provider": to(DISCOVERY)},
        Parent("agent"),
        bulky=True,
    ),
    Table(STRATEGY, plain("name"), owner="others"),
    *acl.tables(AGENT, ACL_KIND),
    *channel.tables(AGENT),
    *(
        Table(name, owner="log", optional=True)
        for name in (EXECUTION_PLAN, EXECUTION_TASK, "sn_aia_external_agent_exec_history")
    ),
)


def tables(dictionary: Dictionary) -> Iterator[Table]:
    yield from _TABLES
    # The evidence for the skill table's columns is thin. Without them, no skill rows are written.
    usable = not (dictionary.lacks(CARD_SKILL, "card") or dictionary.lacks(CARD_SKILL, "name"))
    yield _SKILLS if usable else Table(CARD_SKILL, optional=True)
