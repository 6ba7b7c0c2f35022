"""Say what a card holds, or how it changed, in lines for a plan. No text is cut and no line dropped."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from a2a_iac.cards.card import Card, read_card
from a2a_iac.cards.fields import text_at

# Signatures differ on every signing, and the platform adds its provider's id to the copy it stores.
_IGNORED = ("signatures", "discoveryProviderSysId")
_ABSENT = object()


def _json(value: object) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


def _ordered(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _ordered(item) for key, item in value.items()}
    if isinstance(value, list):
        return sorted(map(_ordered, value), key=_json)
    return value


def _same(old: object, new: object) -> bool:
    if old is _ABSENT or new is _ABSENT:
        return old is new
    return _json(_ordered(old)) == _json(_ordered(new))


def _content(raw: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in raw.items() if key not in _IGNORED}


def canonical(raw: dict[str, Any]) -> str:
    """A text that is equal for two cards that differ only in order or signatures. For comparing only."""
    # Frameworks build lists from sets, so their order changes at each start. It matters only where it
    # chooses the endpoint.
    return _json([read_card(raw).endpoint, _ordered(_content(raw))])


def _shown(value: object) -> str:
    if value is _ABSENT:
        return "(none)"
    # JSON shows line breaks, and quotes show an empty text or space at its ends.
    if isinstance(value, str) and value and value == value.strip():
        return value.replace("\r", "\\r").replace("\n", "\\n")
    return _json(value)


def _values(label: str, old: object, new: object) -> Iterator[str]:
    """A line for each value under `label` that differs."""
    if _same(old, new):
        return
    before, after = ({} if side is _ABSENT else side for side in (old, new))
    if isinstance(before, dict) and isinstance(after, dict) and (before or after):
        for key in {**after, **before}:
            path = f"{label}.{_shown(key)}" if label else _shown(key)
            yield from _values(path, before.get(key, _ABSENT), after.get(key, _ABSENT))
    elif old is _ABSENT:
        yield f"{label}: {_shown(new)}"
    elif _shown(old) == _shown(new):
        yield f"{label}: {_json(old)} -> {_json(new)}"
    else:
        yield f"{label}: {_shown(old)} -> {_shown(new)}"


def _members(kind: str, old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    """A line for each member that differs, and under it all that the member now says."""
    for name in {**old, **new}:
        if name not in new:
            yield f"{kind} {_json(name)} removed"
            continue
        if _same(old.get(name, _ABSENT), new[name]):
            continue
        yield f"{kind} {_json(name)} {'changed' if name in old else 'added'}"
        before, after = _fields(old.get(name, {})), _fields(new[name])
        for key in {**after, **before}:
            was, now = before.get(key, _ABSENT), after.get(key, _ABSENT)
            if key == "id" and now == name:
                continue
            lines = _values(_shown(key), _ABSENT if _same(was, now) else was, now)
            yield from (f"  {line}" for line in lines)


def _fields(member: object) -> dict[str, Any]:
    return member if isinstance(member, dict) else {"value": member}


def _skills(listed: list[Any]) -> dict[str, Any]:
    """By id. Skills that share one are numbered, so that none hides another."""
    groups = defaultdict(list)
    for skill in listed:
        groups[text_at(skill, "id") or text_at(skill, "name")].append(skill)
    skills = {name: group[0] for name, group in groups.items()}
    for name, group in groups.items():
        if len(group) == 1:
            continue
        skills[name], *others = sorted(group, key=lambda skill: _json(_ordered(skill)))
        for number, skill in enumerate(others, 2):
            label = f"{name} ({number})"
            while label in skills:
                label += "'"
            skills[label] = skill
    return skills


def _take(old: dict[str, Any], new: dict[str, Any], key: str, empty: Any) -> tuple[Any, Any]:
    """Remove a collection from both cards. One that is malformed stays, to be shown as a plain value."""
    sides = old.get(key, empty), new.get(key, empty)
    if not any(sides) or not all(isinstance(side, type(empty)) for side in sides):
        return empty, empty
    return old.pop(key, empty), new.pop(key, empty)


def card_changes(old: Card, new: Card) -> list[str]:
    """Empty only if the cards are equal, order aside. What can redirect a credential comes first."""
    before, after = _content(old.raw), _content(new.raw)
    lines = list(_values("endpoint", old.endpoint or _ABSENT, new.endpoint or _ABSENT))
    if (before.get("url", ""), after.get("url", "")) == (old.endpoint, new.endpoint) and lines:
        before.pop("url", None)
        after.pop("url", None)
    lines += _members("auth", *_take(before, after, "securitySchemes", {}))
    skills = map(_skills, _take(before, after, "skills", []))
    for key in ("security", "securityRequirements", "name", "version", "description"):
        lines += _values(key, before.pop(key, _ABSENT), after.pop(key, _ABSENT))
    lines += _members("skill", *skills)
    return [*lines, *_values("", before, after)]


def card_lines(card: Card) -> list[str]:
    """The whole of a new card."""
    return card_changes(read_card({}), card)
