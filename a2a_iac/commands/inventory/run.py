"""Say of each thing on the instance whose it is, and what about it needs attention."""

import re
from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime

from a2a_iac.addresses import key_of
from a2a_iac.commands.instance import Instance
from a2a_iac.commands.inventory.owners import Owners
from a2a_iac.commands.inventory.rules import breaches, unchecked
from a2a_iac.commands.inventory.survey import Found, survey
from a2a_iac.engine.plan.holds import DECLARED, left_off_by_us
from a2a_iac.findings import Finding
from a2a_iac.hosts import host_of
from a2a_iac.kit.inventory import Profile
from a2a_iac.manifest.project import Target
from a2a_iac.report.inventory import CONCERNS, Inventory, Item
from a2a_iac.servicenow.history import WRITER, WRITTEN, last_written
from a2a_iac.urls import is_url


def inventory(instance: Instance) -> Inventory:
    found, owners, unreadable = survey(instance)
    target, listings = instance.target, defaultdict(list)
    findings = [*owners.findings, *unreadable, *unchecked(target)]
    for each in found:
        item, broken = _item(
            target, replace(each, profile=_without_passwords(each.profile)), owners, not unreadable
        )
        listings[each.profile.listing].append(item)
        findings += broken
    for items in listings.values():
        items.sort(key=Item.urgency)
    return Inventory(
        instance.identity,
        f"{datetime.fromtimestamp(instance.client.wire.now(), UTC):%F %T}",
        listings["agents"],
        listings["workflows"],
        listings["clients"],
        listings["callbacks"],
        findings,
    )


def _without_passwords(profile: Profile) -> Profile:
    """No manifest may put a password before a URL's host, but a person can."""

    def bare(url: str) -> str:
        return re.sub(r"(?<=://)[^/?#\\]*@", "", url, count=1)

    destinations = [each._replace(url=bare(each.url)) for each in profile.destinations]
    return replace(
        profile, name=bare(profile.name), endpoint=bare(profile.endpoint), destinations=destinations
    )


def _item(target: Target, found: Found, owners: Owners, whole: bool) -> tuple[Item, list[Finding]]:
    """`whole`: every record could be read, so what was not found is not there."""
    profile, entry, held = found.profile, owners.entries.get(found.prefix), _held(found, owners)
    name = profile.name or (key_of(entry.address) if entry else found.root["sys_id"])
    labels = dict(entry.labels) if entry else {}
    subject = f"{entry.address} of {entry.stack}" if entry else f'the {found.kind.name} "{name}"'
    forbidden = filter(
        target.forbids, breaches(target, found, labels if entry or not owners.findings else None, held)
    )
    broken = target.judge({})(replace(finding, address=subject) for finding in forbidden)
    lacks = list(profile.lacks) if found.root else ["its main record"]
    no_acl = profile.no_acl and bool(found.root)
    unfinished = bool(entry and entry.pending)
    concerns = {
        "against policy": broken,
        "public": profile.public,
        "no ACL": no_acl and whole,
        "not readable": ((lacks or no_acl) and not whole) or (owners.findings and not entry),
        "half built": (lacks and whole) or unfinished,
        "held": held,
        "unmanaged": not entry and not owners.findings,
    }
    reasons = [*(finding.message.removesuffix(".") for finding in broken), held]
    if lacks and whole:
        reasons.append(f"it lacks {', '.join(lacks)}")
    if unfinished:
        reasons.append("its last apply is not finished")
    written = last_written(profile.records)
    hosts = [host_of(each.url) if is_url(each.url) else each.url for each in profile.destinations]
    item = Item(
        kind=found.kind.name,
        name=name,
        attention=[concern for concern in CONCERNS if concerns[concern]],
        stack=entry.stack if entry else None,
        address=entry.address if entry else None,
        labels=labels,
        active=profile.active,
        direction=profile.direction or None,
        endpoint=(profile.endpoint or None) if found.root else None,
        hosts=list(dict.fromkeys(hosts)),
        auth=(profile.auth or None) if found.root else None,
        access="not readable" if no_acl and not whole else profile.access or None,
        channels=list(profile.channels),
        workflows=found.workflows,
        changed_by=written.get(WRITER),
        changed_on=written.get(WRITTEN),
        reasons=list(dict.fromkeys(filter(None, reasons))),
        sys_id=profile.agent_id or found.root.get("sys_id"),
    )
    return item, broken


def _held(found: Found, owners: Owners) -> str:
    """What a person did that no apply will undo; empty if it is not held."""
    entry = owners.entries.get(found.prefix)
    if entry is None or entry.off == DECLARED:
        return ""
    if mark := owners.marks.get(found.prefix):
        return str(mark)
    off = [switch.record for switch in found.switches if not switch.is_on]
    if not all(left_off_by_us(entry, record, off) for record in off):
        return "it is switched off, and not by its stack"
    return "its secret may have been replaced by hand" if found.secret_replaced else ""
