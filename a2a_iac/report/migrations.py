"""Saved plans of earlier formats, as the current one."""

from dataclasses import replace
from typing import Any

from a2a_iac.addresses import key_of, kind_of
from a2a_iac.kinds import KINDS, entry_of_format_1

Data = dict[str, Any]


def from_format_1(data: Data) -> Data:
    """Format 1 held desired rows where later ones hold entries and cards."""
    goal = data.pop("goal")
    resources = {resource["address"]: resource for resource in goal["resources"]}
    plan: Data = {name: {} for name in ("entries", "absent", "cards", "endpoints", "managed")} | {
        "answering": [],
        "ignored": [],
    }
    for address, resource in resources.items():
        common = {key: resource[key] for key in ("protect", "adopt", "release") if key in resource}
        if resource["first_address"] != address:
            common["moved_from"] = key_of(resource["first_address"])
        if resource.get("absent") or (kind_of(address) in KINDS and "rows" not in resource):
            plan["absent"][address] = common
            continue
        entry, facts = entry_of_format_1(address, resources)
        plan["entries"][address] = entry | common
        plan["managed"] |= {row["id"]: list(row.get("values", ())) for row in resource.get("rows", ())}
        plan["entries"] |= facts.get("entries", {})
        # Format 1 kept nothing of what `ignore` dropped, and a later policy may forbid that.
        plan["ignored"] += [replace(finding, address=address) for finding in facts.get("ignored", ())]
        if "card" in facts:
            plan["cards"][address] = {"content": facts["card"], "endpoint": facts["card"]["url"]}
        if "endpoint" in facts:
            plan["endpoints"][address] = facts["endpoint"]
        if facts.get("answering"):
            plan["answering"].append(address)
    for change in data["changes"]:
        if change["action"] != "delete" and _loses_root(change, resources.get(change["address"], {})):
            change["action"] = "replace"
    return (
        data
        | plan
        | {"format": 2, "stack": goal["stack"], **{k: goal.get(k, ()) for k in ("only", "spared")}}
    )


def _loses_root(change: Data, resource: Data) -> bool:
    """Format 1 called a replacement a creation or an update."""
    written = [row for row in resource.get("rows", ()) if row.get("origin") != "lookup"]
    if not written:
        return False
    roots, undo = KINDS[kind_of(change["address"])].roots, written[0].get("undo")
    edits = [edit for edit in change.get("edits", ()) if edit["table"] in roots]
    return any(edit["action"] == "delete" or (undo and edit.get("after") == undo) for edit in edits)
