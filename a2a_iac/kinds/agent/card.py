"""The instance's copy of an Agent Card, and a row for each of its skills."""

import json
from contextlib import suppress

from a2a_iac.cards.card import Card, read_card
from a2a_iac.engine.rows import Own, Ref, Row
from a2a_iac.kinds.agent import tables as t
from a2a_iac.kinds.agent.spec import Agent
from a2a_iac.kinds.provider.spec import Provider
from a2a_iac.kit.build import Build
from a2a_iac.servicenow.calls import Record

_LABELS = dict.fromkeys((*t.CARD_COLUMNS, "details"), "card") | {"discovery_provider": "provider"}


def columns(card: Card) -> Record:
    details = {key: value for key, value in card.raw.items() if key not in t.CARD_COLUMNS}
    return {
        "name": card.name,
        "description": card.description,
        "version": card.version,
        "url": card.endpoint,
        "details": json.dumps(details, ensure_ascii=False, separators=(",", ":")),
    }


def skill_columns(build: Build[Agent], card: Card) -> dict[str, Record]:
    """By skill id. Empty where the instance's skill table cannot be used."""
    if not build.snapshot.tables[t.CARD_SKILL].parent.column:
        return {}
    tags = build.dictionary.column(t.CARD_SKILL, "tags")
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


def read(record: Record) -> Card:
    raw = {}
    with suppress(ValueError, TypeError):
        raw = dict(json.loads(record.get("details", "")))
    return read_card(raw | {column: record.get(column, "") for column in t.CARD_COLUMNS})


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
    )
    skills = skill_columns(build, card) if card else {}
    if not skills or _adopted_without_skills(build):
        return [stored]
    return [stored] + [
        build.row(f"skill:{skill}", t.CARD_SKILL, Own(("card", "name")), {"card": Ref(stored.id), **values})
        for skill, values in skills.items()
    ]


def _adopted_without_skills(build: Build[Agent]) -> bool:
    """Agents that Studio made have been seen to work without skill rows, so an adopted one is given none."""
    if not (build.adopted("agent") and build.adopted("card")):
        return False
    return not build.snapshot.find(t.CARD_SKILL, "card", build.live("card")["sys_id"])
