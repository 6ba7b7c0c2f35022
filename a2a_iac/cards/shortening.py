"""Make a card's JSON fit a column, so that it stays JSON and loses what matters least.

The result does not depend on the order of any list, which frameworks change at each start.
"""

import json
from collections.abc import Iterator
from typing import Any

from a2a_iac.cards.fields import text_at

MARK = "a2aIacShortened"
"""A key of every shortened card, so that it is not taken for the whole."""
_DISPENSABLE = ("examples", "signatures")
_DESCRIPTION_LENGTHS = (400, 160, 60)


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def is_shortened(text: str) -> bool:
    """Of a card's JSON."""
    if MARK not in text:
        return False
    try:
        return MARK in dict(json.loads(text))
    except (ValueError, TypeError):
        return False


def shortened_card(text: str, length: int) -> str:
    forms = (compact(form | {MARK: True}) for form in _ever_shorter(json.loads(text), length))
    return next((form for form in forms if len(form) <= length), "{}")


def _ever_shorter(card: dict[str, Any], length: int) -> Iterator[dict[str, Any]]:
    for most in _DESCRIPTION_LENGTHS:
        card = _terse(card, most)
        yield card
    if isinstance(card.get("skills"), list):
        skills = sorted(card["skills"], key=lambda skill: (text_at(skill, "id"), text_at(skill, "name")))
        room = length - len(compact(card | {"skills": [], MARK: True}))
        card = card | {"skills": _first_that_fit(skills, room)}
        yield card
    for key in sorted(card, key=lambda key: (-len(compact(card[key])), key)):
        card = {name: value for name, value in card.items() if name != key}
        yield card


def _terse(value: Any, most: int) -> Any:
    if isinstance(value, list):
        return [_terse(item, most) for item in value]
    if not isinstance(value, dict):
        return value
    terse = {key: _terse(item, most) for key, item in value.items() if key not in _DISPENSABLE}
    description = terse.get("description")
    if isinstance(description, str) and len(description) > most:
        terse["description"] = description[: most - 3] + "..."
    return terse


def _first_that_fit(items: list[Any], room: int) -> list[Any]:
    for count, item in enumerate(items):
        room -= len(compact(item)) + len(", ")
        if room < 0:
            return items[:count]
    return items


def shortened_list(text: str, length: int) -> str:
    """For a JSON list of tags."""
    return compact(_first_that_fit(sorted(json.loads(text)), length - len("[]")))
