"""Say what changes in the manifest's words: read the records as entries before and after, and compare."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from a2a_iac.cards.compare import card_changes
from a2a_iac.cards.quoting import shorten
from a2a_iac.engine.plan import Change
from a2a_iac.engine.standing import Edit, Standing, Survey
from a2a_iac.manifest.project import Project
from a2a_iac.report.document import AgentLine, Described
from a2a_iac.resources import acl
from a2a_iac.resources.desired import KINDS
from a2a_iac.resources.kind import KEEP, Facts, View
from a2a_iac.servicenow.calls import Record

EntryData = Mapping[str, Any]


def describe(survey: Survey, changes: Mapping[str, Change]) -> list[Described]:
    if not changes:
        return []
    keys = {
        survey.bound.get(root.id, {}).get("sys_id", root.id): standing.resource.address.partition(".")[2]
        for standing in survey.standings.values()
        if (root := standing.resource.root)
    }

    def key(_kind: str, record: Record) -> str:
        return keys.get(record["sys_id"]) or record.get("name", "")

    def entries(view: View) -> dict[str, EntryData]:
        return {prefix: _read(view, survey, survey.standings[prefix]) for prefix in changes}

    before = survey.live.settle(lambda: entries(View(survey.live, key)))
    future = survey.live.fork()
    for standing in map(survey.standings.__getitem__, changes):
        for table, sys_id in (*standing.surplus, *standing.doomed):
            future.drop(table, sys_id)
        for row_id, edit in standing.edits.items():
            computed = survey.rows[row_id].unique if row_id in survey.rows else {}
            future.put(
                edit.table,
                {**(future.get(edit.table, edit.id) or {}), **computed, **edit.after, "sys_id": edit.id},
            )
    after = entries(View(future, key))
    return [
        _described(survey, prefix, change, before[prefix], after[prefix])
        for prefix, change in changes.items()
    ]


def _read(view: View, survey: Survey, standing: Standing) -> EntryData:
    kind, root = KINDS.get(standing.resource.address.partition(".")[0]), standing.resource.root
    if kind is None:
        return {}
    places = [(root.table, survey.bound.get(root.id, {}).get("sys_id", root.id))] if root else []
    places += [(edit.table, edit.id) for edit in standing.all_edits() if edit.table in kind.roots]
    record = next(filter(None, (view.live.get(*place) for place in places)), None)
    return kind.read(view, record) if record else {}


def _described(survey: Survey, prefix: str, change: Change, old: EntryData, new: EntryData) -> Described:
    lines = ["hidden again; the agent itself stays"] if change.action == "delete" and "exposed" in old else []
    standing = survey.standings[prefix]
    if change.action == "update":
        lines += differences(old, new) if old else ()
        for row_id, edit in standing.edits.items():
            if edit.secret and (secret := survey.rows[row_id].secret):
                lines.append(f"{secret.label}: ({edit.secret})")
        # A column that no key stands for, or a repair that no entry shows, goes by the column's name.
        explained = bool(lines)
        for edit in change.edits:
            table = survey.live.model[edit.table]
            unnamed = {c for c in edit.after if c not in table.columns and c not in table.refs}
            if not explained:
                lines += edit_lines(edit)
            elif edit.action == "update" and unnamed:
                lines += edit_lines(edit, unnamed)
    return Described(
        change.address,
        change.action,
        "" if change.action == "update" else _headline(new if change.action == "create" else old),
        [*lines, *change.notes],
        _wider_access(old, new),
        change.edits,
        change.notes,
    )


def edit_lines(edit: Edit, columns: set[str] | None = None) -> list[str]:
    if edit.action != "update":
        return [f"{edit.table}: record {'created' if edit.action == 'create' else f'{edit.id} deleted'}"]
    return [
        f"{edit.table}.{column}: {_shown(edit.before[column])} -> {_shown(value)}"
        for column, value in edit.after.items()
        if columns is None or column in columns
    ]


def differences(old: EntryData, new: EntryData) -> Iterator[str]:
    before, after = dict(_flat(old)), dict(_flat(new))
    for label in after | before:
        if (was := before.get(label)) != (now := after.get(label)):
            yield f"{label}: {_pair(was, now)}"
    if old.get("card") and new.get("card"):
        yield from (f"card: {line}" for line in card_changes(old["card"], new["card"]))
    elif bool(old.get("card")) != bool(new.get("card")):
        yield f"card: {'added' if new.get('card') else 'missing'}"


def _pair(was: str | None, now: str | None) -> str:
    """Long texts are shown from near their first difference."""
    if was and now and max(len(was), len(now)) > 100:
        same = next(
            (n for n, (a, b) in enumerate(zip(was, now, strict=False)) if a != b), min(len(was), len(now))
        )
        if same > 60:
            was, now = f"...{was[same - 30 :]}", f"...{now[same - 30 :]}"
    return f"{_shown(was)} -> {_shown(now)}"


def _shown(text: str | None) -> str:
    return (
        shorten(text, 100)
        if text and text == " ".join(text.split())
        else json.dumps(text[:100], ensure_ascii=False)
        if text
        else "(none)"
    )


def _flat(entry: EntryData, within: str = "") -> Iterator[tuple[str, str]]:
    for key, value in entry.items():
        if key == "acl":
            yield key, acl.describe(value)
        elif key == "card" or value in (None, [], KEEP):
            continue
        elif key == "channels":
            yield key, ", ".join(channel.get("assistant", "panel") for channel in value)
        elif isinstance(value, dict):
            yield from _flat(value, f"{within}{key}.")
        else:
            yield (
                within + key,
                ", ".join(value)
                if isinstance(value, list)
                else json.dumps(value)
                if isinstance(value, bool)
                else value,
            )


def _headline(entry: EntryData) -> str:
    flat, card = dict(_flat(entry)), entry.get("card")
    if "acl" in entry:
        skills = f"{len(card.skills)} skill{'s' * (len(card.skills) != 1)}" if card else ""
        parts = [f"{flat.get('name', '')} {card.version if card else ''}".strip(), skills, flat["acl"]]
        parts += ["async" * (entry["mode"] == "async"), "inactive" * (not entry["active"])]
    else:
        labels = ("url", "card_url", "user", "auth.type", "value")
        parts = [flat["name"]] if "exposed" in entry else [flat.get(label, "") for label in labels]
        # An alias with no connection leads to no credential, whatever is declared.
        parts = [
            part if part != "none" else "no auth" if "url" in flat else "no connection" for part in parts
        ]
    return ", ".join(shorten(part, 100) for part in parts if part)


def _wider_access(old: EntryData, new: EntryData) -> str:
    if new.get("exposed") and not old.get("exposed"):
        return f'"{new["name"]}" becomes callable from outside the instance'
    if "user" in new and new["user"] != old.get("user"):
        return f"an outside caller acts as {new['user']}"
    if "acl" in new and acl.widens(old.get("acl"), new["acl"]):
        return f"{acl.describe(old.get('acl'))} -> {acl.describe(new['acl'])}"
    return ""


def overview(project: Project, facts: Facts, changes: Sequence[Described]) -> list[AgentLine]:
    """Every agent that the plan covers, as it will be."""
    actions = {change.address: change.action for change in changes}
    found = []
    for key, card in facts.cards.items():
        agent, address = project.stack.agents[key], f"agent.{key}"
        rule = project.stack.acls[agent.acl]
        access = acl.describe({"access": rule.access} | ({"roles": sorted(rule.roles)} if rule.roles else {}))
        touched = any(need in actions for need in project.needs.get(address, ()))
        action = actions.get(address) or ("update" if touched else "")
        found.append(
            AgentLine(address, action, facts.endpoints.get(agent.alias, card.endpoint), access, agent.active)
        )
    gone = [
        change.address
        for change in changes
        if change.action == "delete" and change.address.startswith("agent.")
    ]
    return found + [AgentLine(address, "delete", "", "", False) for address in gone]
