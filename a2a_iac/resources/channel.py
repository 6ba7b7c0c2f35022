"""Where an agent is offered: a chain from the agent, through a skill, to each assistant."""

from collections.abc import Sequence
from typing import Any

from a2a_iac.engine.rows import Ref, Row, Value
from a2a_iac.engine.snapshot import Snapshot
from a2a_iac.manifest.models import Channel
from a2a_iac.resources import tables as t
from a2a_iac.resources.kind import Build, lookup, ref
from a2a_iac.servicenow.calls import Record

TABLES = (t.SKILL_METADATA, t.SKILL, t.ASSISTANT_SKILL)
_HINT = f"Use the `name` of the assistant's record in {t.ASSISTANT}."
# The stock assistants go by several names, in the wizard and in their records.
_PANEL = lookup(
    t.ASSISTANT,
    "assistant",
    "Now Assist panel",
    also=("Now Assist Panel - Platform",),
    fallback="e93cab98c7c03110b65579a988c260c4",
    hint=_HINT,
)
_CHAT = lookup(
    t.ASSISTANT,
    "assistant",
    "Now Assist in Virtual Agent",
    also=("Virtual Agent",),
    fallback="e13840cf77d53110569156391e5a99ba",
    hint=_HINT,
)
_STOCK = {str(name).casefold(): row for row in (_PANEL, _CHAT) for name in (row.initial["name"], *row.also)}


def _assistant(channel: Channel) -> Row:
    if not channel.assistant:
        return _PANEL
    stock = _STOCK.get(channel.assistant.casefold().removesuffix(" (default)"))
    return stock or lookup(t.ASSISTANT, "assistant", channel.assistant, hint=_HINT)


def _mapping_part(channel: Channel) -> str:
    return f"assistant:{_assistant(channel).initial['name']}".casefold()


def column(channels: Sequence[Channel]) -> str:
    """The agent's own `channel`, which has no value for "neither" or for "chat only"."""
    return "nap_and_va" if any(channel.type == "chat" for channel in channels) else "nap"


def all_offered(build: Build, channels: Sequence[Channel]) -> bool:
    return all(build.live(_mapping_part(channel)) or _promoted(build, channel) for channel in channels)


def _promoted(build: Build, channel: Channel) -> bool:
    """Studio may offer an agent through a promoted skill instead. An adopted agent can keep that."""
    profile = build.survey.bound.get(_assistant(channel).id, {}).get("sys_id")
    skill = build.live("skill").get("sys_id") if build.adopted("agent") else None
    rows = build.survey.live.find(t.PROMOTED_SKILL, "skill_id", skill)
    return any(row.get("context_profile") == profile for row in rows)


def rows(build: Build, channels: Sequence[Channel], internal_name: Ref, *, adopting: bool) -> list[Row]:
    """An agent being adopted keeps its chain even with no channel, so that the undeclared ones are seen."""
    if not channels and not adopting:
        return []
    agent, metadata, skill = internal_name.id, build.id("skill-metadata"), build.id("skill")
    name, description = Ref(agent, "name"), Ref(agent, "description")

    def copies(part: str, **values: Value) -> dict[str, Value]:
        """Studio leaves some of these empty, and an adopted row may stay so."""
        left_empty = build.live(part) if build.adopted("agent") else {}
        return {key: value for key, value in values.items() if left_empty.get(key) != ""}

    found = [
        Row(
            t.SKILL_METADATA,
            metadata,
            ("document_id",),
            {
                "document_id": Ref(agent),
                "document_table": t.AGENT,
                **copies("skill-metadata", name=name, description=description, internal_name=internal_name),
            },
            optional=not channels,
        ),
        Row(
            t.SKILL,
            skill,
            ("skill_document",),
            {
                "skill_document": Ref(metadata),
                "skill_table": t.SKILL_METADATA,
                **copies("skill", skill_name=name, skill_description=description),
            },
            optional=not channels,
        ),
    ]
    for part, channel in {_mapping_part(channel): channel for channel in channels}.items():
        values = {"skill_id": Ref(skill), "context_profile": ref(_assistant(channel))}
        mapping = Row(
            t.ASSISTANT_SKILL, build.id(part), tuple(values), values, optional=_promoted(build, channel)
        )
        found += [_assistant(channel), mapping]
    return found


def read(live: Snapshot, agent: Record) -> list[dict[str, Any]]:
    profiles = [
        live.get(t.ASSISTANT, mapping.get("context_profile"))
        for metadata in live.find(t.SKILL_METADATA, "document_id", agent["sys_id"])[:1]
        for skill in live.find(t.SKILL, "skill_document", metadata["sys_id"])[:1]
        for table in (t.ASSISTANT_SKILL, t.PROMOTED_SKILL)
        for mapping in live.find(table, "skill_id", skill["sys_id"])
    ]
    by_id = {stock.fallback: stock for stock in _STOCK.values()}
    found = []
    for profile in {profile["sys_id"]: profile for profile in profiles if profile}.values():
        stock = by_id.get(profile["sys_id"]) or _STOCK.get(profile.get("name", "").casefold())
        name = stock.initial["name"] if stock else profile.get("name")
        found.append({"type": "panel"} if stock is _PANEL else {"type": "chat", "assistant": name})
    return sorted(found, key=lambda channel: str(channel.get("assistant", "")))
