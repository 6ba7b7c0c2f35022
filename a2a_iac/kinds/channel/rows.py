from collections.abc import Sequence
from typing import Any

from a2a_iac.engine.limits import limits_of
from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.engine.rows import Own, Ref, Row, Value
from a2a_iac.kinds.channel import tables as t
from a2a_iac.kinds.channel.spec import Channel
from a2a_iac.kit.build import Build, fallback_of, lookup, name_of, ref
from a2a_iac.servicenow.calls import Record

_HINT = f"Use the `name` of the assistant's record in {t.ASSISTANT}."
# The stock assistants go by several names, in the wizard and in their records.
_PANEL_NAMES = ("Now Assist panel", "Now Assist Panel - Platform")
_CHAT_NAMES = ("Now Assist in Virtual Agent", "Virtual Agent")


def _stock(names: tuple[str, ...], sys_id: str) -> Row:
    return lookup(t.ASSISTANT, "assistant", names[0], also=names[1:], fallback=sys_id, hint=_HINT)


_PANEL = _stock(_PANEL_NAMES, "e93cab98c7c03110b65579a988c260c4")
_CHAT = _stock(_CHAT_NAMES, "e13840cf77d53110569156391e5a99ba")
_BY_NAME = {name.casefold(): _PANEL for name in _PANEL_NAMES} | {
    name.casefold(): _CHAT for name in _CHAT_NAMES
}
_BY_ID = {fallback_of(row): row for row in (_PANEL, _CHAT)}


def _assistant(channel: Channel) -> Row:
    if not channel.assistant:
        return _PANEL
    stock = _BY_NAME.get(channel.assistant.casefold().removesuffix(" (default)"))
    return stock or lookup(t.ASSISTANT, "assistant", channel.assistant, hint=_HINT)


def _part(channel: Channel) -> str:
    return f"assistant:{name_of(_assistant(channel))}".casefold()


def all_offered(build: Build[Any], channels: Sequence[Channel]) -> bool:
    return all(build.live(_part(channel)) or _promoted(build, channel) for channel in channels)


def _promoted(build: Build[Any], channel: Channel) -> bool:
    """Studio may offer an agent through a promoted skill instead. An adopted agent can keep that."""
    if not build.adopted(build.entry.kind):
        return False
    promotions = build.snapshot.find(t.PROMOTED_SKILL, "skill_id", build.live("skill").get("sys_id"))
    return any(
        row.get("context_profile") == build.found(_assistant(channel)).get("sys_id") for row in promotions
    )


def rows(build: Build[Any], channels: Sequence[Channel], table: str, internal_name: Ref) -> list[Row]:
    """The rows that offer the entry's root, a record of `table`."""
    # An adopting entry looks for its chain even with no channel, so that undeclared ones are seen.
    if not channels and not build.entry.adopt:
        return []
    root = internal_name.id
    name, description = Ref(root, "name"), Ref(root, "description")

    def copies(part: str, **values: Value) -> dict[str, Value]:
        """Studio leaves some of these empty, and an adopted row may stay so."""
        held = build.live(part) if build.adopted(build.entry.kind) else {}
        return {column: value for column, value in values.items() if held.get(column) != ""}

    metadata = build.row(
        "skill-metadata",
        t.METADATA,
        Own(("document_id",)),
        {
            "document_id": Ref(root),
            "document_table": table,
            **copies("skill-metadata", name=name, description=description, internal_name=internal_name),
        },
        optional=not channels,
        limits=limits_of(build.dictionary, t.METADATA, "name", "description"),
    )
    skill = build.row(
        "skill",
        t.SKILL,
        Own(("skill_document",)),
        {"skill_document": ref(metadata), "skill_table": t.METADATA}
        | copies("skill", skill_name=name, skill_description=description),
        optional=not channels,
        limits=limits_of(build.dictionary, t.SKILL, "skill_name", "skill_description"),
    )
    found = [metadata, skill]
    if channels and _needs_skill_config(build):
        # The flags are only set at first, so that a skill which a person hides stays hidden.
        values = {"skill_id": ref(skill), "hint": name}
        limits = limits_of(build.dictionary, t.SKILL_CONFIG, "hint")
        found.append(
            build.row(
                "skill-config", t.SKILL_CONFIG, Own(("skill_id",)), values, t.SKILL_FLAGS, limits=limits
            )
        )
    for part, channel in {_part(channel): channel for channel in channels}.items():
        values = {"skill_id": ref(skill), "context_profile": ref(_assistant(channel))}
        mapping = build.row(
            part, t.ASSISTANT_SKILL, Own(tuple(values)), values, optional=_promoted(build, channel)
        )
        found += [_assistant(channel), mapping]
    return found


def _needs_skill_config(build: Build[Any]) -> bool:
    """Not every real agent has one, so an adopted skill is given none, and nor is one that has a person's."""
    if build.adopted("skill"):
        return False
    if build.live("skill-config"):
        return True
    if t.SKILL_CONFIG in build.snapshot.gaps:
        return False
    others = build.snapshot.find(t.SKILL_CONFIG, "skill_id", build.live("skill").get("sys_id"))
    return not others


def read(live: Snapshot, offered: Record) -> list[Channel]:
    metadata = live.first(t.METADATA, "document_id", offered["sys_id"]) or {}
    skill = live.first(t.SKILL, "skill_document", metadata.get("sys_id")) or {}
    assistants = [
        live.get(t.ASSISTANT, mapping.get("context_profile"))
        for table in (t.ASSISTANT_SKILL, t.PROMOTED_SKILL)
        for mapping in live.find(table, "skill_id", skill.get("sys_id"))
    ]
    found = [
        _channel(record) for record in {record["sys_id"]: record for record in assistants if record}.values()
    ]
    return sorted(found, key=lambda channel: channel.assistant or "")


def _channel(assistant: Record) -> Channel:
    stock = _BY_ID.get(assistant["sys_id"]) or _BY_NAME.get(assistant.get("name", "").casefold())
    if stock is _PANEL:
        return Channel.model_construct(type="panel")
    return Channel.model_construct(type="chat", assistant=name_of(stock) if stock else assistant.get("name"))
