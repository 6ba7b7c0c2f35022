"""Say how a card changed, in lines for a plan."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from a2a_iac.cards.card import Card
from a2a_iac.cards.quoting import shorten

MAX_LINES = 20

# Signatures differ on every signing, and the platform adds its provider's id to the copy it stores.
_IGNORED = ("signatures", "discoveryProviderSysId")


def _members(kind: str, old: Mapping[str, object], new: Mapping[str, object]) -> Iterator[str]:
    for name in {**old, **new}:
        if old.get(name) != new.get(name):
            verb = "added" if name not in old else "removed" if name not in new else "changed"
            yield f'{kind} "{shorten(name)}" {verb}'


def _value(label: str, old: str, new: str) -> Iterator[str]:
    if old != new:
        before, after = shorten(old, 120) or "(none)", shorten(new, 120) or "(none)"
        yield f"{label} changed" if before == after else f"{label}: {before} -> {after}"


def _skills(card: Card) -> dict[str, object]:
    return {skill.id: skill for skill in card.skills}


def _schemes(card: Card) -> dict[str, object]:
    return {scheme.name: scheme for scheme in card.schemes}


def _required(card: Card) -> str:
    return " or ".join(
        " with ".join(" ".join((scheme.name, *scheme.scopes)) for scheme in needs) or "nothing"
        for needs in card.requirements
    )


def _canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


def _without(card: Card, keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: value for key, value in card.raw.items() if key not in keys}


def _other_changes(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    if _canonical(old) == _canonical(new):
        return
    from deepdiff import DeepDiff  # Slow to import, and most plans never get here.

    tree = DeepDiff(
        old,
        new,
        view="tree",
        ignore_private_variables=False,
        threshold_to_diff_deeper=0,
        zip_ordered_iterables=True,  # Aligning two long lists takes quadratic time.
    )
    for kind, levels in sorted(tree.items()):
        for level in levels:
            path = shorten(".".join(map(str, level.path(output_format="list"))))
            if kind.endswith(("added", "removed")):
                yield f"{path} {kind.rpartition('_')[2]}"
            else:
                yield from _value(path, _canonical(level.t1), _canonical(level.t2))


def card_changes(old: Card, new: Card) -> list[str]:
    """Empty only if the cards are equal. What can redirect or expose a credential comes first."""
    if _canonical(_without(old, _IGNORED)) == _canonical(_without(new, _IGNORED)):
        return []
    lines: list[str] = []
    explained: tuple[str, ...] = _IGNORED
    for keys, changes in (
        (("url",), _value("endpoint", old.endpoint, new.endpoint)),
        (("securitySchemes", "authentication"), _members("auth", _schemes(old), _schemes(new))),
        (("security", "securityRequirements"), _value("auth required", _required(old), _required(new))),
        (("name",), _value("name", old.name, new.name)),
        (("version",), _value("version", old.version, new.version)),
        (("description",), _value("description", old.description, new.description)),
        (("skills",), _members("skill", _skills(old), _skills(new))),
    ):
        if found := list(changes):
            lines += found
            explained += keys
    lines += _other_changes(_without(old, explained), _without(new, explained))
    if len(lines) > MAX_LINES:
        lines[MAX_LINES - 1 :] = [f"and {len(lines) - MAX_LINES + 1} more changes"]
    return lines or ["content changed"]
