"""Misspelt names that would otherwise be valid, and leave in force what they were meant to replace."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import get_close_matches

from a2a_iac.addresses import key_of, kind_of
from a2a_iac.findings import Finding, did_you_mean, error
from a2a_iac.kinds import KINDS, SECTIONS
from a2a_iac.kit.markers import Link, fields_with
from a2a_iac.kit.spec import Model, models_in
from a2a_iac.manifest import limits
from a2a_iac.manifest.compose import Draft
from a2a_iac.manifest.nodes import Node
from a2a_iac.manifest.references import References, users
from a2a_iac.manifest.variables import is_named

_DECLARE = "Declare it in the manifests."


def _similar(word: str, known: Iterable[str], cutoff: float) -> str | None:
    """Case is ignored, and swapped letters count even in a word that is too short to score."""
    spelt = {each.lower(): each for each in known}
    word = word.lower()[:100]
    close = get_close_matches(word, spelt, 1, cutoff) or [e for e in spelt if sorted(e) == sorted(word)]
    return spelt[close[0]] if close else None


def _is_part(kind: str) -> bool:
    """Whether the kind is there only for other entries to use."""
    return not SECTIONS[kind].stands_alone and any(
        link.kind == kind for each in SECTIONS.values() for _, link in fields_with(each.spec, Link)
    )


def misspelt_overrides(
    draft: Draft, refers: References, left_out: Collection[str], found: list[Finding]
) -> set[str]:
    """A misspelt key would declare a new entry, and leave the one meant with another instance's values."""
    misspelt = set()
    for address in sorted(draft.added.keys() - users(refers).keys()):
        kind, key = kind_of(address), key_of(address)
        # As the override has it: `defaults` would make any key a whole entry.
        section, node = SECTIONS[kind], draft.added[address]
        if section.fixed_keys:
            continue
        required = [name for name, info in section.spec.model_fields.items() if info.is_required()]
        missing = [name for name in required if name not in node.children]
        declared = [other for other in draft.keys(kind) if f"{kind}.{other}" not in draft.added]
        similar = _similar(key, declared, 0.75) if len(found) < limits.SUGGESTIONS else None
        if missing and isinstance(node.value, dict):
            cause = f"a new one needs {', '.join(missing)}"
        elif kind not in KINDS or (declared and _is_part(kind)):
            cause = "nothing uses a new one"
        elif address in left_out or "release" in node.children:
            cause = "a new one would have no effect here"
        elif similar:
            cause = "a new one with so similar a key belongs in the manifests"
        else:
            continue
        hint = f'Did you mean "{similar}"?' if similar else draft.suggest(address, _DECLARE, found)
        message = f'no {kind} "{key}" to override, and {cause}.'
        found.append(error("manifest", message, hint, address, draft.places[address]))
        misspelt.add(address)
    return misspelt


def misspelt_removals(changes: Node) -> Iterator[Finding]:
    """Validation never sees a key that is null, so `chanels: null` would leave the channels on."""
    defaults = changes.children.get("defaults", Node(None, ""))
    for section in SECTIONS.values():
        if node := defaults.children.get(section.section):
            yield from _unknown_nulls(node, [section.spec])
        if node := changes.children.get(section.section):
            for entry in [node] if section.fixed_keys else node.children.values():
                yield from _unknown_nulls(entry, [section.fixed_keys or section.spec])


def _unknown_nulls(node: Node, models: Sequence[type[Model]]) -> Iterator[Finding]:
    known = {name: None for model in models for name in model.model_fields}
    for key, child in node.children.items():
        if child.value is None and key not in known:
            hint = did_you_mean(key.lower()[:50], known, f"Use {', '.join(known)}.")
            yield error("manifest", f'unknown key "{key}".', hint, place=node.key_places[key])
        elif child.children and (inner := [each for model in models for each in _models_at(model, key)]):
            yield from _unknown_nulls(child, inner)


def _models_at(model: type[Model], key: str) -> Iterator[type[Model]]:
    if key in model.model_fields:
        yield from models_in(model.model_fields[key].annotation)
    if link := dict(fields_with(model, Link)).get(key):
        yield SECTIONS[link.kind].spec


def misspelt_variables(manifests: Node, environment: Node, asked: Collection[str]) -> Iterator[Finding]:
    """An environment's variable that nothing names, beside a like one that is left at its default.

    Being unused is not enough: a shared file holds the variables of several stacks.
    """
    own = environment.children.get("vars", Node(None, ""))
    unset = [name for name in asked if name not in own.children]
    for name in [name for name in own.children if name not in asked][: limits.SUGGESTIONS]:
        if (meant := _similar(name, unset, 0.8)) and not is_named(name, [manifests, environment]):
            message = f'nothing uses the variable "{name}", and "{meant}" is not set here.'
            hint = f'Did you mean "{meant}"? If not, set that too.'
            yield error("manifest", message, hint, place=own.key_places[name])


def unused_variables(given: Iterable[str], trees: Sequence[Node]) -> Iterator[Finding]:
    for name in given:
        if not is_named(name, trees):
            known = [
                key for tree in trees if "vars" in tree.children for key in tree.children["vars"].children
            ]
            hint = did_you_mean(name, set(known) - {name}, "Correct its name, or leave it out.")
            yield error("usage", f'nothing uses the variable "{name}" that --var sets.', hint)
