"""An inventory as values, as a table, as CSV and as one self-contained page."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields
from typing import Any

from a2a_iac.cards.quoting import shorten
from a2a_iac.findings import Finding, errors
from a2a_iac.report.templating import template
from a2a_iac.report.text import inert
from a2a_iac.results import versioned

CONCERNS = ("against policy", "public", "no ACL", "not readable", "half built", "held", "unmanaged")
"""Gravest first."""


@dataclass(frozen=True, kw_only=True)
class Item:
    kind: str
    name: str
    attention: list[str]
    """Some of `CONCERNS`, in their order."""
    stack: str | None
    address: str | None
    labels: dict[str, str]
    active: bool
    direction: str | None
    endpoint: str | None
    hosts: list[str]
    """Every host that the instance calls for it: endpoints, token URLs and the card."""
    auth: str | None
    access: str | None
    channels: list[str]
    workflows: list[str]
    changed_by: str | None
    changed_on: str | None
    """In UTC."""
    reasons: list[str]
    sys_id: str | None

    def urgency(self) -> tuple[list[bool], str, str]:
        return [concern not in self.attention for concern in CONCERNS], self.name.casefold(), self.kind


@dataclass(frozen=True)
class Inventory:
    instance: str
    taken_on: str
    agents: list[Item]
    workflows: list[Item]
    clients: list[Item]
    callbacks: list[Item]
    findings: list[Finding]

    @property
    def items(self) -> list[Item]:
        """What needs attention comes first."""
        return sorted((*self.agents, *self.workflows, *self.clients, *self.callbacks), key=Item.urgency)

    @property
    def summary(self) -> dict[str, int]:
        count = Counter(concern for item in self.items for concern in item.attention)
        return {concern: count[concern] for concern in CONCERNS if count[concern]}

    @property
    def totals(self) -> str:
        names = ("agents", "workflows", "clients", "callbacks")
        return ", ".join(f"{name}: {len(getattr(self, name))}" for name in names).capitalize()

    @property
    def exit_code(self) -> int:
        return 1 if errors(self.findings) else 0

    @versioned
    def as_json(self) -> dict[str, Any]:
        return {"summary": self.summary, **asdict(self)}

    def as_csv(self) -> str:
        text, names = io.StringIO(), [field.name for field in fields(Item)]
        writer = csv.writer(text, quoting=csv.QUOTE_ALL)
        writer.writerow(names)
        writer.writerows([_cell(getattr(item, name)) for name in names] for item in self.items)
        # The file travels alone, so it has to say itself what it could not see.
        for finding in self.findings:
            if not finding.address:
                row = {"kind": finding.level, "name": finding.code, "reasons": finding.message}
                writer.writerow([_cell(row.get(name)) for name in names])
        return text.getvalue()

    def as_html(self) -> str:
        paths: dict[str, dict[tuple[str, ...], list[Item]]] = defaultdict(lambda: defaultdict(list))
        for agent in self.agents:
            if agent.direction == "inbound":
                paths[f"outside callers; {agent.access}"]["this instance",].append(agent)
            else:
                paths[agent.access or "nobody"][tuple(agent.hosts)].append(agent)
        return template("inventory.html.j2").render(inventory=self, paths=paths, words=_words)


def _words(value: object) -> str:
    if isinstance(value, dict):
        value = [f"{key}={each}" for key, each in value.items()]
    if isinstance(value, list):
        value = ", ".join(value)
    if isinstance(value, bool):
        value = str(value).lower()
    return inert(str(value or ""))


def _cell(value: object) -> str:
    """A spreadsheet runs a cell that starts with one of these signs, and some split cells at a semicolon."""
    return re.sub(r"(^|;)(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])", r"\1'", _words(value))


def inventory_lines(inventory: Inventory) -> Iterator[tuple[str, str | None]]:
    head = ("ATTENTION", "KIND", "NAME", "STACK", "ACTIVE", "ACCESS", "AUTH", "HOSTS", "LAST CHANGED")
    items = inventory.items
    rows = [_row(item) for item in items]
    widths = [max(map(len, column)) for column in zip(head, *rows, strict=True)]
    yield "  ".join(map(str.ljust, head, widths)).rstrip(), None
    for item, row in zip(items, rows, strict=True):
        yield "  ".join(map(str.ljust, row, widths)).rstrip(), "yellow" if item.attention else None
        more = {"labels": item.labels, "channels": item.channels, "workflows": item.workflows}
        notes = [*item.reasons, *(f"{name}: {_words(value)}" for name, value in more.items() if value)]
        if notes:
            yield f"{'':<{widths[0]}}    {'; '.join(notes)}", None
    concerns = ", ".join(f"{count} {concern}" for concern, count in inventory.summary.items())
    yield "", None
    yield f"{inventory.totals}. Needs attention: {concerns or 'nothing'}.", None


def _row(item: Item) -> list[str]:
    changed = f"{item.changed_on} by {item.changed_by}" if item.changed_on else ""
    name, access = shorten(_words(item.name), 60), shorten(_words(item.access), 40)
    cells = (item.attention, item.kind, name, item.stack, "yes" if item.active else "no", access, item.auth)
    return [_words(cell) or "-" for cell in (*cells, item.hosts, changed)]
