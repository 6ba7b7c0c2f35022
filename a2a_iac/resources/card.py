"""The instance's copy of an Agent Card, and a row for each of its skills."""

import json
from collections.abc import Mapping
from contextlib import suppress

from a2a_iac.cards.card import Card, read_card
from a2a_iac.engine.rows import Ref, Row
from a2a_iac.resources import tables as t
from a2a_iac.resources.kind import Build
from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.dictionary import Dictionary

TABLES = (t.CARD, t.CARD_SKILL)


def columns(card: Card) -> Record:
    details = {key: value for key, value in card.raw.items() if key not in t.CARD_COLUMNS}
    return {
        "name": card.name,
        "description": card.description,
        "version": card.version,
        "url": card.endpoint,
        "details": json.dumps(details, ensure_ascii=False, separators=(",", ":")),
    }


def skill_columns(card: Card, dictionary: Dictionary) -> dict[str, Record]:
    """By skill id."""
    tags = dictionary.column(t.CARD_SKILL, "tags")
    as_json = tags is not None and tags.type.startswith("json")
    return {
        skill.id or skill.name: {
            "name": skill.name or skill.id,
            "description": skill.description,
            "tags": json.dumps(skill.tags, ensure_ascii=False) if as_json else ",".join(skill.tags),
        }
        for skill in card.skills
        if skill.id or skill.name
    }


def read(record: Mapping[str, str]) -> Card:
    raw = {}
    with suppress(ValueError, TypeError):
        raw = dict(json.loads(record.get("details", "")))
    return read_card(raw | {column: record.get(column, "") for column in t.CARD_COLUMNS})


def rows(build: Build, card: Card | None, agent: str, discovery: str) -> list[Row]:
    """With no card yet, just enough to find the stored one."""
    root, live = build.id("card"), build.survey.live
    links = {"agent": Ref(agent), "discovery_provider": Ref(discovery)}
    found = [Row(t.CARD, root, ("agent",), {**links, **(columns(card) if card else {})})]
    if not live.model[t.CARD_SKILL].parent:
        return found
    # Agents that Studio made have been seen to work without skill rows, so an adopted one is given none.
    stored = build.live("card").get("sys_id", root)
    if card is None or (
        build.adopted("agent") and stored != root and not live.find(t.CARD_SKILL, "card", stored)
    ):
        return found
    return found + [
        Row(t.CARD_SKILL, build.id(f"skill:{skill}"), ("card", "name"), {"card": Ref(root), **values})
        for skill, values in skill_columns(card, build.dictionary).items()
    ]
