"""The instance's copy of an Agent Card, and a row for each of its skills."""

import json
from contextlib import suppress

from a2a_iac.cards.card import HEAD_KEYS, Card, read_card
from a2a_iac.cards.shortening import is_shortened, shortened_card, shortened_list
from a2a_iac.engine.limits import Limit, limits_of
from a2a_iac.engine.rows import Own, Ref, Row
from a2a_iac.kinds.agent import tables as t
from a2a_iac.kinds.agent.spec import Agent
from a2a_iac.kinds.provider.spec import Provider
from a2a_iac.kit.build import Build
from a2a_iac.servicenow.calls import Record

_OF_CARD = Own(("card", "name"))
_LABELS = dict.fromkeys((*HEAD_KEYS, "details"), "card") | {"discovery_provider": "provider"}


def columns(card: Card) -> Record:
    return {
        "name": card.name,
        "description": card.description,
        "version": card.version,
        "url": card.endpoint,
        "details": card.details,
    }


def skill_columns(build: Build[Agent], card: Card) -> dict[str, Record]:
    """By skill id. Empty where the instance's skill table cannot be used."""
    if not build.snapshot.tables[t.CARD_SKILL].parent.column:
        return {}
    as_json = _tags_are_json(build)
    return {
        skill.id or skill.name: {
            "name": skill.name or skill.id,
            "description": skill.description,
            "tags": json.dumps(skill.tags, ensure_ascii=False) if as_json else ",".join(skill.tags),
        }
        for skill in card.skills
        if skill.id or skill.name
    }


def _tags_are_json(build: Build[Agent]) -> bool:
    tags = build.dictionary.column(t.CARD_SKILL, "tags")
    return tags is not None and tags.type.startswith("json")


def limits(build: Build[Agent], table: str) -> dict[str, Limit]:
    """Of the card's or a skill's columns. The URL has none, since a shortened one would lead elsewhere."""
    found = limits_of(build.dictionary, table, "name", "description", "version", "details", "tags")
    if limit := found.get("details"):
        cut_before = is_shortened(build.live("card").get("details", ""))
        found["details"] = Limit(limit.length, limit.strict or cut_before, shortened_card)
    if "tags" in found and _tags_are_json(build):
        found["tags"] = found["tags"]._replace(shorten=shortened_list)
    return found


def differs(build: Build[Agent], card: Card) -> bool:
    """Whether storing the card would change the instance's copy."""
    stored, table, known = build.live("card"), build.snapshot.tables[t.CARD], limits(build, t.CARD)
    for name, text in columns(card).items():
        held = stored.get(name, "")
        if not table.same(name, known[name].value(text, held) if name in known else text, held):
            return True
    return False


def description(build: Build[Agent], card: Card | None) -> str:
    """The stored copy stands in for a card that cannot be fetched, and may hold less than the agent does."""
    text, held = card.description if card else "", build.live("agent").get("description", "")
    limit = limits_of(build.dictionary, t.CARD, "description").get("description")
    return held if limit and len(text) == limit.length and held.startswith(text) else text


def read(record: Record) -> Card:
    raw = {}
    with suppress(ValueError, TypeError):
        raw = dict(json.loads(record.get("details", "")))
    return read_card(raw | {column: record.get(column, "") for column in HEAD_KEYS})


def rows(build: Build[Agent], card: Card | None) -> list[Row]:
    """With no card yet, just enough to find the stored one."""
    discovery = build.context.at(Provider, build.entry.provider).id("discovery")
    links = {"agent": Ref(build.id("agent")), "discovery_provider": Ref(discovery)}
    stored = build.row(
        "card",
        t.CARD,
        Own(("agent",), filled="discovery_provider"),
        {**links, **(columns(card) if card else {})},
        labels=_LABELS,
        limits=limits(build, t.CARD),
    )
    if card and is_shortened(card.details):
        return [stored, *_stored_skills(build)]
    skills, skill_limits = skill_columns(build, card) if card else {}, limits(build, t.CARD_SKILL)
    if not skills or _adopted_without_skills(build):
        return [stored]
    parent = {"card": Ref(stored.id)}
    return [stored] + [
        build.row(f"skill:{skill}", t.CARD_SKILL, _OF_CARD, {**parent, **values}, limits=skill_limits)
        for skill, values in skills.items()
    ]


def _stored_skills(build: Build[Agent]) -> list[Row]:
    """The skill rows as they are. A shortened copy of the card cannot say what they should be."""
    if not build.snapshot.tables[t.CARD_SKILL].parent.column:
        return []
    return [
        Row(
            t.CARD_SKILL,
            record["sys_id"],
            _OF_CARD,
            {"card": Ref(build.id("card")), "name": record["name"]},
        )
        for record in build.snapshot.find(t.CARD_SKILL, "card", build.live("card").get("sys_id"))
    ]


def _adopted_without_skills(build: Build[Agent]) -> bool:
    """Agents that Studio made have been seen to work without skill rows, so an adopted one is given none."""
    if not (build.adopted("agent") and build.adopted("card")):
        return False
    return not build.snapshot.find(t.CARD_SKILL, "card", build.live("card")["sys_id"])
